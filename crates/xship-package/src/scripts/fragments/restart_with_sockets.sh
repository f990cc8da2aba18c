# restart_with_sockets SERVICE SOCKET...: systemd will not open a socket while its service runs.
restart_with_sockets() {
    service=$1
    shift
    if ! is_active "$service"; then
        control try-restart "$@"
    elif may restart "$service"; then
        for unit; do
            shift
            if is_active "$unit"; then set -- "$@" "$unit"; fi
        done
        systemctl stop "$@" "$service" || :
        systemctl start "$@" "$service" || echo "$package: cannot start $service" >&2
    fi
}
