# is_unedited PATH MD5
is_unedited() {
    [ ! -L "$root$1" ] && [ "$(md5sum <"$root$1")" = "$2  -" ]
}
