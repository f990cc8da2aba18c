active_units() {
    for unit; do
        if is_active "$unit"; then echo "$unit"; fi
    done
}
