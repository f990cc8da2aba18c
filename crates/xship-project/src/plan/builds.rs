//! Groups binaries into Cargo runs.
//!
//! Cargo unifies the features of the crates in one run. So a run's crates follow from the whole
//! config, and `-p` only narrows which of their binaries are linked.

use std::collections::{BTreeMap, BTreeSet};

use cargo_metadata::Package as Crate;
use serde::Serialize;
use xship_base::error::{Error, Result};
use xship_package::formats::MANAGERS;
use xship_package::model::{Arch, BuildId, Format, PackageArch, PackageName, Variant};

use super::artifact::{ArtifactSpec, Planned};
use super::binaries::{self, Binary};
use super::member::Member;
use super::scope::{Planner, Scope};
use crate::workspace;
use crate::workspace::outputs::Output;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Symbols {
    Strip,
    Keep,
    /// Moved to a debug package.
    Split,
}

/// One run of Cargo for one architecture.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Build {
    pub arch: Arch,
    #[serde(skip_serializing_if = "Variant::is_default")]
    pub variant: Variant,
    #[serde(flatten)]
    pub options: Options,
    pub crates: BTreeSet<String>,
    /// Empty if this run of xship needs nothing from it.
    pub bins: BTreeSet<String>,
    /// The one crate that it is for, if it can be shared with no other.
    #[serde(skip)]
    reserved: Option<(String, Output)>,
}

impl Build {
    pub fn id(&self) -> BuildId {
        self.variant.on(self.arch)
    }

