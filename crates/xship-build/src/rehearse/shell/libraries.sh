# Has the system's loader resolve each program, and prints what it cannot find.
status=0
for program; do
    if missing=$(ldd "$program" 2>&1 | grep 'not found'); then
        printf '%s:\n%s\n' "$program" "$missing"
        status=1
    fi
done
exit "$status"
