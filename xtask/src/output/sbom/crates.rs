//! Which crates a build links, as Cargo resolves them for its target and features.
//!
//! `cargo metadata` unifies features over the whole workspace, so it would list too many.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use xship_base::error::Result;
use xship_build::toolchain::Toolchain;
use xship_project::plan::Build;
use xship_project::workspace::lock::{Lock, Locked};
use xship_project::workspace::tree;

/// The crates of a build, by the id that `cargo tree` gives each.
pub struct Graph(BTreeMap<String, Crate>);

pub struct Crate {
    pub name: String,
    pub version: String,
    pub license: String,
    pub repository: String,
    pub source: Source,
    /// The SHA-256 of the .crate file.
    pub checksum: Option<String>,
    needs: BTreeSet<String>,
}

pub enum Source {
    /// A registry, with the address of its index unless it is Cargo's default.
    Registry(Option<String>),
    /// A git repository, as `git+URL@COMMIT`.
    Git(String),
    /// A folder, with its path from the workspace's root if it lies below the root.
    Path(Option<String>),
}

impl Graph {
    pub fn read(root: &Utf8Path, toolchain: &Toolchain, build: &Build) -> Result<Self> {
        let text = toolchain.cargo_tree("normal,no-proc-macro", build)?;
        let lock = Lock::read(root)?;
        let mut crates: BTreeMap<String, Crate> = BTreeMap::new();
        let mut above: Vec<&str> = Vec::new();
        for line in tree::parse(&text)? {
            above.truncate(line.depth);
            if let Some(user) = above.last().and_then(|id| crates.get_mut(*id)) {
                user.needs.insert(line.id.to_owned());
            }
            above.push(line.id);
            crates.entry(line.id.to_owned()).or_insert_with(|| {
                let is_same =
                    |locked: &&Locked| locked.name == line.name && locked.version == line.version;
                let (source, checksum) =
                    source(line.place, lock.package.iter().filter(is_same), root);
                Crate {
                    name: line.name.to_owned(),
                    version: line.version.to_owned(),
                    license: line.license.to_owned(),
                    repository: line.repository.to_owned(),
                    source,
                    checksum,
                    needs: BTreeSet::new(),
                }
            });
        }
        Ok(Self(crates))
    }

    /// A member of the workspace.
    pub fn member(&self, name: &str) -> Option<&Crate> {
        self.0
            .values()
            .find(|krate| krate.name == name && matches!(krate.source, Source::Path(_)))
    }

    pub fn needs<'a>(&'a self, krate: &'a Crate) -> impl Iterator<Item = &'a Crate> {
        krate.needs.iter().map(|id| &self.0[id])
    }
}

/// Finds where a crate comes from, and its checksum. `place` is a [`tree::Line::place`].
fn source<'a>(
    place: &str,
    locked: impl Iterator<Item = &'a Locked>,
    root: &Utf8Path,
) -> (Source, Option<String>) {
    if place.starts_with('/') {
        return (
            Source::Path(
                Utf8Path::new(place)
                    .strip_prefix(root)
                    .ok()
                    .map(ToString::to_string),
            ),
            None,
        );
    }
    let short_commit = place
        .rsplit_once('#')
        .map(|(_, commit)| format!("#{commit}"));
    let mut sourced =
        locked.filter_map(|locked| Some((locked.source.as_deref()?, locked.checksum.clone())));
    let (address, checksum) = sourced
        .find(|(source, _)| {
            short_commit
                .as_ref()
                .map_or(!source.starts_with("git+"), |commit| {
                    source.contains(commit)
                })
        })
        .unwrap_or_default();
    let address = without_credentials(address);
    let source = match address.rsplit_once('#') {
        Some((address, commit)) => Source::Git(format!(
            "{}@{commit}",
            address.split('?').next().unwrap_or_default()
        )),
        None => Source::Registry(
            address
                .split_once('+')
                .filter(|_| !place.is_empty())
                .map(|(_, index)| index.to_owned()),
        ),
    };
    (source, checksum)
}

/// An address may hold a token before its host.
pub fn without_credentials(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else {
        return address.to_owned();
    };
    let host = rest
        .split('/')
        .next()
        .unwrap_or_default()
        .rfind('@')
        .map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host..])
}
