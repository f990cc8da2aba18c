//! A package of the release, before any architecture or format is chosen.

use std::collections::BTreeMap;

use cargo_metadata::Package as Crate;
use xship_base::error::{Error, Result};
use xship_base::version::parse_semver;
use xship_package::formats::MANAGERS;
use xship_package::model::{
    Format, Identity, PackageArch, PackageName, Revision, Variant, Version,
};

use super::scope::{Planner, Scope};
use crate::config::package::{Merged, Package};
use crate::config::{Scalar, Text};

/// What a variant has to do with a package.
#[derive(Clone, Copy, PartialEq)]
pub enum Share {
    /// The variant makes its own.
    Own,
    /// It has no binary, so the default build's serves this variant too.
    Borrowed,
    None,
}

#[derive(Clone)]
pub struct Member<'a> {
    pub name: PackageName,
    /// Its `[package.NAME]` key, unless it comes from Cargo's metadata alone.
    pub key: Option<&'a Text>,
    pub table: Package,
    /// The table as each package manager sees it, and under `None` as the other formats do.
    merged: BTreeMap<Option<Format>, Merged>,
    /// The crate that describes it.
    pub krate: Option<&'a Crate>,
    pub version: semver::Version,
    /// The variant that it is being planned for.
    pub variant: Variant,
    pub variant_features: &'a [Text],
    pub share: Share,
}

impl<'a> Member<'a> {
    /// With no crate and no version yet.
    pub fn new(name: PackageName, key: Option<&'a Text>, table: Package) -> Self {
        let formats = MANAGERS
            .map(|manager| Some(manager.format()))
            .into_iter()
            .chain([None]);
        let merge =
            |format: Option<Format>| (format, table.for_format(format.unwrap_or(Format::Tar)));
        Self {
            merged: formats.map(merge).collect(),
            name,
            key,
            table,
            krate: None,
            version: semver::Version::new(0, 0, 0),
            variant: Variant::DEFAULT,
            variant_features: &[],
            share: Share::Own,
        }
    }

    /// The package's keys in a format.
    pub fn keys(&self, format: Format) -> &Merged {
        self.merged
            .get(&Some(format))
            .unwrap_or(&self.merged[&None])
    }

    pub fn keys_in_each_format(&self) -> impl Iterator<Item = &Merged> {
        self.merged.values()
    }

    /// The names that are known before the package's version is.
    pub fn scope<'p>(&self, planner: &'p Planner<'p>) -> Scope<'p> {
        let scope = Scope::new(planner).with("name", &self.name);
        match self.krate {
            Some(krate) => scope.with("crate.version", &krate.version),
            None => scope,
        }
    }

    /// Places an error at the package's table.
    pub fn place(&self, planner: &Planner, error: Error) -> Error {
        match self.key {
            Some(key) => error.at(planner.project.config.at(key)),
            None => error,
        }
    }

    /// Whether the package is made in a format and for an architecture, if the release is.
    pub fn is_made(&self, planner: &Planner, format: Format, arch: PackageArch) -> bool {
        let scope = Scope::new(planner);
        let formats = self
            .table
            .formats
            .as_ref()
            .map(|texts| scope.values::<Format>(texts));
        let for_arch = match &self.keys(format).arches {
            None => arch != PackageArch::All,
            Some(texts) => {
                let arches = scope.values::<PackageArch>(texts);
                if arches.len() > 1 && arches.contains(&PackageArch::All) {
                    let error = Error::new("`all` cannot stand beside other architectures").help(
"`all` makes one package that installs anywhere; leave `arches` out for one \
                         package for each",);
                    planner.reject(&texts[0], error);
                }
                arches.contains(&arch)
            }
        };
        // Every package has its bare binaries and its SBOM, and an image names the packages that it
        // wants.
        let always = matches!(format, Format::Bin | Format::Sbom | Format::Oci);
        self.share != Share::None
            && for_arch
            && (always || formats.is_none_or(|formats| formats.contains(&format)))
    }

    pub fn identity(&self, planner: &Planner, format: Format, arch: PackageArch) -> Identity {
        let table = self.keys(format);
        // An image takes even the packages that have no binary from its own variant.
        let is_own = self.share == Share::Own || format == Format::Oci;
        let variant = if is_own {
            self.variant
        } else {
            Variant::DEFAULT
        };
        let scope = self.scope(planner).with("format", format);
        let scope = scope.with_variant(variant);
        let semver = table
            .version
            .as_ref()
            .and_then(|text| scope.parse(text, parse_semver))
            .unwrap_or(self.version.clone());
        let revision = table
            .revision
            .as_ref()
            .or(planner.project.config.release.revision.as_ref());
        let version = Version {
            epoch: table
                .epoch
                .as_ref()
                .and_then(|Scalar(text)| scope.parse(text, epoch))
                .unwrap_or(0),
            semver,
            revision: revision
                .and_then(|Scalar(text)| scope.value::<Revision>(text))
                .unwrap_or_default()
                .of(variant),
        };
        // Respelling would let a value from `env.*` slip past as a different text.
        let (real, shown) = (
            version.semver.to_string(),
            planner.secrets().redact(&version.semver.to_string()),
        );
        let shown_revision = revision
            .filter(|Scalar(text)| text.contains("env."))
            .map(|Scalar(text)| text.trim());
        if real != shown || shown_revision.is_some() {
            let shown = if format.is_managed() {
                format!(
                    "{shown}-{}",
                    shown_revision.unwrap_or(&version.revision.to_string())
                )
            } else {
                shown
            };
            planner
                .secrets()
                .hide_version(&version.text(format).in_file_name, &shown);
            planner
                .secrets()
                .hide_version(&version.text(format).full, &shown);
        }
        Identity {
            name: self.name.clone(),
            spelling: table
                .name
                .as_ref()
                .and_then(|text| scope.parse(text, |text| spelling(&self.name, text))),
            version,
            arch,
            variant,
            format,
            tar: None,
        }
    }
}

fn spelling(name: &PackageName, text: &str) -> Result<String> {
    if text.starts_with('_') || text.parse::<PackageName>()? != *name {
        return Err(
            Error::new(format!("`{text}` is not a spelling of {name}")).help(
                "only capitals and `_` may differ; for another name, add a package with formats = \
             [\"rpm\"]",
            ),
        );
    }
    Ok(text.to_owned())
}

fn epoch(text: &str) -> Result<u32> {
    let number = text
        .parse::<i32>()
        .ok()
        .and_then(|number| number.try_into().ok());
    number.ok_or_else(|| {
        Error::new(format!("`{text}` cannot be an epoch"))
            .help("use a small whole number, such as 1")
    })
}
