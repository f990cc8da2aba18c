# Earlier packaging may have stopped these in its prerm, counting on its postinst to start them.
adopted_units() {
    systemd_runs || return 0
    for unit; do
        if [ ! -e "$state/$unit" ] && is_shipped "$unit" && systemctl is-enabled --quiet "$unit"; then
            echo "$unit"
        fi
    done
}
