is_masked() {
    readlink "$root/etc/systemd/system/$1" | grep -qx /dev/null ||
        readlink "$root/run/systemd/system/$1" | grep -qx /dev/null
}
