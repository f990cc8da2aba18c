# cargo-deb's packages mask their units when they are removed, and note that the mask is theirs.
lift_masks() {
    for unit; do
        if [ -e "$root/var/lib/systemd/deb-systemd-helper-masked/$unit" ]; then
            if is_masked "$unit"; then rm -f "$root/etc/systemd/system/$unit"; fi
            rm -f "$root/var/lib/systemd/deb-systemd-helper-masked/$unit"
        fi
    done
}
