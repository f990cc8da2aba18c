# join_group USER GROUP
join_group() {
    if grep -Eqs "^$2:.*[:,]$1(,|\$)" "$root/etc/group"; then
        :
    elif command -v usermod >/dev/null; then
        usermod ${root:+--prefix="$root"} -a -G "$2" "$1"
    else
        sed -i "/^$2:/s/[^:]\$/&,/; /^$2:/s/\$/$1/" "$root/etc/group"
    fi
}
