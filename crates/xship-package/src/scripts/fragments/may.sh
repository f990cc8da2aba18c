# may ACTION UNIT: masks and policy-rc.d have the last word.
may() {
    if [ "$1" != stop ] && is_masked "$2"; then return 1; fi
    policy=$root/usr/sbin/policy-rc.d
    [ ! -x "$policy" ] || "$policy" "$2" "${1#try-}" || [ $? -eq 104 ]
}
