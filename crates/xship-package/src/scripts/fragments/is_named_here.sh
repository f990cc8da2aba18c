# A file that this script acts on is looked after by a hook, or by another package.
is_named_here() {
    sed -E '/^[[:space:]]*(echo|printf) /d; s/[^[:alnum:]/._@+-]|$/ /g' "$0" | grep -qF -- "$1 "
}
