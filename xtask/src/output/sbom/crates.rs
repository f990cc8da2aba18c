//! Which crates a build links, as Cargo resolves them for its target and features.
//!
//! `cargo metadata` unifies features over the whole workspace, so it would list too many.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use xship_base::error::{Context, Error, Result};
use xship_base::{files, process};
use xship_build::toolchain::Toolchain;
use xship_project::plan::Build;
use xship_project::workspace;
use xship_project::workspace::lock::{Lock, Locked};

/// A lock file grows with the workspace, and no person writes it.
const LOCK_LIMIT: u64 = 256 << 20;

/// By the way that `cargo tree` names each crate.
pub struct Graph(BTreeMap<String, Crate>);

pub struct Crate {
    pub name: String,
    pub version: String,
    pub license: String,
    pub repository: String,
    pub source: Source,
    /// Of the .crate file.
    pub checksum: Option<String>,
    needs: BTreeSet<String>,
}

pub enum Source {
    /// With its index, unless it is Cargo's default.
    Registry(Option<String>),
    /// As `git+URL@COMMIT`.
    Git(String),
    /// From the workspace's root, if it lies below it.
    Path(Option<String>),
}

impl Graph {
    pub fn read(
        root: &Utf8Path,
        toolchain: &Toolchain,
        build: &Build,
        offline: bool,
    ) -> Result<Self> {
        let mut command = workspace::cargo(root);
        // The toolchain and the rustflags decide which `cfg` dependencies count.
        let compiler = toolchain.cargo("build", &[]);
        command.envs(
            compiler
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        command
            .args([
                "tree",
                "--quiet",
                "--color=never",
                "--edges=normal,no-proc-macro",
                "--prefix=depth",
                "--format=\t{p}\t{l}\t{r}\t",
            ])
            .arg(format!("--target={}", toolchain.target.triple))
            .args(build.crates.iter().map(|name| format!("--package={name}")))
            .args(
                build
                    .options
                    .features
                    .iter()
                    .map(|name| format!("--features={name}")),
            )
            .args((!build.options.default_features).then_some("--no-default-features"))
            .args(toolchain.passes("--locked").then_some("--locked"))
            .args(offline.then_some("--offline"));
        let tree = process::read(&mut command)?;
        let lock = files::read_source(root, "Cargo.lock".into(), LOCK_LIMIT)?;
        let lock: Lock = toml::from_str(&lock.text).context(|| "cannot read Cargo.lock")?;
        Self::parse(&tree, &lock, root)
    }

    fn parse(tree: &str, lock: &Lock, root: &Utf8Path) -> Result<Self> {
        let mut crates: BTreeMap<String, Crate> = BTreeMap::new();
        let mut above: Vec<&str> = Vec::new();
        for line in tree.lines().filter(|line| !line.trim().is_empty()) {
            let wrong = || {
                Error::new(format!(
                    "cannot understand this line of `cargo tree`: {line}"
                ))
            };
            let mut fields = line.split('\t');
            let [depth, id, license, repository] =
                [(); 4].map(|()| fields.next().unwrap_or_default());
            above.truncate(depth.parse().map_err(|_| wrong())?);
            if let Some(user) = above.last().and_then(|id| crates.get_mut(*id)) {
                user.needs.insert(id.to_owned());
            }
            above.push(id);
            if !crates.contains_key(id) {
                let (name, rest) = id.split_once(" v").ok_or_else(wrong)?;
                let (version, place) = rest.split_once(" (").unwrap_or((rest, ")"));
                let candidates = lock
                    .package
                    .iter()
                    .filter(|locked| locked.name == name && locked.version == version);
                let (source, checksum) =
                    source(place.strip_suffix(')').ok_or_else(wrong)?, candidates, root);
                let [name, version, license, repository] =
                    [name, version, license, repository].map(|text| text.trim().to_owned());
                crates.insert(
                    id.to_owned(),
                    Crate {
                        name,
                        version,
                        license,
                        repository,
                        source,
                        checksum,
                        needs: BTreeSet::new(),
                    },
                );
            }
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

/// `place` is what `cargo tree` shows in brackets: nothing, a folder, a git address or a registry.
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
