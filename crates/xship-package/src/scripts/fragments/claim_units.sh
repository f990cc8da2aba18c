claim_units() {
    for unit; do echo "$package" >"$state/$unit"; done
}
