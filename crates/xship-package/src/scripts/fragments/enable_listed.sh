# Enabling a unit again would also enable what its Also= names.
enable_listed() {
    [ -f "$1" ] || return 0
    while read -r unit; do
        [ -n "$(enabled_units "$unit")" ] || systemctl --quiet --no-reload enable "$unit" || :
    done <"$1"
    rm "$1"
}
