//! Adds a release's packages to static apt and dnf repositories.
//!
//! All is checked first. Then come the packages, then each index in one step, then the clients' files.

mod address;
mod clients;
mod destination;
mod intake;
mod order;
mod shelf;
mod swap;
mod trust;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use xship_base::digest::hash_file;
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::files::{self, FolderLock};
use xship_base::stamp::Stamp;
use xship_package::model::{Arch, Format, PackageName};
use xship_package::sign::Signer;
use xship_project::project::{Project, Session};

pub use address::Channel;

use crate::output::checked::Checked;
use crate::output::{coverage, tag};
use address::Url;
use intake::{Arrival, Intake};
use shelf::{Key, Settings, Shelf};

pub struct Request {
    pub out: Option<Utf8PathBuf>,
    /// Default: `repo` in the output folder.
    pub to: Option<Utf8PathBuf>,
    pub channel: Option<Channel>,
    pub url: Option<String>,
    pub no_sign: bool,
    pub change_key: bool,
    pub allow_unsigned: bool,
    pub allow_dirty: bool,
    /// The architectures that must be there. Empty leaves it to the config.
    pub arches: Vec<Arch>,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct Outcome {
    pub folder: Utf8PathBuf,
    pub url: Url,
    pub channel: Channel,
    /// The signing key's fingerprint.
    pub key: Option<String>,
    pub dry_run: bool,
    pub packages: Vec<Placed>,
    /// The files that set a client up for the channel.
    pub clients: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct Placed {
    pub path: Utf8PathBuf,
    pub format: Format,
    pub package: String,
    /// False if the channel had it already.
    pub added: bool,
}

pub fn run(session: &Session, request: Request) -> Result<Outcome> {
    let url = request.url.clone().map(Url::try_from).transpose()?;
    let project = Project::load(session)?;
    let time = now(&project)?;
    let signer = if request.no_sign {
        None
    } else {
        xship_project::signing::signer(&project, time)?
    };
    let dist = Checked::open(session, &project, request.out.as_deref())?;
    let top = request.to.as_ref().map(|to| session.dir.join(to));
    let top = destination::resolve(&top.unwrap_or(dist.folder.join("repo")));
    let channel = request.channel.clone();
    let channel = channel.unwrap_or(Channel::default_for(dist.is_preview()));
    let mut problems = Problems::default();
    problems.record(destination::check_folder(&top, &dist.folder));
    let is_stable = destination::is_stable(&top, &channel);
    problems.record(check_release(&project, &dist, &request, is_stable));
    if signer.is_none() && !request.allow_unsigned {
        problems.push(unsigned(&project, &top));
    }
    problems.finish()?;
    let must_lock = !request.dry_run || top.exists();
    let lock = must_lock.then(|| FolderLock::acquire(&top, session.reporter));
    let _lock = lock.transpose()?;
    let top = destination::resolve(&top);

    let mut shelves = Shelf::read_all(&top)?;
    trust::check(&shelves, signer.as_ref(), request.change_key)?;
    let settings = settle(&shelves, &dist, url, signer.as_ref())?;
    destination::check_channel(&top, &shelves, &channel)?;
    let intake = Intake {
        top: &top,
        shelves: &shelves,
        channel: &channel,
    };
    let arrivals = intake.read(&dist, signer.as_ref())?;
    if settings.url.is_none() {
        session.reporter.warn(
            Error::new("the clients' files point at a folder on this machine")
                .help("say once where it will be served, with --url"),
        );
    }
    let mut outcome = Outcome {
        url: settings.url.clone().unwrap_or(Url::of_folder(&top)),
        key: settings.key.as_ref().map(|key| key.fingerprint.clone()),
        folder: top,
        channel,
        dry_run: request.dry_run,
        packages: Vec::new(),
        clients: BTreeSet::new(),
    };
    let indexed = shelves.len();
    let copies = shelve(arrivals, &mut shelves, &mut outcome);
    let mut client_files = BTreeMap::new();
    for (place, shelf) in shelves.iter().enumerate() {
        let files = clients::files(shelf, &settings, &outcome.url);
        if place >= indexed {
            check_never_indexed(&outcome.folder, shelf, &files[0].0)?;
        }
        if shelf.channel == outcome.channel {
            (outcome.clients).extend(files.iter().map(|(name, _)| name.clone()));
        }
        client_files.extend(files);
    }
    if request.dry_run {
        return Ok(outcome);
    }

    let top = &outcome.folder;
    swap::clear(top)?;
    swap::copy_all(top, &copies)?;
    for shelf in &mut shelves {
        let grew = |it: &Placed| it.added && it.format == shelf.manager.format();
        if shelf.channel == outcome.channel && outcome.packages.iter().any(grew)
            || shelf.catalogue.settings != settings
            || !shelf.is_intact(top)
        {
            let count = shelf.catalogue.packages.len();
            (session.reporter).status("Indexing", format!("{} ({count})", shelf.index()));
            shelf.catalogue.settings = settings.clone();
            shelf.write(top, time, signer.as_ref())?;
        }
    }
    for (name, text) in client_files {
        if !fs::read(top.join(&name)).is_ok_and(|old| old == text.as_bytes()) {
            files::replace(&top.join(name), text.as_bytes())?;
        }
    }
    Ok(outcome)
}

/// An index is dated by the clock, not by a commit, because a later one must never look older.
fn now(project: &Project) -> Result<u32> {
    if std::env::var("SOURCE_DATE_EPOCH").is_ok_and(|text| !text.trim().is_empty()) {
        return Ok(Stamp::read(project.root(), &project.config.tag_pattern()?)?.time);
    }
    let seconds = jiff::Timestamp::now().as_second();
    seconds.try_into().context(|| "the clock is out of range")
}

/// The release must be whole, and be the commit that its version names.
fn check_release(
    project: &Project,
    dist: &Checked,
    request: &Request,
    is_stable: bool,
) -> Result<()> {
    let mut problems = Problems::default();
    if !request.allow_dirty {
        problems.record(dist.require_clean());
    }
    let destination = is_stable.then_some("the channel stable");
    problems.record(tag::check(project, dist, destination));
    let mut packages = dist.manifest.clone();
    for asked in packages.covers.values_mut() {
        asked.retain(|format, _| format.is_managed());
    }
    problems.record(coverage::complete(project, &mut packages, &request.arches));
    problems.finish()
}

fn unsigned(project: &Project, top: &Utf8Path) -> Error {
    let remedy = match project.config.sign {
        Some(_) => "leave out --no-sign".to_owned(),
        None => format!("name a key under [sign] in {}", project.config.source.name),
    };
    Error::new(format!(
        "{top} would not be signed, so its clients would install whatever is served to them"
    ))
    .help(format!("{remedy}, or pass --allow-unsigned"))
}

/// A client's file is written after its index, so one that stands alone shows a lost index.
fn check_never_indexed(top: &Utf8Path, shelf: &Shelf, client_file: &str) -> Result<()> {
    if top.join(client_file).exists() {
        return Err(Error::new(format!(
            "{top} has {client_file} but no index in {}, so a new one would lose its packages",
            shelf.index()
        ))
        .help(format!(
            "fetch that folder from the server; to start the channel afresh, remove {client_file}"
        )));
    }
    Ok(())
}

/// The repository keeps its name, since apt stops at a change of Origin, and its address
/// unless it is told otherwise.
fn settle(
    shelves: &[Shelf],
    dist: &Checked,
    url: Option<Url>,
    signer: Option<&Signer>,
) -> Result<Settings> {
    let earlier = || shelves.iter().map(|shelf| &shelf.catalogue.settings);
    let name = earlier().next().map_or(&dist.manifest.name, |it| &it.name);
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    let key = |signer: &Signer| {
        signer.public_key().map(|public| Key {
            fingerprint: signer.fingerprint(),
            public,
        })
    };
    Ok(Settings {
        name: (name.parse()).map_or("packages".to_owned(), |it: PackageName| it.to_string()),
        url: url.or_else(|| earlier().find_map(|settings| settings.url.clone())),
        key: signer.map(key).transpose()?,
    })
}

/// Enters the packages in the channel's catalogues, and returns the files that must be copied.
fn shelve(
    arrivals: Vec<Arrival>,
    shelves: &mut Vec<Shelf>,
    outcome: &mut Outcome,
) -> Vec<(Utf8PathBuf, Utf8PathBuf)> {
    let mut copies = Vec::new();
    for arrival in arrivals {
        let Arrival {
            manager, listing, ..
        } = arrival;
        let is_home = |shelf: &Shelf| shelf.manager == manager && shelf.channel == outcome.channel;
        let place = shelves.iter().position(is_home).unwrap_or_else(|| {
            shelves.push(Shelf::empty(manager, outcome.channel.clone()));
            shelves.len() - 1
        });
        let path = shelves[place].base().join(&listing.file.path);
        let target = outcome.folder.join(&path);
        if arrival.source != target
            && !hash_file(&target).is_ok_and(|(sha256, _)| sha256 == listing.file.sha256)
        {
            copies.push((arrival.source, target));
        }
        outcome.packages.push(Placed {
            path,
            format: manager.format(),
            package: listing.name.clone(),
            added: arrival.is_new,
        });
        if arrival.is_new {
            shelves[place].catalogue.packages.push(listing);
        }
    }
    copies
}
