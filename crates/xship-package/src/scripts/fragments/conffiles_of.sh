# Prints "PATH MD5", and perhaps "obsolete", for each conffile of the packages.
conffiles_of() {
    # shellcheck disable=SC2016
    dpkg-query --show --showformat='${Conffiles}\n' "$@" 2>/dev/null || :
}
