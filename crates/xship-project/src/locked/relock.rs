//! Works out the lock that the config calls for, and keeps as much of the old one as it can.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use xship_base::digest::is_sha256;
use xship_base::download::Downloader;
use xship_base::error::{Context, Error, Problems, Result};
use xship_package::apt::{self, Candidate, Index, Origin, Preferences, Solution};
use xship_package::model::{Arch, Glibc, Op, Relation};

use super::indexes::Suites;
use super::sources::Sources;
use super::wanted::{Asked, Uses, Wanted, differences, spelled};
use crate::config::distro_lock::{DistroLock, LockedDistro, LockedPackage, Selection};
use crate::project::Project;

/// Every sysroot has it, so that programs can run there, and images can get it from there.
const LIBC: &str = "libc6";

/// What `--update` moves to the newest version.
pub enum Update {
    Nothing,
    /// Packages and distros.
    These(BTreeSet<String>),
    Everything,
}

impl Update {
    fn covers(&self, name: &str) -> bool {
        match self {
            Self::Nothing => false,
            Self::These(names) => names.contains(name),
            Self::Everything => true,
        }
    }
}

/// The new lock. Each of its packages has been fetched and checked.
pub fn relock(
    project: &Project,
    wanted: &Wanted,
    old: &DistroLock,
    update: &Update,
    downloader: &Downloader,
) -> Result<DistroLock> {
    let mut lock = DistroLock::default();
    let mut requests = BTreeMap::new();
    for (name, arches) in &wanted.0 {
        let sources = Sources::of(project, name)?;
        let relocking = Relocking {
            project,
            sources: &sources,
            old: old.distro.get(name).filter(|_| !update.covers(name)),
            update,
            downloader,
        };
        let distro = relocking.distro(arches)?;
        for (&arch, selection) in &distro.arch {
            for (name, package) in &selection.packages {
                let request = || sources.request(name, arch, package);
                requests
                    .entry(package.sha256.clone())
                    .or_insert_with(request);
            }
        }
        lock.distro.insert(name.clone(), distro);
    }
    downloader.get_all(&requests.into_values().collect::<Vec<_>>())?;
    Ok(lock)
}

struct Relocking<'a> {
    project: &'a Project,
    sources: &'a Sources<'a>,
    old: Option<&'a LockedDistro>,
    update: &'a Update,
    downloader: &'a Downloader<'a>,
}

