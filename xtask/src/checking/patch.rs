//! Refuses a patch release that would break the clients of a channel.
//!
//! A catalogue keeps the few facts of each package that decide this, so that the older packages
//! need not be on disk.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use semver::Version;
use xship_base::error::{Error, Problems, Result};
use xship_base::stamp::Stamp;
use xship_package::formats::Manager;
use xship_package::index::Listing;
use xship_package::model::{Format, RelationKind};
use xship_package::read::{Contents, Found};
use xship_project::plan::{self, Request};
use xship_project::project::Project;

use super::change::EVERY_ARCH;
use super::package_file::{PackageFile, semver_of};
use super::survey::Surveyed;
use super::{accept, compare, files};
use crate::repository::address::Channel;
use crate::repository::index::ChannelIndex;

/// A package of the release that a channel is to have.
pub struct Arrival<'a> {
    pub manager: Manager,
    pub channel: &'a Channel,
    /// It is given its `interface`, if it lacks one and the file is at hand.
    pub listing: &'a mut Listing,
    pub file: Utf8PathBuf,
    /// Whether the channel lacks it.
    pub is_new: bool,
}

/// `indexes` are those of the repository at `top`, before the change.
pub fn check(
    project: &Project,
    top: &Utf8Path,
    indexes: &[ChannelIndex],
    release: Option<&Version>,
    mut arrivals: Vec<Arrival>,
) -> Result<()> {
    arrivals.par_iter_mut().try_for_each(|arrival| {
        if arrival.is_new && arrival.listing.interface.is_none() && arrival.file.exists() {
            let contents = Contents::of_package(arrival.manager, &arrival.file)?;
            arrival.listing.interface = Some(Box::new(interface(contents)));
        }
        Result::<()>::Ok(())
    })?;
    let (mut changes, mut problems) = (Vec::new(), Problems::default());
    let mut channels = BTreeSet::new();
    for index in indexes {
        let own = arrivals
            .iter()
            .filter(|it| index.is(it.manager, it.channel));
        let own: Vec<_> = own.collect();
        let patched = patched(project, index, &own);
        if patched.is_empty() {
            continue;
        }
        let base = top.join(index.base());
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for listing in &patched {
            let file = base.join(&listing.file.path);
            old.extend(problems.record(open(index.manager, listing, file)));
        }
        for arrival in own {
            let opened = open(index.manager, arrival.listing, arrival.file.clone());
            // One that the channel has already matters only as a new home for others' files.
            if arrival.is_new || opened.is_ok() {
                new.extend(problems.record(opened));
            }
        }
        let mut found = compare::compare(&old, &new);
        // A package that takes a larger step, or none, has nothing in `old` to be compared with.
        let is_in = |name: &str, listing: &Listing| listing.name == name;
        found.retain(|change| {
            change.difference.breaking
                && (patched.iter().any(|it| is_in(&change.package, it))
                    || !index
                        .catalogue
                        .packages
                        .iter()
                        .any(|it| is_in(&change.package, it)))
        });
        channels.extend((!found.is_empty()).then(|| index.channel.as_str()));
        changes.extend(found);
    }
    problems.finish()?;
    let versions = |name: &str| {
        let own = arrivals.iter().filter(|it| it.listing.name == name);
        let own = own.filter_map(|it| semver_of(it.manager.format(), &it.listing.version));
        release.cloned().into_iter().chain(own).collect()
    };
    let Some(refusal) = accept::settle(Some(project), &mut changes, versions)? else {
        return Ok(());
    };
    let channel = channels.first().copied().unwrap_or_default();
    Err(Error::new(format!(
        "this patch release would break the clients of the channel {channel}"
    ))
    .help(format!(
        "`xship diff {top}:{channel}` shows how; a new minor version may make such changes"
    ))
    .and(refusal))
}

