# Ends the units that this package once shipped and that are gone now.
retire_units() {
    for marker in "$state"/*; do
        if is_ours "${marker##*/}" && ! is_shipped "${marker##*/}"; then
            if is_active "${marker##*/}"; then control stop "${marker##*/}"; fi
            forget_unit "${marker##*/}"
        fi
    done
    rmdir "$state" 2>/dev/null || :
}
