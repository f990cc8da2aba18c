# set_caps CAPS PATH: many containers and file systems cannot hold capabilities.
set_caps() {
    setcap "$1" "$root$2" || echo "$package: cannot give $2 the capabilities $1, so it has none" >&2
}
