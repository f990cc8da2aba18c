# carry_edits FROM TO SUFFIX: TO keeps its owner and mode, but a private file stays private.
carry_edits() {
    if [ -e "$2" ]; then
        cp -p "$2" "$2$3"
        case $(stat -L -c %a "$1") in *0) chmod o= "$2" ;; esac
        cat "$1" >"$2"
    else
        cp -pL "$1" "$2"
    fi
    rm "$1"
    echo "$package: your edits have moved to $2" >&2
}
