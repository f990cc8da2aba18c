is_active() {
    systemd_runs && systemctl is-active --quiet "$1" 2>/dev/null
}
