# make_folder USER GROUP MODE PATH: for a system with no systemd-tmpfiles.
make_folder() {
    if [ ! -e "$root$4" ]; then
        mkdir -p "$root$4"
        set_owner "$@"
    fi
}
