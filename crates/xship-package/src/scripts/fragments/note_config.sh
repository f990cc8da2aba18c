# note_config OLD NEW: rpm renames an edited OLD, and the inode tells it from an older .rpmsave.
note_config() {
    if [ -f "$1" ] && [ ! -e "$2" ]; then
        mkdir -p "$state"
        stat -c "%i %n.rpmsave" "$1" >>"$state/$package:moves"
    fi
}
