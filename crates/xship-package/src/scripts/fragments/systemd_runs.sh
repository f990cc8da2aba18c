systemd_runs() {
    [ -z "$root" ] && [ -d /run/systemd/system ]
}
