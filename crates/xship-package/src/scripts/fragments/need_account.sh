# need_account passwd|group NAME: without it, the files that it should own would be root's.
need_account() {
    if ! has_account "$1" "$2"; then
        echo "$package: $2 owns files, but /etc/$1 lacks it; create it, and install again" >&2
        exit 1
    fi
}