impl Relocking<'_> {
    fn distro(&self, arches: &BTreeMap<Arch, Uses>) -> Result<LockedDistro> {
        let sources = self.sources.locked();
        let same = self.old.filter(|old| old.sources == sources);
        let (mut selections, mut stale) = (BTreeMap::new(), Vec::new());
        for (&arch, uses) in arches {
            let fitting = same.and_then(|old| old.arch.get(&arch)).filter(|old| {
                differences(uses, old).is_empty()
                    && !old.packages.keys().any(|name| self.update.covers(name))
            });
            match fitting {
                Some(old) => drop(selections.insert(arch, old.clone())),
                None => stale.push((arch, uses)),
            }
        }
        let mut system = same.map(|old| old.system.clone());
        if !stale.is_empty() {
            let suites = Suites::fetch(self.project, self.sources, self.downloader)?;
            let select = |&(arch, uses): &(Arch, &Uses)| {
                Ok((arch, self.select(suites.index(arch)?, arch, uses)?))
            };
            let mut problems = Problems::default();
            // Each index takes tens of megabytes, so only a few are held at once.
            for some in stale.chunks(4) {
                let results: Vec<Result<_>> = some.par_iter().map(select).collect();
                selections.extend(results.into_iter().filter_map(|it| problems.record(it)));
            }
            problems.finish()?;
            let libc = selections.values().find_map(|it| it.packages.get(LIBC));
            system.get_or_insert_with(|| suites.system(libc.map(|it| it.source)));
        }
        Ok(LockedDistro {
            system: system.unwrap_or_default(),
            sources,
            arch: selections,
        })
    }

    fn select(&self, mut index: Index, arch: Arch, uses: &Uses) -> Result<Selection> {
        let old = self.old.and_then(|old| old.arch.get(&arch));
        let mut preferences = Preferences::default();
        for (name, package) in old.iter().flat_map(|old| &old.packages) {
            if self.update.covers(name) {
                let newest = index.newest(name).map(|it| it.version.to_owned());
                preferences
                    .newest
                    .extend(newest.map(|it| (name.clone(), it)));
            } else if self.restore(&mut index, arch, name, package)? {
                let version = package.version.clone();
                preferences.versions.insert(name.clone(), version);
            }
        }
        let mut problems = Problems::default();
        for asked in uses.values().flatten() {
            let checked = index.check_request(&asked.relation);
            problems.record(checked.map_err(|error| {
                let error = error.reword(|why| format!("{why} for {arch}"));
                error.at(asked.location.clone())
            }));
        }
        problems.finish()?;
        let solutions = solve(&index, arch, uses, old, preferences)?;

        let mut selection = Selection {
            asked: spelled(uses),
            ..Selection::default()
        };
        for (usage, solution) in &solutions {
            for (name, (candidate, needs)) in solution {
                let package = selection.packages.entry(name.to_string());
                let package = package.or_insert(locked(candidate)?);
                package.uses.insert(usage.to_string());
                package
                    .needs
                    .extend(with_versions(candidate, needs, solution)?);
                let asked = uses[*usage].iter().flat_map(|it| &it.relation.0);
                let provided = asked.map(|it| it.name.clone()).filter(|wanted| {
                    !solution.contains_key(wanted.as_str())
                        && index.providers(wanted).any(|it| it.name == *name)
                });
                package.provides.extend(provided);
            }
        }
        if let Some(solution) = solutions.get(Selection::BUILD) {
            let asked = uses[Selection::BUILD].iter();
            let roots = asked.filter_map(|asked| selection.meeting(&asked.relation));
            selection.glibc = glibc_floor(solution, roots.collect())?.map(|it| it.to_string());
        }
        Ok(selection)
    }

    /// Makes sure that the index offers a locked version, and returns whether it does.
    ///
    /// A mirror drops a version once there is a newer one. Its own control file then says what it
    /// needs, if the cache or a snapshot service still has it.
    fn restore(
        &self,
        index: &mut Index,
        arch: Arch,
        name: &str,
        package: &LockedPackage,
    ) -> Result<bool> {
        let same: Vec<_> = index
            .named(name)
            .filter(|it| it.version == package.version)
            .map(|it| it.fields.get("SHA256"))
            .collect();
        if same
            .iter()
            .any(|it| it.eq_ignore_ascii_case(&package.sha256))
        {
            return Ok(true);
        }
        if !same.is_empty() {
            return Err(Error::new(format!(
                "the index gives {name} {} for {arch} another SHA-256 than the lock does",
                package.version
            ))
            .help(format!(
                "if the repository rebuilt it, accept that with `cargo xtask lock --update {name}`"
            )));
        }
        let was = self.old.map(|old| &old.sources[package.source]);
        let still_there = self.sources.0.iter().position(|source| {
            source.has(arch)
                && was.is_some_and(|was| {
                    was.suites.is_subset(&source.locked.suites)
                        && was.components.is_subset(&source.locked.components)
                })
        });
        let Some(source) = still_there else {
            return Ok(false);
        };
        let package = LockedPackage {
            source,
            ..package.clone()
        };
        let request = self.sources.request(name, arch, &package);
        let file = match self.downloader.get(&request) {
            Ok(file) => file,
            Err(miss) if miss.is_absent => return Ok(false),
            Err(miss) => return Err(miss.error),
        };
        let entry = format!(
            "Filename: {}\nSize: {}\nSHA256: {}\n{}",
            package.path,
            package.size,
            package.sha256,
            apt::control_files(&file.path)?["control"].trim_start()
        );
        let origin = Origin {
            source,
            is_last_resort: true,
        };
        let read = index.read(&mut entry.as_bytes(), arch.row().deb, origin);
        read.context(|| format!("cannot read {}", request.what))?;
        Ok(true)
    }
}

