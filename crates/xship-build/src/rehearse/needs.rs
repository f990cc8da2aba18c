//! What a rehearsal needs of this machine.

use camino::Utf8PathBuf;
use xship_base::cache::Cache;
use xship_base::error::Result;
use xship_package::model::Arch;

use super::sandbox::Sandbox;
use super::tools::program;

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
