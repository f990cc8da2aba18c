# Where it is absent or too old, the lines after it make the accounts.
apply_sysusers() {
    command -v systemd-sysusers >/dev/null || return 0
    printf '%s\n' "$@" |
        systemd-sysusers ${root:+--root="$root"} --replace="/usr/lib/sysusers.d/$package.conf" - || :
}
