# id_of passwd|group NAME: the number in the target system, else the name.
id_of() {
    id=$(sed -n "s/^$2:[^:]*:\([0-9]*\):.*/\1/p" "$root/etc/$1")
    echo "${id:-$2}"
}
