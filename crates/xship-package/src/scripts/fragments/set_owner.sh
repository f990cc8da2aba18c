# set_owner USER GROUP MODE PATH...
# dpkg leaves existing folders alone, and under --root it looks names up on the host.
set_owner() {
    owner=$(id_of passwd "$1"):$(id_of group "$2") mode=$3
    shift 3
    for path; do
        if [ ! -e "$root$path" ] || [ -L "$root$path" ] ||
            { [ -f "$root$path" ] && [ "$(stat -c %u:%g "$root$path")" = "$owner" ]; } ||
            dpkg-statoverride --list "$path" >/dev/null 2>&1; then
            :
        elif chown -h "$owner" "$root$path"; then
            chmod "$mode" "$root$path"
        fi
    done
}
