# append_account passwd|group NAME FIRST-ID REST: for images that have no account tools at all.
append_account() {
    id=${3:-999}
    while grep -qs "^[^:]*:[^:]*:$id:" "$root/etc/$1"; do id=$((id - 1)); done
    [ "$id" -gt 0 ]
    printf '%s:*:%s:%s\n' "$2" "$id" "$4" >>"$root/etc/$1"
}
