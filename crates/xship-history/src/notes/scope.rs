//! The crates and paths that some packages are built from, for `notes -p`.

use std::collections::{BTreeSet, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::DependencyKind;
use toml::Value;
use xship_base::error::Result;
use xship_project::plan;
use xship_project::project::Project;
use xship_project::workspace::crate_dir;
use xship_project::workspace::lock::{Lock, Locked};

use crate::repo::Repo;

/// A change to one of these changes how every crate is built.
const BUILD_SETTINGS: [&str; 3] = [
    "rust-toolchain",
    "rust-toolchain.toml",
    ".cargo/config.toml",
];

/// A file that all packages share.
#[derive(Clone, Copy)]
pub enum Shared {
    Manifest,
    Lock,
    Config,
}

#[derive(Default)]
pub struct Scope {
    pub packages: Vec<String>,
    /// The packages' crates, and the workspace crates that those are built from.
    pub crates: BTreeSet<String>,
    /// The crates that those depend on directly, by the keys that their manifests use.
    pub dependency_keys: BTreeSet<String>,
    /// The crates that only their tests depend on.
    pub dev_only: BTreeSet<String>,
    /// Whether each path counts. The nearest decides, since one crate may lie inside another.
    pub paths: HashMap<Utf8PathBuf, bool>,
    pub shared: HashMap<Utf8PathBuf, Shared>,
}

impl Scope {
    pub fn of(repo: &Repo, packages: &[String]) -> Result<Option<Self>> {
        if packages.is_empty() {
            return Ok(None);
        }
        let project = Project::load(repo.session)?;
        let (root, members) = (project.root(), &project.workspace.crates);
        let config: toml::Table = project.config.source.text.parse().unwrap_or_default();
        let manifest = std::fs::read_to_string(root.join("Cargo.toml")).unwrap_or_default();
        let manifest: toml::Table = manifest.parse().unwrap_or_default();
        let mut scope = Self {
            packages: packages.to_vec(),
            ..Self::default()
        };
        let mut sources: Vec<_> = BUILD_SETTINGS.iter().map(|path| root.join(path)).collect();
        let mut pending = Vec::new();
        for package in packages {
            // A library is no package, but has a history too.
            match (
                plan::crates_of(&project, package),
                project.workspace.find_crate(package),
            ) {
                (Err(_), Some(krate)) => pending.push(krate),
                (crates, _) => pending.extend(crates?),
            }
            sources.extend(["debs", "rpms"].map(|format| root.join(format).join(package)));
            if let Some(table) = config.get("package").and_then(|all| all.get(package)) {
                sources.extend(named_paths(root, table).iter().map(|path| root.join(path)));
            }
        }
        let patched = |name: &str| {
            let mut sources = manifest.get("patch")?.as_table()?.values();
            let path = sources.find_map(|source| source.get(name)?.get("path")?.as_str())?;
            root.join(path).canonicalize_utf8().ok()
        };
        let mut used = BTreeSet::new();
        while let Some(krate) = pending.pop() {
            if !scope.crates.insert(krate.name.to_string()) {
                continue;
            }
            for dependency in &krate.dependencies {
                let name = &dependency.name;
                if dependency.kind == DependencyKind::Development {
                    scope.dev_only.insert(name.clone());
                    continue;
                }
                used.insert(name.clone());
                scope
                    .dependency_keys
                    .insert(dependency.rename.as_ref().unwrap_or(name).clone());
                if let Some(path) = dependency.path.clone().or_else(|| patched(name)) {
                    pending.extend(members.iter().find(|member| crate_dir(member) == path));
                    sources.push(path);
                }
            }
        }
        scope.dev_only = &scope.dev_only - &used;
        let from_top = |path: &Utf8Path| {
            path.strip_prefix(&repo.checkout.top)
                .ok()
                .map(Utf8Path::to_owned)
        };
        for krate in members {
            let counts = scope.crates.contains(krate.name.as_str());
            scope
                .paths
                .extend(from_top(crate_dir(krate)).map(|folder| (folder, counts)));
        }
        scope.paths.extend(
            sources
                .iter()
                .filter_map(|path| Some((from_top(path)?, true))),
        );
        for (name, kind) in [
            ("Cargo.toml", Shared::Manifest),
            ("Cargo.lock", Shared::Lock),
            (&project.config.source.name, Shared::Config),
        ] {
            scope
                .shared
                .extend(from_top(&root.join(name)).map(|path| (path, kind)));
        }
        Ok(Some(scope))
    }

    /// The crates of the scope in a lock file, and all that they depend on.
    pub fn locked_crates<'a>(&self, lock: &'a Lock) -> Vec<&'a Locked> {
        let is_own =
            |locked: &Locked| locked.source.is_none() && self.crates.contains(&locked.name);
        let mut unvisited = HashMap::<&str, Vec<&Locked>>::new();
        let mut found = Vec::new();
        for locked in &lock.package {
            if is_own(locked) {
                found.push(locked);
            } else {
                unvisited.entry(&locked.name).or_default().push(locked);
            }
        }
        let mut done = 0;
        while let Some(&locked) = found.get(done) {
            for dependency in &locked.dependencies {
                // `name`, with its version where the lock holds several.
                let mut words = dependency.split(' ');
                let name = words
                    .next()
                    .filter(|&name| !(is_own(locked) && self.dev_only.contains(name)));
                if let Some(named) = name.and_then(|name| unvisited.get_mut(name)) {
                    let version = words.next();
                    found.extend(
                        named.extract_if(.., |one| version.is_none_or(|v| v == one.version)),
                    );
                }
            }
            done += 1;
        }
        found
    }
}

/// The files and folders that a package's table names, such as a unit or a tree that it ships.
fn named_paths<'a>(root: &Utf8Path, value: &'a Value) -> Vec<&'a str> {
    match value {
        Value::String(text) => {
            // Of a glob or a template, the folder that it starts in.
            let path = match text.split_once(['*', '?', '[', '{']) {
                Some((start, _)) => start.rsplit_once('/').map_or("", |(folder, _)| folder),
                None => text,
            };
            let path = path.trim_start_matches("./");
            let is_source = !matches!(path, "" | ".") && !path.starts_with('/');
            (is_source && root.join(path).exists())
                .then_some(path)
                .into_iter()
                .collect()
        }
        Value::Array(items) => items
            .iter()
            .flat_map(|item| named_paths(root, item))
            .collect(),
        Value::Table(table) => {
            let keys = [
                "files", "src", "services", "unit", "drop-in", "hooks", "scripts", "deb", "rpm",
            ];
            let is_hook = |key: &str| key.starts_with("pre") || key.starts_with("post");
            let values = table
                .iter()
                .filter(|(key, _)| keys.contains(&key.as_str()) || is_hook(key));
            values
                .flat_map(|(_, value)| named_paths(root, value))
                .collect()
        }
        _ => Vec::new(),
    }
}
