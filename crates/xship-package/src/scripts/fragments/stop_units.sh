stop_units() {
    for unit; do
        shift
        if is_ours "$unit" || is_new "$unit"; then set -- "$@" "$unit"; fi
    done
    control stop "$@"
}