/// Each use is solved by itself, since two images may hold packages that conflict. All get the same
/// version of a package.
fn solve<'a>(
    index: &'a Index,
    arch: Arch,
    uses: &'a Uses,
    old: Option<&Selection>,
    mut preferences: Preferences,
) -> Result<BTreeMap<&'a str, Solution<'a>>> {
    // An update that cannot be had, as when the config holds a package back, is not insisted on.
    let mut insists = !preferences.newest.is_empty();
    'again: loop {
        let mut solutions: BTreeMap<&str, Solution> = BTreeMap::new();
        for (usage, asked) in uses {
            let mut requests: Vec<Relation> = asked.iter().map(|it| it.relation.clone()).collect();
            requests.sort();
            if usage == Selection::BUILD && index.newest(LIBC).is_some() {
                requests.push(Relation::named(LIBC));
            }
            let earlier = old.iter().flat_map(|old| old.used_for(usage));
            preferences.earlier = earlier.map(|(name, _)| name.clone()).collect();
            let solution = match apt::resolve(index, &requests, &preferences) {
                Ok(solution) => solution,
                Err(_) if insists => {
                    (insists, preferences.newest) = (false, BTreeMap::new());
                    continue 'again;
                }
                Err(error) => return Err(unsolvable(error, usage, arch, asked)),
            };
            for (name, (ours, _)) in &solution {
                let mut theirs = solutions.values().filter_map(|other| other.get(name));
                if let Some((theirs, _)) = theirs.find(|it| it.0.version != ours.version) {
                    // Whichever use left the usual version had to.
                    let usual = preferences.versions.get(*name).map(String::as_str);
                    let usual = usual.or(index.newest(name).map(|it| it.version));
                    let forced = if usual == Some(ours.version) {
                        theirs
                    } else {
                        ours
                    };
                    let version = forced.version.to_owned();
                    preferences.fixed.insert(name.to_string(), version);
                    continue 'again;
                }
            }
            solutions.insert(usage, solution);
        }
        return Ok(solutions);
    }
}

/// The packages that meet a candidate's dependencies, with the versions that those ask for.
fn with_versions(
    candidate: &Candidate,
    needs: &BTreeSet<&str>,
    solution: &Solution,
) -> Result<Vec<String>> {
    let depends = candidate.fields.depends()?;
    let mut all = Vec::new();
    for &name in needs {
        let constraints = depends.iter().flat_map(|it| &it.0);
        let bounds = constraints.filter(|it| {
            it.name == name && it.version.is_some() && apt::satisfies(solution[name].0.version, it)
        });
        let before = all.len();
        all.extend(bounds.map(|it| apt::spell(&Relation(vec![it.clone()]))));
        if all.len() == before {
            all.push(name.to_owned());
        }
    }
    Ok(all)
}

fn unsolvable(error: Error, usage: &str, arch: Arch, asked: &[Asked]) -> Error {
    let error = error.reword(|why| format!("cannot lock `{usage}` for {arch}: {why}"));
    let place = asked.first().map(|it| it.location.clone());
    place.into_iter().fold(error, Error::at)
}

fn locked(candidate: &Candidate) -> Result<LockedPackage> {
    let field = |name| candidate.fields.get(name);
    let (path, sha256) = (field("Filename"), field("SHA256"));
    let is_name = apt::parse_request(candidate.name).is_ok();
    match field("Size").parse() {
        Ok(size) if is_name && apt::is_inner_path(path) && is_sha256(sha256) => Ok(LockedPackage {
            version: candidate.version.to_owned(),
            uses: BTreeSet::new(),
            needs: BTreeSet::new(),
            provides: BTreeSet::new(),
            source: candidate.origin.source,
            path: path.trim_start_matches("./").to_owned(),
            size,
            sha256: sha256.to_ascii_lowercase(),
        }),
        _ => Err(Error::new(format!(
            "the index gives {} no SHA256, no Size, or a Filename outside the repository",
            candidate.name.escape_debug()
        ))
        .help("tell the repository's maintainers")),
    }
}

/// The newest glibc that the libraries ask for, but no less than the default if the distro has it.
///
/// glibc's own packages, and what only they need, have no say: zig brings its own.
fn glibc_floor<'a>(solution: &Solution<'a>, mut queue: Vec<&'a str>) -> Result<Option<Glibc>> {
    let glibc = |version: &str| {
        let upstream = version.rsplit(':').next()?.split(['-', '~', '+']).next()?;
        upstream.parse::<Glibc>().ok()
    };
    let own = solution.get(LIBC).and_then(|(it, _)| glibc(it.version));
    let mut floor = own.map(|own| own.min(Glibc::DEFAULT));
    let mut seen = BTreeSet::new();
    while let Some(name) = queue.pop() {
        let Some((candidate, needs)) = solution.get(name).filter(|_| seen.insert(name)) else {
            continue;
        };
        if name == LIBC || candidate.fields.source().0 == "glibc" {
            continue;
        }
        // Some -dev packages bring tools along, which never run.
        if matches!(candidate.fields.get("Multi-Arch"), "foreign" | "allowed") {
            continue;
        }
        queue.extend(needs);
        for constraint in candidate.fields.depends()?.iter().flat_map(|it| &it.0) {
            if let (LIBC, Some((Op::AtLeast | Op::Greater, version))) =
                (constraint.name.as_str(), &constraint.version)
            {
                floor = floor.or(Some(Glibc::DEFAULT)).max(glibc(version));
            }
        }
    }
    Ok(floor)
}
