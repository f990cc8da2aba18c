is_shipped() {
    [ -e "$root/usr/lib/systemd/system/$(unit_file "$1")" ] ||
        [ -e "$root/lib/systemd/system/$(unit_file "$1")" ]
}
