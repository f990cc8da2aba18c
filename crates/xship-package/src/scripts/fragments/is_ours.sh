# A package that replaces this one takes its units over.
is_ours() {
    grep -qsxF "$package" "$state/$1"
}
