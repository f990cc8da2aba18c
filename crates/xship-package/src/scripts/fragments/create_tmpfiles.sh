create_tmpfiles() {
    command -v systemd-tmpfiles >/dev/null || return 0
    systemd-tmpfiles ${root:+--root="$root"} --create "$@" || :
}
