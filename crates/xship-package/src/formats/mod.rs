//! From a [`Format`] to the code for it. This is the only place that lists the package managers.

use std::cmp::Ordering;
use std::io::{self, Write};

use xship_base::error::{Error, Result};
use xship_sign::Signer;

use crate::archive;
use crate::deb::Deb;
use crate::manager::PackageManager;
use crate::model::{Compression, Format, Identity, TarNames, Version, VersionText};
use crate::package::Package;
use crate::payload::Store;
use crate::rpm::Rpm;

pub type Manager = &'static dyn PackageManager;

pub const MANAGERS: [Manager; 2] = [&Deb, &Rpm];

impl Format {
    /// What a debug package's name adds to its parent's.
    pub fn debug_suffix(self) -> &'static str {
        self.manager().map_or("-debug", |it| it.debug_suffix())
    }

    /// The package manager that installs it, and so reads relations and runs scripts.
    pub fn manager(self) -> Option<Manager> {
        MANAGERS
            .into_iter()
            .find(|manager| manager.format() == self)
    }

    pub fn is_managed(self) -> bool {
        self.manager().is_some()
    }
}

impl Version {
    pub fn text(&self, format: Format) -> VersionText {
        format.manager().map_or_else(
            || VersionText::semver(self),
            |manager| manager.version(self),
        )
    }
}

impl Identity {
    pub fn version_text(&self) -> VersionText {
        self.version.text(self.format)
    }

    pub fn full_version(&self) -> String {
        self.version_text().full
    }

    /// The architecture as the format spells it.
    pub fn format_arch(&self) -> String {
        let manager = self.format.manager();
        manager.map_or_else(
            || self.arch.to_string(),
            |it| it.arch_name(self.arch).to_owned(),
        )
    }

    /// The file's name without its extension.
    pub fn stem(&self) -> String {
        self.format
            .manager()
            .map_or_else(|| archive::stem(self), |it| it.file_stem(self))
    }

    pub fn file_name(&self) -> String {
        match self.format {
            Format::Tar | Format::Src => format!("{}.tar.gz", self.stem()),
            Format::Sbom => format!("{}.cdx.json", self.stem()),
            format => format!("{}.{format}", self.stem()),
        }
    }

    /// The package that holds this one's debug symbols.
    pub fn for_debug(&self) -> Self {
        let suffix = self.format.debug_suffix();
        let mut debug = Self {
            name: self.name.with_suffix(suffix),
            spelling: self.spelling.as_ref().map(|name| format!("{name}{suffix}")),
            ..self.clone()
        };
        // It unpacks over the programs' tarball, where a debugger then finds it unasked.
        debug.tar = (self.format == Format::Tar).then(|| TarNames {
            stem: match &self.tar {
                Some(names) => format!("{}{suffix}", names.stem),
                None => debug.stem(),
            },
            top_folder: archive::top_folder(self),
        });
        debug
    }
}

/// Writes a package in its manager's format, or as a tarball if it has none.
pub fn write(
    package: &Package,
    compression: Compression,
    store: &Store,
    signer: Option<&Signer>,
    out: &mut dyn Write,
) -> io::Result<()> {
    match package.id.format.manager() {
        Some(manager) => manager.write(package, compression, store, signer, out),
        None => archive::write(package, compression, store, out),
    }
}

/// Refuses a version that a format would misorder against an earlier release.
pub fn check_order<'a>(
    formats: &[Format],
    new: &semver::Version,
    earlier: impl IntoIterator<Item = &'a semver::Version>,
) -> Result<()> {
    for old in earlier {
        let orders = MANAGERS.map(|manager| {
            let [a, b] = [new, old].map(|semver| manager.version(&Version::plain(semver)).upstream);
            (manager, manager.compare_versions(&a, &b))
        });
        let expected = new.cmp_precedence(old);
        // Only semver takes rc10 for older than rc9, and the upgrade works as people expect.
        if expected.is_eq() || orders.iter().all(|(_, order)| order.is_gt()) {
            continue;
        }
        for (manager, order) in orders {
            if order != expected && formats.contains(&manager.format()) {
                let taken = match order {
                    Ordering::Less => "older than",
                    Ordering::Equal => "the same as",
                    Ordering::Greater => "newer than",
                };
                let program = manager.program();
                let message = format!("{program} would take {new} for {taken} the release {old}");
                return Err(Error::new(message).help(format!(
                    "keep to the form of {old}, with a higher number, or release {}.{}.{}",
                    new.major, new.minor, new.patch
                )));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod relation_tests;
#[cfg(test)]
mod version_tests;
