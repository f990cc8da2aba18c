# Stops the units that run, and lists them to be started again. A template stands for its instances.
stop_for_upgrade() {
    systemd_runs || return 0
    for unit; do
        shift
        case $unit in *@.*) unit="${unit%%@*}@*.${unit##*.}" ;; esac
        set -- "$@" "$unit"
    done
    running=$(systemctl list-units --full --plain --no-legend --state=active,activating,reloading "$@")
    set --
    while read -r unit _; do
        if [ -n "$unit" ]; then set -- "$@" "$unit"; fi
    done <<END
$running
END
    for unit; do echo "$unit"; done >>"$state/$package:start"
    control stop "$@"
}
