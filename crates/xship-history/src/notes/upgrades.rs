//! The pins and the locked dependencies that differ between the ends of a range.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xship_base::error::{Error, Result};
use xship_project::config::distro_lock::DistroLock;
use xship_project::config::pins::Pins;
use xship_project::project::CONFIG_PATH;
use xship_project::workspace::lock::Lock;

use super::range::{End, Range};
use super::scope::Scope;
use crate::repo::Repo;

#[derive(Serialize)]
pub struct Upgrade {
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

type Versions = BTreeMap<String, BTreeSet<String>>;

/// The pins, and then the distros' packages.
pub fn pins(repo: &Repo, range: &Range) -> Result<Vec<Upgrade>> {
    let mut all = pinned_versions(repo, range)?;
    all.extend(compare(
        repo,
        range,
        DistroLock::path_for(&repo.config.source.name, CONFIG_PATH).as_str(),
        |lock: DistroLock| {
            let mut versions = Versions::new();
            for ((distro, name, _), version) in lock.versions() {
                // A rebuild for one architecture has the same source.
                let rebuilt = version
                    .rsplit_once("+b")
                    .filter(|it| it.1.parse::<u32>().is_ok());
                let known = versions.entry(format!("{name} ({distro})")).or_default();
                known.insert(rebuilt.map_or(version, |it| it.0).to_owned());
            }
            versions
        },
    )?);
    Ok(all)
}

fn pinned_versions(repo: &Repo, range: &Range) -> Result<Vec<Upgrade>> {
    // Other keys are left unread: an old commit's need not be today's.
    compare(repo, range, Pins::PATH, |pins: toml::Table| {
        let version = |(name, pin): (String, toml::Value)| {
            Some((name, [pin.get("version")?.as_str()?.to_owned()].into()))
        };
        pins.into_iter().filter_map(version).collect()
    })
}

pub fn dependencies(repo: &Repo, range: &Range, scope: Option<&Scope>) -> Result<Vec<Upgrade>> {
    compare(repo, range, "Cargo.lock", |lock: Lock| {
        let used = match scope {
            Some(scope) => scope.locked_crates(&lock),
            None => lock.package.iter().collect(),
        };
        let mut versions = Versions::new();
        for locked in used {
            let version = match locked
                .source
                .as_deref()
                .map(|source| source.split_once('#'))
            {
                None => continue,
                Some(None) => locked.version.clone(),
                Some(Some((_, commit))) => format!("{} ({commit:.7})", locked.version),
            };
            versions
                .entry(locked.name.clone())
                .or_default()
                .insert(version);
        }
        versions
    })
}

fn compare<T: DeserializeOwned + Default>(
    repo: &Repo,
    range: &Range,
    path: &str,
    versions: impl Fn(T) -> Versions,
) -> Result<Vec<Upgrade>> {
    let Some(from) = &range.from else {
        return Ok(Vec::new());
    };
    let read = |end: &End| -> Result<Option<Versions>> {
        let Some(text) = repo.checkout.file_at(&end.id, &repo.prefix.join(path))? else {
            return Ok(Some(versions(T::default())));
        };
        // An old commit cannot be corrected, so a broken file there must not stop the notes.
        let parsed = toml::from_str(&text).inspect_err(|error| {
            let message = format!("cannot read {path} at {}: {}", end.name, error.message());
            let warning = Error::new(message).help("its changes are left out of the notes");
            repo.session.reporter.warn(warning);
        });
        Ok(parsed.ok().map(&versions))
    };
    let (Some(old), Some(new)) = (read(from)?, read(&range.to)?) else {
        return Ok(Vec::new());
    };
    let none = BTreeSet::new();
    let mut upgrades = Vec::new();
    for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (
            old.get(name).unwrap_or(&none),
            new.get(name).unwrap_or(&none),
        );
        let (mut left, mut came) = (old.difference(new), new.difference(old));
        while let (from, to) = (left.next().cloned(), came.next().cloned())
            && (from.is_some() || to.is_some())
        {
            let name = name.clone();
            upgrades.push(Upgrade { name, from, to });
        }
    }
    Ok(upgrades)
}
