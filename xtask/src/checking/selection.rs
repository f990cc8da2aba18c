//! The part of a release that `--arch`, `--format`, `--variant` and `-p` choose.

use std::collections::BTreeSet;

use xship_base::error::{Error, Result};
use xship_package::model::{Arch, Format, Variant};

use super::change::EVERY_ARCH;
use super::package_file::PackageFile;

/// An empty list chooses everything.
#[derive(Clone)]
pub struct Selection {
    pub arches: Vec<Arch>,
    pub formats: Vec<Format>,
    pub packages: Vec<String>,
    pub variants: Vec<String>,
}

impl Selection {
    pub fn has_arch(&self, arch: &str) -> bool {
        let mut chosen = self.arches.iter();
        self.arches.is_empty() || arch == EVERY_ARCH || chosen.any(|it| it.to_string() == arch)
    }

    pub fn has_format(&self, format: Format) -> bool {
        self.formats.is_empty() || self.formats.contains(&format)
    }

    pub fn has_variant(&self, variant: Option<&str>) -> bool {
        let name = variant.unwrap_or(Variant::DEFAULT.as_str());
        self.variants.is_empty()
            || self
                .variants
                .iter()
                .any(|it| it.trim().eq_ignore_ascii_case(name))
    }

    /// In a release with one build, `--variant` is about other tools' metadata, and chooses
    /// nothing.
    pub fn ignore_variants_unless(&mut self, release_has_variants: bool) {
        if !release_has_variants {
            self.variants.clear();
        }
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.packages.is_empty() || self.packages.iter().any(|it| it == name)
    }

    /// Names are left aside, because a file may have moved to a package that is not chosen.
    pub fn has_file(&self, package: &PackageFile) -> bool {
        self.has_format(package.format)
            && self.has_arch(&package.arch)
            && self.has_variant(package.variant.as_deref())
    }

    /// A choice that matches nothing would pass every check.
    pub fn check(&mut self, packages: &[PackageFile]) -> Result<()> {
        self.ignore_variants_unless(packages.iter().any(|it| it.variant.is_some()));
        let names: BTreeSet<_> = packages.iter().map(|it| &it.name).collect();
        if let Some(name) = self.packages.iter().find(|it| !names.contains(it)) {
            return Err(Error::unknown("package", name, names));
        }
        if !packages
            .iter()
            .any(|it| self.has_file(it) && self.has_name(&it.name))
        {
            return Err(
                Error::new("no package has the chosen architecture, format and variant")
                    .help("check --arch, --format, --variant and -p"),
            );
        }
        Ok(())
    }
}
