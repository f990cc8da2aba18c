//! build/distro.lock: the exact packages that a release takes from each distro.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use xship_base::digest::is_sha256;
use xship_base::error::{Error, Result};
use xship_base::files::{self, TEXT_LIMIT};
use xship_package::apt::{is_inner_path, satisfies};
use xship_package::model::{Arch, Relation};

const FORMAT: u32 = 1;
pub const RELOCK: &str = "run `cargo xtask lock`, and commit the result";

#[derive(Clone, Default, Deserialize, PartialEq)]
pub struct DistroLock {
    #[serde(default)]
    pub distro: BTreeMap<String, LockedDistro>,
}

#[derive(Clone, Deserialize, PartialEq)]
pub struct LockedDistro {
    pub system: System,
    pub sources: Vec<LockedSource>,
    #[serde(default)]
    pub arch: BTreeMap<Arch, Selection>,
}

/// What scanners need to know to look a package up, as os-release(5) has it.
#[derive(Clone, Default, Deserialize, PartialEq)]
pub struct System {
    pub id: String,
    pub version: String,
    pub codename: String,
}

/// A source without its address, so that any mirror serves the same lock.
#[derive(Clone, Deserialize, PartialEq)]
pub struct LockedSource {
    pub suites: BTreeSet<String>,
    pub components: BTreeSet<String>,
}

/// One distro's packages for one architecture.
#[derive(Clone, Default, Deserialize, PartialEq)]
pub struct Selection {
    /// The oldest glibc that the libraries of `build` run on.
    pub glibc: Option<String>,
    /// What the config names for each use: `build`, or `image.NAME`.
    pub asked: BTreeMap<String, BTreeSet<String>>,
    #[serde(default)]
    pub packages: BTreeMap<String, LockedPackage>,
}

#[derive(Clone, Deserialize, PartialEq)]
pub struct LockedPackage {
    pub version: String,
    #[serde(rename = "for")]
    pub uses: BTreeSet<String>,
    /// Names, each with the version that it must have, if any: `libc6 (>= 2.34)`.
    #[serde(default)]
    pub needs: BTreeSet<String>,
    /// The names that the config asks for, and that it only provides.
    #[serde(default)]
    pub provides: BTreeSet<String>,
    /// Its source's place in the config, from 0.
    #[serde(default)]
    pub source: usize,
    pub path: String,
    pub size: u64,
    pub sha256: String,
}

impl LockedPackage {
    pub fn needed_names(&self) -> impl Iterator<Item = &str> {
        self.needs.iter().filter_map(|need| need.split(' ').next())
    }
}

impl Selection {
    /// The use that the sysroot is made for.
    pub const BUILD: &str = "build";

    pub fn image_use(image: &str) -> String {
        format!("image.{}", image.trim().to_lowercase())
    }

    /// The package that was chosen for something that the config names.
    pub fn meeting(&self, asked: &Relation) -> Option<&str> {
        let meets = |(name, package): &(&String, &LockedPackage)| {
            let mut choices = asked.0.iter();
            choices.any(|it| {
                it.name == **name && satisfies(&package.version, it)
                    || package.provides.contains(&it.name)
            })
        };
        Some(self.packages.iter().find(meets)?.0)
    }

    pub fn used_for(&self, usage: &str) -> impl Iterator<Item = (&String, &LockedPackage)> {
        let all = self.packages.iter();
        all.filter(move |(_, package)| package.uses.contains(usage))
    }
}

impl DistroLock {
    pub const PATH: &str = "build/distro.lock";

    /// Each further config has a lock of its own beside it.
    pub fn path_for(config: &str, usual_config: &str) -> Utf8PathBuf {
        if config == usual_config {
            return Self::PATH.into();
        }
        Utf8Path::new(config).with_extension("distro.lock")
    }

