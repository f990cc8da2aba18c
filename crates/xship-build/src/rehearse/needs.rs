//! What a rehearsal needs of this machine.

use camino::Utf8PathBuf;
use xship_base::cache::Cache;
use xship_base::error::{Context, Error, Result};
use xship_package::model::Arch;

use super::sandbox::Sandbox;

/// Some of the programs are in folders that only root has on its PATH.
pub(super) fn search_path() -> String {
    std::env::var("PATH").unwrap_or_default() + ":/usr/sbin:/sbin"
}

/// Finds a program. `package` is the one that has it in Debian.
pub fn program(name: &str, package: &str) -> Result<Utf8PathBuf> {
    let path = which::which_in(name, Some(search_path()), "/").map_err(|_| {
        Error::new(format!("a rehearsal needs `{name}`, which is not on PATH"))
            .help(format!("install the package {package}"))
    })?;
    Utf8PathBuf::try_from(path).context(|| format!("cannot use {name}"))
}

/// Proves that a sandbox can be made, and can run the architecture's programs.
pub fn sandbox(cache: &Cache, arch: Arch) -> Result<()> {
    program("perl", "perl-base")?;
    program("pivot_root", "util-linux")?;
    Sandbox::start(cache, arch).map(drop)
}

pub fn to_make_roots() -> Result<Utf8PathBuf> {
    program("mmdebstrap", "mmdebstrap")
}

pub fn to_boot() -> Result<Utf8PathBuf> {
    program("mke2fs", "e2fsprogs")?;
    program("qemu-system-x86_64", "qemu-system-x86")
}
