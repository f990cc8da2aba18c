create_sysusers() {
    if command -v systemd-sysusers >/dev/null; then
        systemd-sysusers ${root:+--root="$root"} "$@"
    else
        echo "$package: cannot create the users in $* without systemd-sysusers" >&2
    fi
}
