# An instance's file is its template's.
unit_file() {
    case $1 in
    *@*) echo "${1%%@*}@.${1##*.}" ;;
    *) echo "$1" ;;
    esac
}
