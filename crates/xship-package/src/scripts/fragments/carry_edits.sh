# carry_edits FROM TO SUFFIX: the package's own file is kept beside the edited one.
carry_edits() {
    if [ -e "$2" ]; then mv "$2" "$2$3"; fi
    cp -pL "$1" "$2"
    rm "$1"
    echo "$package: your edits have moved to $2" >&2
}
