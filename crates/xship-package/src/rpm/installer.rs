//! How a rehearsal runs rpm.

use crate::installer::Installer;

/// rpm only warns of a script that fails once the files are in place.
macro_rules! strictly {
    ($script:literal) => {
        concat!(
            r#"strictly() {
    status=0
    rpm --nodeps "$@" >/run/rpm.log 2>&1 || status=$?
    grep -v 'use Alien instead\|assuming you know' /run/rpm.log || :
    [ "$status" = 0 ] && ! grep -q 'scriptlet failed\|lua script failed' /run/rpm.log
}
"#,
            $script
        )
    };
}

pub const INSTALLER: Installer = Installer {
    tools: &["rpm"],
    relates_to_debian: false,
    prepare: "ln -sf bash /bin/sh
mkdir -p /etc/rpm
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros.rehearsal
rpm --initdb",
    // rpm's database does not know what Debian has installed, so only the relations between the
    // rpms themselves can be checked.
    install: strictly!(
        r#"names=$(rpm --query --all --queryformat '%{NAME} ')
names="$names $(rpm --query --package --nosignature --queryformat '%{NAME} ' "$@")"
set -- --upgrade --oldpackage --replacepkgs --ignorearch --nosignature "$@"
rpm --test "$@" 2>&1 | awk -v names=" $names " '
    / conflicts with | is obsoleted by / || / is needed by / && index(names, " " $1 " ") {
        print; failed = 1
    }
    END { exit failed }'
strictly "$@""#
    ),
    remove: strictly!(
        r#"for name; do
    shift
    if rpm --query --quiet -- "$name"; then set -- "$@" "$name"; fi
done
strictly --erase -- "$@""#
    ),
    purge: None,
    set_aside: &[".rpmsave", ".rpmnew", ".rpmorig"],
};
