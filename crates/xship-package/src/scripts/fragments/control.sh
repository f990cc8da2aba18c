# control ACTION UNIT...: a template stands for its running instances.
# A unit that fails does not fail the installation, which may be what mends it.
control() {
    systemd_runs || return 0
    verb=$1
    shift
    for unit; do
        shift
        may "$verb" "$unit" || continue
        case $unit in *@.*) unit="${unit%%@*}@*.${unit##*.}" ;; esac
        set -- "$@" "$unit"
    done
    [ $# -eq 0 ] || systemctl "$verb" "$@" || echo "$package: cannot $verb $*" >&2
}
