# dpkg leaves a conffile in force that the package has dropped.
retire_conffiles() {
    conffiles_of "$package" | while read -r line; do
        case $line in *" obsolete") line=${line% *} ;; *) continue ;; esac
        path=${line% *}
        if [ ! -f "$root$path" ] || is_named_here "$path" ||
            ! dpkg-query --listfiles "$package" | grep -qxF -- "$path"; then
            :
        elif is_unedited "$path" "${line##* }"; then
            rm "$root$path"
        else
            mv "$root$path" "$root$path.dpkg-bak"
            echo "$package: $path is no longer used; your edits are in $path.dpkg-bak" >&2
        fi
    done
}
