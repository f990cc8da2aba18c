//! The commands that put a format's packages on a throw-away Debian system, and take them off.

/// Each command is a script for `sh -e`, which fails if any part of the work did.
pub struct Installer {
    /// The Debian packages that bring the package manager, where the smallest system lacks it.
    pub tools: &'static [&'static str],
    /// Whether the packages' relations name Debian's packages, which can then be fetched.
    pub relates_to_debian: bool,
    /// Makes the system behave as the format's own systems do.
    pub prepare: &'static str,
    /// Installs or upgrades to the files that are its arguments, and keeps edited conffiles.
    pub install: &'static str,
    /// Removes those of its arguments that are installed.
    pub remove: &'static str,
    /// Removes what `remove` keeps, if the format keeps anything.
    pub purge: Option<&'static str>,
    /// The endings of the names under which a conffile is set aside.
    pub set_aside: &'static [&'static str],
}
