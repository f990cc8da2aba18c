//! Narrows the notes to the changes that touch some packages.

use std::collections::{BTreeSet, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::DependencyKind;
use rayon::prelude::*;
use xship_base::error::Result;
use xship_project::plan;
use xship_project::project::Project;
use xship_project::workspace::crate_dir;

use super::shared::{self, Shared};
use crate::entries::Entry;
use crate::repo::Repo;

/// A change to one of these changes how every crate is built.
const BUILD_SETTINGS: [&str; 3] = [
    "rust-toolchain",
    "rust-toolchain.toml",
    ".cargo/config.toml",
];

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
    paths: HashMap<Utf8PathBuf, bool>,
    shared: HashMap<Utf8PathBuf, Shared>,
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
                sources.extend(
                    shared::named_paths(root, table)
                        .iter()
                        .map(|path| root.join(path)),
                );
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

    pub fn narrow(&self, repo: &Repo, entries: &mut Vec<Entry>) -> Result<()> {
        let git = &repo.checkout;
        let touched = repo.touched(&entries.iter().map(|entry| &entry.diff).collect())?;
        let is_own = |file: &Utf8PathBuf| {
            file.ancestors().find_map(|path| self.paths.get(path)) == Some(&true)
        };
        let counts = touched.par_iter().map(|(commit, files)| {
            if files.iter().any(is_own) {
                return Ok((commit, true));
            }
            for (file, kind) in files
                .iter()
                .filter_map(|file| self.shared.get_key_value(file))
            {
                let texts = [
                    git.file_at(&format!("{commit}^"), file)?,
                    git.file_at(commit, file)?,
                ];
                if kind.differs(self, texts) {
                    return Ok((commit, true));
                }
            }
            Ok((commit, false))
        });
        let counts: HashMap<_, _> = counts.collect::<Result<_>>()?;
        entries.retain(|entry| counts.get(&entry.diff) == Some(&true));
        Ok(())
    }
}
