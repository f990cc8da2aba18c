has_uid() {
    grep -qs "^[^:]*:[^:]*:$1:" "$root/etc/passwd" ||
        { [ -z "$root" ] && getent passwd "$1" >/dev/null 2>&1; }
}
