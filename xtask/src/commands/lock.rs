//! Locks the distros' packages, and records the checksums of pinned downloads.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use xship_base::download::Downloader;
use xship_base::error::{Error, Problems, Result};
use xship_base::files::{self, TEXT_LIMIT};
use xship_base::stamp::Stamp;
use xship_package::model::Arch;
use xship_project::config::distro_lock::DistroLock;
use xship_project::config::pins::Pins;
use xship_project::generate::{self, Mode};
use xship_project::locked::downloads::{self, Download, DownloadId, Recording};
use xship_project::locked::{Update, Wanted, relock};
use xship_project::plan;
use xship_project::project::{Project, Session};

#[derive(Default, Serialize)]
pub struct Locked {
    /// The files that were written.
    pub files: Vec<String>,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Change {
    pub distro: String,
    pub name: String,
    pub arch: Arch,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// Fails if `run` would have to change anything. It needs no network.
pub fn check(project: &Project) -> Result<()> {
    let mut problems = Problems::default();
    problems.record(plan::check_lock(project));
    problems.record(download_ids(project).and_then(|ids| downloads::check(project, &ids)));
    problems.finish()
}

/// `update` is the names after `--update`, if it is given.
pub fn run(session: &Session, update: Option<Vec<String>>) -> Result<Locked> {
    let (project, _lock) = generate::open(session, Mode::Write)?;
    let (project, root) = (&project, project.root());
    let wanted = plan::wanted(project)?;
    downloads::check(project, &BTreeSet::new())?;
    let empty = DistroLock::default();
    let (old, update) = match update {
        None => (project.distro_lock()?, Update::Nothing),
        Some(names) if names.is_empty() => {
            (project.distro_lock().unwrap_or(&empty), Update::Everything)
        }
        Some(names) => (
            project.distro_lock()?,
            Update::These(known(project, &wanted, names)?),
        ),
    };
    let downloader = Downloader::new(session.offline, session.reporter)?;
    let new = relock(project, &wanted, old, &update, &downloader)?;

    let mut texts = Vec::new();
    let path = project.distro_lock_path();
    if new != *old || project.distro_lock().is_err() {
        texts.push((path, new.text()));
    }
    let ids = download_ids(project)?;
    if !ids.is_empty() {
        let is_named = |name: &str| matches!(&update, Update::These(it) if it.contains(name));
        let pins = project.pins.0.keys().map(|name| name.as_str());
        let recording = Recording {
            project,
            downloader: &downloader,
            ids: &ids,
            renewed: pins.filter(|name| is_named(name)).collect(),
            moved: None,
        };
        let text = files::read_exact_text(root, Pins::PATH.into(), TEXT_LIMIT)?;
        texts.push((Pins::PATH.into(), recording.apply(text)?));
    }
    downloader.commit()?;
    Ok(Locked {
        files: generate::write_all(project, texts)?,
        changes: changes(old, &new),
    })
}

/// The text of build/pins.toml, in which a pin has a new version, with the checksums of the
/// downloads that follow that pin.
pub fn record(
    session: &Session,
    project: &Project,
    name: &str,
    version: &str,
    text: String,
) -> Result<String> {
    let mut renewed = BTreeSet::new();
    for download in downloads::names(project) {
        // Any architecture will do, as the pin stands in the address of each.
        if Download::find(project, download, Some(Arch::Amd64))?.follows(name, version)? {
            renewed.insert(download.as_str());
        }
    }
    let mut ids = download_ids(project)?;
    ids.retain(|id| id.0 == name || renewed.contains(id.0.as_str()));
    if ids.is_empty() {
        return Ok(text);
    }
    let downloader = Downloader::new(session.offline, session.reporter)?;
    let recording = Recording {
        project,
        downloader: &downloader,
        ids: &ids,
        renewed,
        moved: Some((name, version)),
    };
    let text = recording.apply(text)?;
    downloader.commit().map(|_| text)
}

/// Each download for the architectures that use it, or for all if nothing uses it yet.
fn download_ids(project: &Project) -> Result<BTreeSet<DownloadId>> {
    if downloads::names(project).next().is_none() {
        return Ok(BTreeSet::new());
    }
    // The plan's mistakes are for `verify` to report, and a missing checksum is one of them.
    let request = plan::every_build(project);
    let plan = plan::make(
        project,
        Stamp::default(),
        &request,
        &mut Problems::default(),
    );
    let mut ids = plan.downloads.clone();
    for name in downloads::names(project) {
        if plan.downloads.iter().all(|id| id.0 != name.as_str()) {
            for build in plan.targets.keys() {
                ids.insert(Download::find(project, name, Some(build.arch))?.id());
            }
        }
    }
    Ok(ids)
}

fn known(project: &Project, wanted: &Wanted, names: Vec<String>) -> Result<BTreeSet<String>> {
    let versions = project.distro_lock()?.versions();
    let uses = wanted
        .0
        .values()
        .flat_map(BTreeMap::values)
        .flat_map(BTreeMap::values);
    let asked = uses
        .flatten()
        .flat_map(|it| &it.relation.0)
        .map(|it| it.name.as_str());
    let packages = versions.keys().map(|(_, name, _)| *name).chain(asked);
    let others = project
        .config
        .distro
        .keys()
        .chain(downloads::names(project));
    let known: BTreeSet<&str> = packages.chain(others.map(|it| it.as_str())).collect();
    match names.iter().find(|name| !known.contains(name.as_str())) {
        Some(name) => Err(Error::unknown("package, distro or download", name, known)),
        None => Ok(names.into_iter().collect()),
    }
}

fn changes(old: &DistroLock, new: &DistroLock) -> Vec<Change> {
    let mut all: BTreeMap<(&str, &str, Arch), [Option<String>; 2]> = BTreeMap::new();
    for (side, lock) in [old, new].into_iter().enumerate() {
        for (key, version) in lock.versions() {
            all.entry(key).or_default()[side] = Some(version.to_owned());
        }
    }
    all.retain(|_, [from, to]| from != to);
    let change = |((distro, name, arch), [from, to]): ((&str, &str, _), [_; 2])| Change {
        distro: distro.to_owned(),
        name: name.to_owned(),
        arch,
        from,
        to,
    };
    all.into_iter().map(change).collect()
}
