# Takes pairs of a width and a path. Adds a line of so many spaces to each text file, and prints
# its path. Spaces change the meaning of hardly any format, so the programs still run.
while [ $# -gt 0 ]; do
    if [ -f "$2" ] && [ ! -L "$2" ] && { [ ! -s "$2" ] || grep -qI '' "$2"; }; then
        if [ -n "$(tail -c 1 "$2")" ]; then echo >>"$2"; fi
        printf "%$1s\n" '' >>"$2"
        printf '%s\n' "$2"
    fi
    shift 2
done
