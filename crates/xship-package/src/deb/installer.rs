//! How a rehearsal runs dpkg.

use crate::installer::Installer;

pub const INSTALLER: Installer = Installer {
    tools: &[],
    relates_to_debian: true,
    prepare: "",
    // apt orders the calls to dpkg as it does on a user's machine.
    install: "apt-get install --quiet --yes --reinstall --allow-downgrades \
              --no-install-recommends -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold \"$@\"",
    remove: "dpkg --remove -- \"$@\"",
    purge: Some("dpkg --purge -- \"$@\""),
    set_aside: &[".dpkg-bak", ".dpkg-old", ".dpkg-dist", ".dpkg-new"],
};
