//! Moves crates to a new version in a lock file. Cargo could, but only with the registry at hand.

use std::collections::HashSet;

use camino::Utf8Path;
use semver::Version;
use xship_base::error::Result;

use super::rewrite::{items, rewrite, string};
use crate::transaction::Edit;

pub fn relock(
    path: &Utf8Path,
    names: &HashSet<String>,
    old: &Version,
    new: &Version,
) -> Result<Option<Edit>> {
    let old = old.to_string();
    let moves = |name: &str, version: &str| version == old && names.contains(name);
    rewrite(path, |lock, replacements| {
        let mut packages = items(lock, &["package"]);
        packages.extend(items(lock, &["patch", "unused"]));
        let mut moved = HashSet::new();
        for package in &packages {
            if let Some((_, name)) = string(package, &["name"])
                && let Some((node, version)) = string(package, &["version"])
                && string(package, &["source"]).is_none()
                && moves(name, version)
            {
                replacements.set(node, new);
                moved.insert(name);
            }
        }
        // Where two crates share a name, a dependency spells out the version.
        for dependency in packages
            .iter()
            .flat_map(|package| items(package, &["dependencies"]))
        {
            if let Some((node, text)) = string(dependency, &[])
                && let Some((name, version)) = text.split_once(' ')
                && moved.contains(name)
                && moves(name, version)
            {
                replacements.set(node, format!("{name} {new}"));
            }
        }
    })
}
