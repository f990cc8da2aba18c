//! The pins and the locked dependencies that differ between the ends of a range.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xship_base::error::{Error, Result};
use xship_project::config::pins::Pins;
use xship_project::workspace::lock::{Lock, Locked};

use super::Range;
use super::range::End;
use super::scope::Scope;
use crate::repo::Repo;

#[derive(Serialize)]
pub struct Upgrade {
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

type Versions = BTreeMap<String, BTreeSet<String>>;

pub fn pins(repo: &Repo, range: &Range) -> Result<Vec<Upgrade>> {
    /// Other keys are left unread: an old commit's need not be today's.
    #[derive(Deserialize)]
    struct Pin {
        version: String,
    }
    compare(repo, range, Pins::PATH, |pins: BTreeMap<String, Pin>| {
        let versions = pins
            .into_iter()
            .map(|(name, pin)| (name, [pin.version].into()));
        versions.collect()
    })
}

pub fn dependencies(repo: &Repo, range: &Range, scope: Option<&Scope>) -> Result<Vec<Upgrade>> {
    compare(repo, range, "Cargo.lock", |lock: Lock| {
        let used = match scope {
            Some(scope) => reached(&lock, scope),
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

/// The outside crates that some workspace crates lead to.
pub fn reached<'a>(lock: &'a Lock, scope: &Scope) -> Vec<&'a Locked> {
    let is_own = |locked: &Locked| locked.source.is_none() && scope.crates.contains(&locked.name);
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
                .filter(|&name| !(is_own(locked) && scope.dev_only.contains(name)));
            if let Some(named) = name.and_then(|name| unvisited.get_mut(name)) {
                let version = words.next();
                found.extend(named.extract_if(.., |one| version.is_none_or(|v| v == one.version)));
            }
        }
        done += 1;
    }
    found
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
        // The past cannot be mended, so it must not stop the notes.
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
