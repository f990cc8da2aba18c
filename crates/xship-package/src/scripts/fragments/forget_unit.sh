# Disables a unit whose file is gone, which systemctl cannot do. A mask stays.
forget_unit() {
    for link in "$root"/etc/systemd/system/* "$root"/etc/systemd/system/*/*; do
        if [ -L "$link" ]; then
            case $(readlink "$link") in */lib/systemd/system/"$1") rm "$link" ;; esac
        fi
    done
    rm -f "$state/$1"
}
