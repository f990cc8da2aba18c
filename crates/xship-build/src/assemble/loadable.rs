//! The ELF files of a package.

use camino::Utf8Path;
use xship_package::elf::Elf;
use xship_package::model::InstallPath;

/// A program or library in a package.
pub struct Loadable<'a> {
    pub path: &'a InstallPath,
    /// How messages call it.
    pub name: String,
    pub elf: Elf,
    pub symbols: Option<&'a Utf8Path>,
}
