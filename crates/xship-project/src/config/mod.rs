//! The files that users write, as typed and with spans. Meaning is given to them elsewhere.
//!
//! The doc comments on keys are the descriptions in the published JSON Schema.

pub mod ci;
pub mod diff;
pub mod distro;
pub mod distro_lock;
mod document;
mod entries;
pub mod generate;
pub mod history;
pub mod image;
pub mod package;
pub mod pins;
pub mod rehearse;
pub mod release;
mod shape;
pub mod sign;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use xship_base::error::{Error, Result};
use xship_base::git::TagPattern;
use xship_base::template;
use xship_package::model::Variant;

pub use document::{Document, OneOrMany, Origins, Root, Scalar, Short, Text};

/// What a workspace ships, and how.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// Settings for the whole release.
    #[serde(default)]
    pub release: release::Release,
    /// Values for `{{ vars.NAME }}`.
    #[serde(default)]
    pub vars: BTreeMap<Text, Scalar>,
    /// Settings for one architecture.
    #[serde(default)]
    pub arch: BTreeMap<Text, release::ArchSettings>,
    /// Further builds, by name, beside the one named `default`.
    #[serde(default)]
    pub variant: BTreeMap<Text, release::VariantSettings>,
    /// Where C libraries and the packages in images come from, by name.
    #[serde(default)]
    pub distro: BTreeMap<Text, distro::Distro>,
    /// The packages, by name. Default: one for each binary crate but the xtask.
    #[serde(default)]
    pub package: BTreeMap<Text, package::Package>,
    /// The container images, by name.
    #[serde(default)]
    pub image: BTreeMap<Text, image::Image>,
    /// The key that signs rpms, checksums and repositories. Default: nothing is signed.
    pub sign: Option<sign::Sign>,
    /// What `diff` and `repo` let through.
    #[serde(default)]
    pub diff: diff::Diff,
    /// How `rehearse` makes and judges its roots.
    #[serde(default)]
    pub rehearse: rehearse::Rehearse,
    /// Message catalogues, by domain.
    #[serde(default)]
    pub translations: BTreeMap<Text, generate::Domain>,
    /// Code generators, by name.
    #[serde(default)]
    pub codegen: BTreeMap<Text, generate::Generator>,
    /// How generated pipelines are set up.
    #[serde(default)]
    pub ci: ci::Ci,
    /// Remotes and release branches.
    #[serde(default)]
    pub git: history::GitSettings,
    /// The commits that set the version.
    #[serde(default)]
    pub bump: history::BumpSettings,
    /// How release notes are gathered.
    #[serde(default)]
    pub notes: history::NotesSettings,
}

impl Root for Config {}

impl Config {
    /// The variant that a table defines, or the default one.
    pub fn variant_named(&self, name: &str) -> Result<Variant> {
        let tables = self.variant.keys().filter_map(|key| key.parse().ok());
        let known: Vec<Variant> = tables.chain([Variant::DEFAULT]).collect();
        let found = name.parse().ok().filter(|it| known.contains(it));
        found.ok_or_else(|| Error::unknown("variant", name, known.iter().map(|it| it.as_str())))
    }

    pub fn variant_table(&self, variant: Variant) -> Option<(&Text, &release::VariantSettings)> {
        let mut tables = self.variant.iter().filter(|_| !variant.is_default());
        tables.find(|(key, _)| key.trim().eq_ignore_ascii_case(variant.as_str()))
    }
}

impl Document<Config> {
    /// `release.tag`, or its default.
    pub fn tag_pattern(&self) -> Result<TagPattern> {
        let Some(tag) = &self.release.tag else {
            return Ok(TagPattern {
                prefix: "v".to_owned(),
                suffix: String::new(),
                has_two_parts: false,
            });
        };
        let marked = template::render_string(tag.trim(), &self.at(tag), |name| {
            match (name, &self.release.name) {
                ("version" | "semver", _) => Ok("\0".to_owned()),
                ("major" | "minor" | "patch", _) => Ok(format!("\u{1}{name}")),
                ("name", Some(name)) => Ok(name.trim().to_owned()),
                _ => Err(Error::unknown(
                    "variable",
                    name,
                    ["version", "major", "minor"],
                )),
            }
        })?;
        let marked = marked.replace("\u{1}major.\u{1}minor.\u{1}patch", "\0");
        let has_two_parts = marked.contains('\u{1}');
        let marked = marked.replace("\u{1}major.\u{1}minor", "\0");
        match marked.split('\0').collect::<Vec<_>>()[..] {
            [prefix, suffix] if !marked.contains('\u{1}') => Ok(TagPattern {
                has_two_parts,
                prefix: prefix.to_owned(),
                suffix: suffix.to_owned(),
            }),
            _ => Err(Error::new("`tag` must hold the version once")
                .at(self.at(tag))
                .help("for example: tag = \"v{{ version }}\", or \"v{{ major }}.{{ minor }}\"")),
        }
    }
}
