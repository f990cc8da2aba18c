reload_systemd() {
    if systemd_runs; then systemctl daemon-reload || :; fi
}
