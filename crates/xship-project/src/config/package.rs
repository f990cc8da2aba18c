//! The `[package.NAME]` tables.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use xship_package::model::Format;

pub use super::entries::{Bin, File, Hooks, OwnScript, Service, User};

use super::{Scalar, Short, Text};

/// One package, in every format and architecture.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Package {
    /// The crate that describes it. Default: the first binary's, else the one with the package's name.
    #[serde(rename = "crate")]
    pub krate: Option<Text>,
    /// The package's name with the capitals and `_` that an rpm may keep.
    pub name: Option<Text>,
    /// Binaries to build. Default: those of `crate`, or of the crate that has the package's name.
    pub bins: Option<Vec<Short<Bin>>>,
    /// One line. Default: the first sentence of the crate's description.
    pub summary: Option<Text>,
    /// Default: the crate's description.
    pub description: Option<Text>,
    /// A file that holds the description.
    pub description_file: Option<Text>,
    /// Default: the maintainer's name.
    pub vendor: Option<Text>,
    /// Overrides `release.maintainer`.
    pub maintainer: Option<Text>,
    /// An SPDX expression. Default: the crate's.
    pub license: Option<Text>,
    /// Default: the crate's, else the licence files beside the crate or at the workspace's root.
    pub license_file: Option<Text>,
    /// How many of the licence file's first lines to leave out of the copyright file.
    pub license_skip_lines: Option<u32>,
    /// The copyright notice, as `2026 Example Ltd`. Default: the commit's year and the crate's authors.
    pub copyright: Option<Text>,
    /// Default: the crate's homepage or repository.
    pub homepage: Option<Text>,
    /// A Markdown changelog. Default: CHANGELOG.md or a like name, beside the crate, at the workspace's root or in docs/.
    pub changelog: Option<Text>,
    /// A version of its own, which `--version`, `--snapshot` and `bump` leave alone.
    pub version: Option<Text>,
    /// Overrides `release.revision`.
    pub revision: Option<Scalar>,
    /// A number that outranks the version.
    pub epoch: Option<Scalar>,
    /// A subset of the release's, or `["all"]` for one architecture-independent package.
    pub arches: Option<Vec<Text>>,
    /// A subset of the release's.
    pub formats: Option<Vec<Text>>,
    /// Cargo features to turn on.
    pub features: Vec<Text>,
    /// Default: true.
    pub default_features: Option<bool>,
    /// The Cargo profile. Default: release.
    pub profile: Option<Text>,
    /// Whether to strip the binaries. Default: true.
    pub strip: Option<bool>,
    /// Whether to make -dbgsym and -debuginfo packages. Default: false.
    pub debug_package: Option<bool>,
    /// Whether to add what the binaries and scripts need to the dependencies. Default: true.
    pub auto_depends: Option<bool>,
    /// The package that holds a shared library, by soname. An empty string asks for none.
    pub libraries: BTreeMap<Text, Text>,
    /// Packages that it needs, as `name`, `name >= 1.2` or `one | other`.
    pub depends: Vec<Text>,
    /// Packages that must be ready before it is unpacked.
    pub pre_depends: Vec<Text>,
    /// Packages that are installed with it by default.
    pub recommends: Vec<Text>,
    /// Packages that go well with it.
    pub suggests: Vec<Text>,
    /// Packages that it goes well with.
    pub enhances: Vec<Text>,
    /// Packages that it is installed with by default.
    pub supplements: Vec<Text>,
    /// Packages that cannot be installed beside it.
    pub conflicts: Vec<Text>,
    /// Packages that it stops from working.
    pub breaks: Vec<Text>,
    /// Other names that it answers to.
    pub provides: Vec<Text>,
    /// Packages that it takes over from: Replaces and Breaks in a deb, Obsoletes in an rpm.
    pub replaces: Vec<Text>,
    /// Packages whose files it may overwrite: Replaces with no Breaks.
    pub overwrites: Vec<Text>,
    /// Default: utils.
    pub section: Option<Text>,
    /// Default: optional.
    pub priority: Option<Text>,
    /// Default: Applications/System.
    pub group: Option<Text>,
    /// System users to create.
    pub users: Vec<Short<User>>,
    /// systemd units to install and look after.
    pub services: Vec<Short<Service>>,
    /// Other packages' units, to restart if they are running.
    pub restart_units: Vec<Text>,
    /// Scripts for both formats.
    pub hooks: Hooks,
    /// The format's own scripts, by the names that they have under debs/ or rpms/.
    pub scripts: BTreeMap<Text, Short<OwnScript>>,
    /// Files, trees, folders and links.
    #[schemars(with = "Vec<File>")]
    pub files: Vec<Spanned<File>>,
    /// Domains whose catalogues to install under /usr/share/locale.
    pub translations: Vec<Text>,
    /// For the deb alone: lists add, and other keys override.
    pub deb: Option<Box<Package>>,
    /// For the rpm alone: lists add, and other keys override.
    pub rpm: Option<Box<Package>>,
}

impl Package {
    /// Splits the one type's schema in three, since not every key is allowed in every place.
    pub(super) fn refine_schema(definitions: &mut serde_json::Value) {
        const DEB_ONLY: &[&str] = &[
            "section",
            "priority",
            "pre-depends",
            "breaks",
            "overwrites",
            "license-skip-lines",
        ];
        const RPM_ONLY: &[&str] = &["group", "name", "vendor", "supplements"];
        const TOP_ONLY: &[&str] = &[
            "crate",
            "deb",
            "rpm",
            "formats",
            "features",
            "default-features",
            "profile",
            "strip",
        ];
        let whole = definitions["Package"].take();
        for (name, without) in [
            ("Package", [DEB_ONLY, RPM_ONLY, &["scripts"]].concat()),
            ("deb", [TOP_ONLY, RPM_ONLY].concat()),
            ("rpm", [TOP_ONLY, DEB_ONLY].concat()),
        ] {
            definitions[name] = whole.clone();
            if let Some(keys) = definitions[name]["properties"].as_object_mut() {
                keys.retain(|key, _| !without.contains(&key.as_str()));
            }
        }
        for name in ["deb", "rpm"] {
            definitions["Package"]["properties"][name]["anyOf"] =
                serde_json::json!([{ "$ref": format!("#/$defs/{name}") }]);
        }
    }

    /// The table with one format's keys folded in.
    pub fn for_format(&self, format: Format) -> Self {
        let mut all = self.clone();
        let own = match format {
            Format::Deb => all.deb.take(),
            Format::Rpm => all.rpm.take(),
            _ => None,
        };
        let Some(own) = own else { return all };
        if own.description.is_some() || own.description_file.is_some() {
            (all.description, all.description_file) = (None, None);
        }
        macro_rules! fold {
            (add: $($list:ident),*; override: $($($key:ident).+),*) => {
                $(all.$list.extend(own.$list);)*
                $(all.$($key).+ = own.$($key).+.or(all.$($key).+);)*
            };
        }
        fold!(
            add: libraries, depends, pre_depends, recommends, suggests, conflicts, breaks, provides, replaces,
                enhances, supplements, overwrites, users, services, restart_units, scripts, files, translations;
            override: summary, description, maintainer, license, license_file, copyright, homepage, changelog,
                version, revision, epoch, arches, debug_package, auto_depends, section, priority, group,
                name, description_file, vendor, license_skip_lines,
                hooks.preinstall, hooks.postinstall, hooks.preremove, hooks.postremove
        );
        if let Some(bins) = own.bins {
            all.bins.get_or_insert_default().extend(bins);
        }
        all
    }
}
