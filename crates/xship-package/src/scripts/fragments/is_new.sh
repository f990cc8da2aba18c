# $state/UNIT names the package that has set the unit up. Until then it is empty.
is_new() {
    [ ! -s "$state/$1" ]
}
