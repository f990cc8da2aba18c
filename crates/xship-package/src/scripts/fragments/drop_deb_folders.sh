# drop_deb_folders FILE: removes the folders that FILE has left empty, unless a package has them.
drop_deb_folders() {
    folder=${1%/*}
    while [ -n "$folder" ] && LC_ALL=C dpkg-query --search "$folder" 2>&1 | grep -q 'no path found' &&
        rmdir "$root$folder" 2>/dev/null; do
        folder=${folder%/*}
    done
}
