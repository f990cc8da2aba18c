start_listed() {
    list=$1
    [ -f "$list" ] || return 0
    set --
    while read -r unit; do set -- "$@" "$unit"; done <"$list"
    rm "$list"
    control start "$@"
}
