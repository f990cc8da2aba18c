# The new ones and, after a removal, those that are still enabled.
units_to_start() {
    for unit; do
        if is_new "$unit" ||
            { [ "$action" = install ] && systemd_runs && systemctl is-enabled --quiet "$unit"; }; then
            echo "$unit"
        fi
    done
}
