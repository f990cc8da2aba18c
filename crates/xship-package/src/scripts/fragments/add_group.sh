add_group() {
    if has_account group "$1"; then
        :
    elif command -v groupadd >/dev/null; then
        groupadd ${root:+--prefix="$root"} -r "$1"
    else
        append_account group "$1" "" ""
    fi
}
