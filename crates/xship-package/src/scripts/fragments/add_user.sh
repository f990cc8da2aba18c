# add_user NAME GROUP HOME SHELL DESCRIPTION [UID]: a UID that is taken gives way to a free one.
add_user() {
    if has_account passwd "$1"; then return 0; fi
    uid=${6:-}
    if [ -n "$uid" ] && has_uid "$uid"; then
        echo "$package: the uid $uid is taken, so $1 gets another" >&2
        uid=
    fi
    if command -v useradd >/dev/null; then
        useradd ${root:+--prefix="$root"} -r -M -g "$2" -d "$3" -s "$4" -c "$5" ${uid:+-u "$uid"} "$1"
    else
        append_account passwd "$1" "$uid" "$(id_of group "$2"):$5:$3:$4"
    fi
}
