# This version has no units, but an earlier one may have had.
retire_last_units() {
    grep -qsxF "$package" "$state"/* || return 0
    retire_units
    reload_systemd
}
