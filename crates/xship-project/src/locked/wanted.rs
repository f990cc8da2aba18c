//! What the config asks of each distro, and whether the lock still answers it.

use std::collections::{BTreeMap, BTreeSet};

use xship_base::error::{Error, Location, Problems, Result};
use xship_package::apt;
use xship_package::model::{Arch, Constraint, Relation};

use super::sources::Sources;
use crate::config::distro_lock::{RELOCK, Selection};
use crate::project::Project;

/// A package that the config names.
#[derive(Clone)]
pub struct Asked {
    pub relation: Relation,
    pub location: Location,
}

/// The packages for each use: `build`, or `image.NAME`.
pub type Uses = BTreeMap<String, Vec<Asked>>;

/// By distro and architecture.
#[derive(Default)]
pub struct Wanted(pub BTreeMap<String, BTreeMap<Arch, Uses>>);

/// As the lock records them.
pub(super) fn spelled(uses: &Uses) -> BTreeMap<String, BTreeSet<String>> {
    let spell = |all: &[Asked]| all.iter().map(|it| apt::spell(&it.relation)).collect();
    let all = uses.iter();
    all.map(|(usage, all)| (usage.clone(), spell(all)))
        .collect()
}

impl Wanted {
    pub fn add(&mut self, distro: &str, arch: Arch, usage: &str, asked: Vec<Asked>) {
        let uses = self.0.entry(distro.into()).or_default().entry(arch);
        let all = uses.or_default().entry(usage.into()).or_default();
        all.extend(asked);
    }

    /// Fails with each way in which the lock differs from the config. It needs no network.
    pub fn check(&self, project: &Project) -> Result<()> {
        let (lock, path) = (project.distro_lock()?, project.distro_lock_path());
        if !self.0.is_empty() && !project.root().join(&path).exists() {
            return Err(Error::new(format!("{path} is missing")).help(RELOCK));
        }
        let mut problems = Problems::default();
        let unfit =
            |why: String| Error::new(format!("{path} does not fit the config: {why}")).help(RELOCK);
        for name in lock.distro.keys().filter(|it| !self.0.contains_key(*it)) {
            problems.push(unfit(format!("nothing uses its distro {name}")));
        }
        for (name, arches) in &self.0 {
            let Some(locked) = lock.distro.get(name) else {
                problems.push(unfit(format!("it lacks the distro {name}")));
                continue;
            };
            if locked.sources != Sources::of(project, name)?.locked() {
                problems.push(unfit(format!("{name} has other suites or components")));
            }
            for arch in locked.arch.keys().filter(|it| !arches.contains_key(it)) {
                problems.push(unfit(format!("nothing uses {name} for {arch}")));
            }
            for (arch, uses) in arches {
                let Some(selection) = locked.arch.get(arch) else {
                    problems.push(unfit(format!("it lacks {name} for {arch}")));
                    continue;
                };
                for (why, location) in differences(uses, selection) {
                    let error = unfit(why);
                    problems.push(location.into_iter().fold(error, Error::at));
                }
            }
        }
        problems.finish()
    }
}

/// These leave the architecture out, so that what holds for all of them is said once.
pub(super) fn differences(uses: &Uses, selection: &Selection) -> Vec<(String, Option<Location>)> {
    let mut found = Vec::new();
    let (wanted, none) = (spelled(uses), BTreeSet::new());
    for (usage, all) in uses {
        let locked = selection.asked.get(usage).unwrap_or(&none);
        for asked in all {
            let name = apt::spell(&asked.relation);
            if !locked.contains(&name) {
                found.push((format!("it lacks {name}"), Some(asked.location.clone())));
            }
        }
    }
    for (usage, locked) in &selection.asked {
        for name in locked.difference(wanted.get(usage).unwrap_or(&none)) {
            found.push((format!("`{usage}` does not ask for {name}"), None));
        }
    }
    if found.is_empty() && wanted != selection.asked {
        found.push(("it was made for other builds or images".to_owned(), None));
    }
    // A merge or an edit can lose a line, or bring one that was locked beside other versions.
    for (name, package) in &selection.packages {
        for lost in &package.needs {
            let is_met = |need: &Constraint| {
                let found = selection.packages.get(&need.name);
                found.is_some_and(|it| apt::satisfies(&it.version, need))
            };
            if !apt::parse_request(lost).is_ok_and(|it| it.0.iter().any(is_met)) {
                found.push((format!("it lacks {lost}, which {name} needs"), None));
            }
        }
    }
    for asked in uses.values().flatten() {
        if selection.meeting(&asked.relation).is_none() {
            let why = format!("it lacks {}", apt::spell(&asked.relation));
            found.push((why, Some(asked.location.clone())));
        }
    }
    found
}
