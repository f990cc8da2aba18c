# Removes what an unfinished installation noted, and the folder if no other package uses it.
drop_notes() {
    for unit; do [ -s "$state/$unit" ] || rm -f "$state/$unit"; done
    rm -f "$state/$package:install" "$state/$package:start" "$state/$package:enable"
    rmdir "$state" 2>/dev/null || :
}