    /// Cargo's arguments that choose the crates and features.
    pub fn selection(&self) -> impl Iterator<Item = String> {
        let crates = self.crates.iter().map(|name| format!("--package={name}"));
        let features = self.options.features.iter();
        crates
            .chain(features.map(|name| format!("--features={name}")))
            .chain((!self.options.default_features).then(|| "--no-default-features".to_owned()))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Options {
    pub profile: String,
    pub features: BTreeSet<String>,
    pub default_features: bool,
    pub symbols: Symbols,
    /// Whether programs carry the list of their crates.
    #[serde(skip_serializing_if = "Clone::clone")]
    pub auditable: bool,
    /// For XSHIP_VERSION.
    pub version: semver::Version,
}

/// Which build makes a binary, by its package, its crate and its name.
pub type Assignment = BTreeMap<(PackageName, String, String), usize>;

pub fn assign(
    planner: &Planner,
    members: &[Member],
    id: BuildId,
    builds: &mut Vec<Build>,
) -> Assignment {
    let BuildId { arch, variant } = id;
    let mut assignment = Assignment::new();
    for member in members {
        let formats: Vec<_> = MANAGERS
            .into_iter()
            .map(|manager| manager.format())
            .chain([Format::Bin])
            .filter(|&format| member.is_made(planner, format, PackageArch::One(arch)))
            .collect();
        let binaries: Vec<Binary> = formats
            .iter()
            .flat_map(|&format| binaries::of(member, planner, format))
            .collect();
        let scope = Scope::new(planner)
            .with_arch(arch)
            .with_variant(variant)
            .with("name", &member.name);
        let features = features(&scope, member, &binaries);
        for binary in &binaries {
            let krate = binary.krate;
            let options = Options {
                profile: profile(&scope, member),
                features: features
                    .iter()
                    .filter_map(|feature| feature_of(krate, feature))
                    .collect(),
                default_features: member.table.default_features.unwrap_or(true),
                symbols: symbols(planner, member),
                auditable: member.table.auditable.unwrap_or(true),
                version: member.version.clone(),
            };
            require_features(planner, binary, &options);
            let customised = !options.features.is_empty() || !options.default_features;
            // An example brings dev-dependencies with their features, and `--lib` builds every
            // crate's.
            let kind = Output::of(&binary.name());
            let reserved =
                (customised || kind != Output::Program || shares_a_bin_name(planner, krate))
                    .then(|| (krate.name.to_string(), kind));
            let index = builds.iter().position(|build| {
                build.id() == id && build.options == options && build.reserved == reserved
            });
            let index = index.unwrap_or_else(|| {
                builds.push(Build {
                    arch,
                    variant,
                    options,
                    crates: BTreeSet::new(),
                    bins: BTreeSet::new(),
                    reserved,
                });
                builds.len() - 1
            });
            builds[index].crates.insert(krate.name.to_string());
            assignment.insert(
                (member.name.clone(), krate.name.to_string(), binary.name()),
                index,
            );
        }
    }
    assignment
}

/// Names in each build the binaries that the artifacts need.
pub fn keep_needed(builds: &mut [Build], artifacts: &[Planned]) {
    let parts = artifacts.iter().flat_map(Planned::parts);
    for (build, bin) in parts.flat_map(ArtifactSpec::binaries) {
        builds[build].bins.insert(bin.to_owned());
    }
}

/// Two binaries of one name would be written to one path.
fn shares_a_bin_name(planner: &Planner, krate: &Crate) -> bool {
    let others = planner
        .project
        .workspace
        .crates
        .iter()
        .filter(|other| other.id != krate.id);
    others
        .flat_map(workspace::bins)
        .any(|other| workspace::bins(krate).any(|own| own.name == other.name))
}

fn profile(scope: &Scope, member: &Member) -> String {
    let known = &scope.planner.project.workspace.profiles;
    let check = |name: &str| {
        known
            .iter()
            .find(|known| *known == name)
            .cloned()
            .ok_or_else(|| Error::unknown("profile", name, known))
    };
    member
        .table
        .profile
        .as_ref()
        .and_then(|text| scope.parse(text, check))
        .unwrap_or("release".to_owned())
}

fn symbols(planner: &Planner, member: &Member) -> Symbols {
    let table = &member.table;
    let split = member
        .keys_in_each_format()
        .any(|table| table.debug_package == Some(true));
    match (split, table.strip) {
        (true, Some(false)) => {
            let error =
                Error::new("`debug-package` moves the symbols that `strip = false` would keep")
                    .help("remove one of the two");
            planner.error(member.place(planner, error));
            Symbols::Keep
        }
        (true, _) => Symbols::Split,
        (false, Some(false)) => Symbols::Keep,
        (false, _) => Symbols::Strip,
    }
}

fn features(scope: &Scope, member: &Member, binaries: &[Binary]) -> Vec<String> {
    let crates: Vec<_> = binaries.iter().map(|binary| binary.krate).collect();
    let own = member.table.features.iter();
    let own = own.filter_map(|text| scope.parse(text, |name| known_feature(&crates, name)));
    // Each of the variant's need fit only one of its packages.
    let of_variant = member.variant_features.iter();
    own.chain(of_variant.filter_map(|text| scope.text(text)))
        .collect()
}

/// Refuses a feature that none of the crates has.
pub fn known_feature(crates: &[&Crate], name: &str) -> Result<String> {
    let has_it = |krate: &&Crate| feature_of(krate, name).is_some();
    // A variable may be empty on some architectures.
    if name.is_empty() || crates.is_empty() || crates.iter().any(has_it) {
        return Ok(name.to_owned());
    }
    let known: BTreeSet<_> = crates.iter().flat_map(|it| it.features.keys()).collect();
    Err(Error::unknown("feature", name, known))
}

/// A feature as Cargo takes it for this crate, if it is one of the crate's or of a dependency's.
pub fn feature_of(krate: &Crate, feature: &str) -> Option<String> {
    let own = feature
        .strip_prefix(&format!("{}/", krate.name))
        .unwrap_or(feature);
    let known = match own.split_once('/') {
        Some((name, _)) => krate
            .dependencies
            .iter()
            .any(|dependency| dependency.rename.as_ref().unwrap_or(&dependency.name) == name),
        None => krate.features.contains_key(own),
    };
    known.then(|| own.to_owned())
}

fn require_features(planner: &Planner, binary: &Binary, options: &Options) {
    let features: Vec<String> = options.features.iter().cloned().collect();
    let built = workspace::buildable(binary.krate, &features, options.default_features)
        .any(|target| target == binary.target);
    if let Some(entry) = binary.entry.as_ref().filter(|_| !built) {
        let error = Error::new(format!(
            "the binary `{}` needs features that are off",
            binary.target.name
        ));
        planner.reject(
            &entry.name,
            error.help(format!(
                "add features = {:?}",
                binary.target.required_features
            )),
        );
    }
}