/// The channel's packages that the arrivals follow by a patch, and those released with them that
/// the config has dropped.
fn patched<'a>(
    project: &Project,
    index: &'a ChannelIndex,
    arrivals: &[&Arrival],
) -> Vec<&'a Listing> {
    let (manager, held) = (index.manager, &index.catalogue.packages);
    let semver = |it: &Listing| semver_of(manager.format(), &it.version);
    let order = |a: &&Listing, b: &&Listing| manager.compare_versions(&a.version, &b.version);
    let arch = |it: &Listing| PackageFile::listed(manager, "".into(), it).arch;
    let is_same = |a: &Listing, b: &Listing| {
        a.name == b.name && (a.arch == b.arch || arch(a) == EVERY_ARCH || arch(b) == EVERY_ARCH)
    };
    let mut patched = BTreeMap::new();
    for new in arrivals
        .iter()
        .filter(|it| it.is_new)
        .map(|it| &*it.listing)
    {
        let earlier = held
            .iter()
            .filter(|old| is_same(old, new) && order(old, &new).is_lt());
        let released = earlier.filter(|old| semver(old).is_some_and(|it| is_release(&it)));
        if let Some(old) = released.max_by(order)
            && semver(old)
                .zip(semver(new))
                .is_some_and(|(old, new)| is_patch(&old, &new))
        {
            patched.insert((&old.name, &old.arch), old);
        }
    }
    let versions: BTreeSet<_> = patched.values().filter_map(|it| semver(it)).collect();
    let left_out = held.iter().filter(|old| {
        semver(old).is_some_and(|it| versions.contains(&it))
            && !arrivals.iter().any(|new| is_same(old, new.listing))
    });
    let mut left_out: Vec<_> = left_out.collect();
    left_out.sort_by(order);
    // A release may be added in parts, so only what the config does not make is missing for good.
    if let Some(made) = (!left_out.is_empty())
        .then(|| configured(project))
        .flatten()
    {
        left_out
            .retain(|old| !made.contains(&(manager.format(), old.name.clone(), old.arch.clone())));
        patched.extend(
            left_out
                .into_iter()
                .map(|old| ((&old.name, &old.arch), old)),
        );
    }
    patched.into_values().collect()
}

/// The format, the name and the format's own architecture of all that a whole release has. `None`
/// if the config cannot be planned here.
pub fn configured(project: &Project) -> Option<BTreeSet<(Format, String, String)>> {
    let mut problems = Problems::default();
    let plan = plan::make(
        project,
        Stamp::default(),
        &Request::default(),
        &mut problems,
    );
    let ids = plan
        .parts()
        .flat_map(|spec| [spec.id.clone(), spec.id.for_debug()]);
    let made = ids.map(|id| (id.format, id.listed_name().to_owned(), id.format_arch()));
    problems.is_empty().then(|| made.collect())
}

fn is_snapshot(version: &Version) -> bool {
    let count = |word: &str| word.strip_prefix("git")?.parse::<u64>().ok();
    version.build.split('.').any(|word| count(word).is_some())
}

fn is_release(version: &Version) -> bool {
    version.pre.is_empty() && !is_snapshot(version)
}

/// As in Cargo, no 0.0.x promises anything to another.
fn is_patch(old: &Version, new: &Version) -> bool {
    let series = |it: &Version| (it.major, it.minor);
    series(old) == series(new) && series(new) != (0, 0) && !is_snapshot(new)
}

fn open(manager: Manager, listing: &Listing, path: Utf8PathBuf) -> Result<Surveyed> {
    let package = PackageFile {
        path,
        ..PackageFile::listed(manager, "".into(), listing)
    };
    let contents = match &listing.interface {
        Some(contents) => Contents::clone(contents),
        None if package.verify().is_ok() => {
            interface(Contents::of_package(manager, &package.path)?)
        }
        None => {
            return Err(Error::new(format!(
                "{} is missing or damaged, and a patch release must be compared with it",
                package.path
            ))
            .help("fetch that file from the server; an older xship added it without a summary"));
        }
    };
    Ok(Surveyed::new(&package, contents))
}

/// The part of a package that tells whether a change is breaking.
fn interface(mut contents: Contents) -> Contents {
    let mut files = std::mem::take(&mut contents.files);
    files.retain(|Found { member, .. }| {
        files::is_relied_on(&contents, member)
            || files::lent_rights(member) != 0
            || member.caps.is_some()
    });
    for file in &mut files {
        (file.sha256, file.member.size) = (None, 0);
    }
    let description = &mut contents.description;
    description.scripts.clear();
    description.fields.retain(|name, _| name == "Section");
    description.relations.retain(|kind, _| {
        use RelationKind::*;
        matches!(kind, PreDepends | Depends | Replaces | Provides)
    });
    contents.units.clear();
    contents.programs.crates.clear();
    contents.programs.libraries.clear();
    Contents { files, ..contents }
}
