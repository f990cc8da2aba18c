# has_account passwd|group NAME
has_account() {
    grep -qs "^$2:" "$root/etc/$1" || { [ -z "$root" ] && getent "$1" "$2" >/dev/null 2>&1; }
}
