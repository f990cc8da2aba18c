# shellcheck shell=sh
# Each daemon writes its version and arguments to /run/NAME when it starts.
rm -f /run/job

install node-plugins-1 node-agent-1
expect "the agent reads its format's config path" "1.0.0 --from=$(either default sysconfig)" "cat /run/agent"
expect "the bundle has its own version and runs" "0.7.5 ok" "cat /opt/cni/version; /opt/cni/bin/busybox echo ok"
install node-admin-1
expect "a drop-in is loaded before the restart" "1.0.0 --from=$(either default sysconfig) --joined=1.0.0" "cat /run/agent"
install node-plugins-2 node-agent-2 node-admin-2
expect "all upgrade together" "2.0.0 --from=$(either default sysconfig) --joined=2.0.0" "cat /run/agent"
remove node-admin
expect "the agent restarts without the drop-in" "2.0.0 --from=$(either default sysconfig)" "cat /run/agent"

install extras-1
expect "sockets, timers and listed instances start" "active active active" "systemctl is-active api.socket job.timer worker@a"
expect "what they activate does not, nor do the others" "inactive inactive inactive" "systemctl is-active api.service worker@b optional"
expect "a unit can be left disabled" "disabled enabled" "systemctl is-enabled optional worker@a"
systemctl start api.service worker@b
install extras-2
expect "running instances and the socket's service restart" "2.0.0 2.0.0 2.0.0" "cat /run/worker-a /run/worker-b /run/api"
expect "the socket listens at its new address" "active /run/api-2.0.0.sock" "systemctl is-active api.socket; ls /run/api-2*.sock"
expect "on-upgrade none keeps the old process" "1.0.0" "cat /run/steady"
expect "on-upgrade stop keeps it down until the hook has run" "inactive 2.0.0" "cat /run/paused-was /run/paused"
expect "the timer's job never ran" "" "find /run -maxdepth 1 -name job"
remove extras
expect "removal stops every instance" "inactive inactive inactive inactive" "systemctl is-active worker@a worker@b api.socket api.service"

install legacy-1
systemctl daemon-reload
systemctl enable --now renamed
install renamed-2
purge legacy
expect "the replaced package's scripts leave the service running" "2.0.0 enabled active" "cat /run/renamed; systemctl is-enabled renamed; systemctl is-active renamed"

install adopted-1
systemctl daemon-reload
systemctl enable --now adopted
install adopted-2
expect "a unit that earlier packaging stops on upgrade runs again" "2.0.0 active" "cat /run/adopted; systemctl is-active adopted"
install adopted-3
expect "a unit that is dropped is stopped in its own way" "/run/tidied inactive" "ls /run/tidied; systemctl is-active tidy"
rm /run/tidied
install adopted-4
expect "so is the last unit" "inactive" "systemctl is-active adopted"

remove adopted renamed node-agent node-plugins
purge adopted renamed extras node-admin node-agent node-plugins
expect "no link dangles, and no note is left" "" "find /etc/systemd/system -xtype l; find /var/lib -name xship"
expect "no unit failed" "" "systemctl list-units --failed --plain --no-legend 'api*' 'worker*' 'node*' 'job*'"
rm -f /run/api-*.sock
