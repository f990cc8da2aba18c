# move_conffile OLD NEW PACKAGE...: edits follow the file, if one of the packages had it.
move_conffile() {
    old=$1 new=$2
    shift 2
    [ -f "$root$old" ] || return 0
    conffiles_of "$@" | while read -r line; do
        line=${line% obsolete}
        if [ "${line% *}" != "$old" ] || [ ! -f "$root$old" ]; then
            :
        elif is_unedited "$old" "${line##* }"; then
            rm "$root$old"
        else
            carry_edits "$root$old" "$root$new" .dpkg-dist
        fi
    done
    drop_deb_folders "$old"
}
