enabled_units() {
    for unit; do
        if [ "$(systemctl is-enabled "$unit" 2>/dev/null)" = enabled ]; then echo "$unit"; fi
    done
}