    /// A missing file reads as an empty one.
    pub fn load(root: &Utf8Path, path: &Utf8Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            format: u32,
            #[serde(default)]
            distro: BTreeMap<String, LockedDistro>,
        }
        if root.join(path).symlink_metadata().is_err() {
            return Ok(Self::default());
        }
        let source = files::read_source(root, path, TEXT_LIMIT)?;
        let damaged = |why: &str| {
            Error::new(format!("{path} is damaged: {why}")).help(
                "restore it from git, or take either side of a conflict, and run `cargo xtask \
                 lock`; `lock --update` starts afresh",
            )
        };
        let file: File = toml::from_str(&source.text).map_err(|error: toml::de::Error| {
            damaged(error.message()).at(source.at(error.span().unwrap_or(0..0)))
        })?;
        if file.format != FORMAT {
            let message = format!("{path} has format {}, not {FORMAT}", file.format);
            return Err(Error::new(message).help("upgrade xship"));
        }
        for distro in file.distro.values() {
            for (name, package) in distro.arch.values().flat_map(|it| &it.packages) {
                let fault = if !is_sha256(&package.sha256) {
                    "SHA-256"
                } else if !is_inner_path(&package.path) {
                    "path"
                } else if package.source >= distro.sources.len() {
                    "source"
                } else if !is_inner_path(name) || name.contains('/') {
                    "name"
                } else {
                    continue;
                };
                let at = source.at(0..source.text.len()).narrow(&package.path);
                return Err(damaged(&format!("{name} has an impossible {fault}")).at(at));
            }
        }
        Ok(Self {
            distro: file.distro,
        })
    }

    /// Each package has one line, so that diffs and merges go by package.
    pub fn text(&self) -> String {
        let key = |name: &str| toml_edit::Key::new(name).to_string();
        let string = |text: &str| toml::Value::from(text).to_string();
        let list = |items: &BTreeSet<String>| {
            let items: Vec<String> = items.iter().map(|item| string(item)).collect();
            format!("[{}]", items.join(", "))
        };
        let mut text = format!("# Written by `xship lock`. Do not edit.\nformat = {FORMAT}\n");
        let mut line = |line: String| writeln!(text, "{line}").expect("a string takes any text");
        for (name, distro) in &self.distro {
            let (table, system) = (format!("distro.{}", key(name)), &distro.system);
            line(format!(
                "\n[{table}]\nsystem = {{ id = {}, version = {}, codename = {} }}\nsources = [",
                string(&system.id),
                string(&system.version),
                string(&system.codename)
            ));
            for source in &distro.sources {
                let [suites, components] = [&source.suites, &source.components].map(list);
                line(format!(
                    "  {{ suites = {suites}, components = {components} }},"
                ));
            }
            line("]".to_owned());
            let mut arches: Vec<_> = distro.arch.iter().collect();
            arches.sort_by_key(|(arch, _)| arch.row().name);
            for (arch, selection) in arches {
                line(format!("\n[{table}.arch.{arch}]"));
                if let Some(glibc) = &selection.glibc {
                    line(format!("glibc = {}", string(glibc)));
                }
                for (usage, asked) in &selection.asked {
                    line(format!("asked.{} = {}", key(usage), list(asked)));
                }
                line(format!("\n[{table}.arch.{arch}.packages]"));
                for (name, package) in &selection.packages {
                    let mut fields = vec![
                        format!("version = {}", string(&package.version)),
                        format!("for = {}", list(&package.uses)),
                    ];
                    if !package.needs.is_empty() {
                        fields.push(format!("needs = {}", list(&package.needs)));
                    }
                    if !package.provides.is_empty() {
                        fields.push(format!("provides = {}", list(&package.provides)));
                    }
                    if package.source != 0 {
                        fields.push(format!("source = {}", package.source));
                    }
                    fields.push(format!("path = {}", string(&package.path)));
                    fields.push(format!("size = {}", package.size));
                    fields.push(format!("sha256 = {}", string(&package.sha256)));
                    line(format!("{} = {{ {} }}", key(name), fields.join(", ")));
                }
            }
        }
        text
    }

    pub fn selection(&self, distro: &str, arch: Arch) -> Option<&Selection> {
        self.distro.get(distro)?.arch.get(&arch)
    }

    /// Each package's version, by distro, name and architecture.
    pub fn versions(&self) -> BTreeMap<(&str, &str, Arch), &str> {
        let mut all = BTreeMap::new();
        for (distro, locked) in &self.distro {
            for (arch, selection) in &locked.arch {
                for (name, package) in &selection.packages {
                    all.insert((&**distro, &**name, *arch), &*package.version);
                }
            }
        }
        all
    }
}
