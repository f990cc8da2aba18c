# move_config OLD NEW
move_config() {
    if [ -f "$1.rpmsave" ] && grep -qsxF "$(stat -c "%i %n" "$1.rpmsave")" "$state/$package:moves"; then
        carry_edits "$1.rpmsave" "$2" .rpmnew
        drop_rpm_folders "$1"
    fi
}
