# enable_unit UNIT LINK...: only once, so that the administrator's choice lasts.
enable_unit() {
    unit=$1
    shift
    if ! is_new "$unit" || is_masked "$unit"; then
        :
    elif command -v systemctl >/dev/null; then
        systemctl ${root:+--root="$root"} enable "$unit" || echo "$package: cannot enable $unit" >&2
    else
        for link; do
            mkdir -p "$(dirname "$root/etc/systemd/system/$link")"
            ln -sf "/usr/lib/systemd/system/$(unit_file "$unit")" "$root/etc/systemd/system/$link"
        done
    fi
}
