# drop_rpm_folders FILE: removes the folders that FILE has left empty, unless a package has them.
drop_rpm_folders() {
    folder=${1%/*}
    while [ -n "$folder" ] && LC_ALL=C rpm --query --file "$folder" 2>&1 | grep -q 'not owned' &&
        rmdir "$folder" 2>/dev/null; do
        folder=${folder%/*}
    done
}
