# A unit whose file is here already, from other packaging, keeps the state that it has.
note_units() {
    for unit; do
        if [ -e "$state/$unit" ]; then
            :
        elif is_shipped "$unit" && [ ! -e "$state/$(unit_file "$unit")" ]; then
            echo "$package" >"$state/$unit"
        else
            : >"$state/$unit"
        fi
    done
}
