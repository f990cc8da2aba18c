# A private folder, since an interpreter may load code from beside its script.
new_scratch() {
    scratch=$(mktemp -d 2>/dev/null || mktemp -d "$root/var/lib/xship.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
}
