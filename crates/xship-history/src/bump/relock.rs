//! Moves crates to a new version in a lock file. Cargo could, but only with the registry at hand.

use std::collections::{HashMap, HashSet};

use camino::Utf8Path;
use semver::Version;
use toml::Spanned;
use xship_base::error::{Context, Result};
use xship_base::files::{self, TEXT_LIMIT};
use xship_project::workspace::lock::Lock;

use super::rewrite::Replacements;
use crate::transaction::Edit;

pub fn relock(
    path: &Utf8Path,
    names: &HashSet<String>,
    old: &Version,
    new: &Version,
) -> Result<Option<Edit>> {
    let text = files::read_exact_text("/".into(), path, TEXT_LIMIT)?;
    let lock = Lock::<Spanned<String>>::parse(&text).context(|| format!("cannot read {path}"))?;
    let mut packages = lock.package;
    packages.extend(lock.patch.into_iter().flat_map(|patch| patch.unused));
    let (mut replacements, mut moved) = (Replacements::default(), HashMap::new());
    for package in packages
        .iter()
        .filter(|it| it.source.is_none() && names.contains(&it.name))
    {
        if *package.version.get_ref() == old.to_string() {
            replacements.set(&package.version, new);
            moved.insert(format!("{} {old}", package.name), &package.name);
        }
    }
    // Where two crates share a name, a dependency spells out the version.
    for dependency in packages.iter().flat_map(|package| &package.dependencies) {
        if let Some(name) = moved.get(dependency.get_ref()) {
            replacements.set(dependency, format!("{name} {new}"));
        }
    }
    Ok(replacements.apply(path, &text))
}
