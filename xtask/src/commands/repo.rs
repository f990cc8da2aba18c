//! Adds a release's packages to static apt and dnf repositories.
//!
//! Everything is checked first. Then the packages are copied, each index is replaced in one step,
//! and the clients' files are written.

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

use crate::output::verified::VerifiedOutput;
use crate::output::{coverage, tag};
use crate::repository::address::{Channel, Url};
use crate::repository::incoming::{Admission, Incoming};
use crate::repository::index::{ChannelIndex, Key, Settings};
use crate::repository::{atomic, clients, destination, signing_key};

pub struct Options {
    pub out: Option<Utf8PathBuf>,
    /// The default is `repo` in the output folder.
    pub to: Option<Utf8PathBuf>,
    pub channel: Option<Channel>,
    pub url: Option<String>,
    pub no_sign: bool,
    pub change_key: bool,
    pub allow_unsigned: bool,
    pub allow_dirty: bool,
    /// The architectures that must be there. If empty, those of the config.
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

pub fn run(session: &Session, options: Options) -> Result<Outcome> {
    let url = options.url.clone().map(Url::try_from).transpose()?;
    let project = Project::load(session)?;
    let time = now(&project)?;
    let signer = if options.no_sign {
        None
    } else {
        xship_project::signing::signer(&project, time)?
    };
    let output = VerifiedOutput::open(session, &project, options.out.as_deref())?;
    let top = options.to.as_ref().map(|to| session.dir.join(to));
    let top = destination::resolve(&top.unwrap_or(output.folder.join("repo")));
    let channel = options.channel.clone();
    let channel = channel.unwrap_or(Channel::default_for(output.is_preview()));
    let mut problems = Problems::default();
    problems.record(destination::check_folder(&top, &output.folder));
    let is_stable = destination::is_stable(&top, &channel);
    problems.record(check_release(&project, &output, &options, is_stable));
    if signer.is_none() && !options.allow_unsigned {
        problems.push(unsigned(&project, &top));
    }
    problems.finish()?;
    let must_lock = !options.dry_run || top.exists();
    let lock = must_lock.then(|| FolderLock::acquire(&top, session.reporter));
    let _lock = lock.transpose()?;
    let top = destination::resolve(&top);

    let mut indexes = ChannelIndex::read_all(&top)?;
    signing_key::check(&indexes, signer.as_ref(), options.change_key)?;
    let settings = updated_settings(&indexes, &output, url, signer.as_ref())?;
    destination::check_channel(&top, &indexes, &channel)?;
    let admission = Admission {
        top: &top,
        indexes: &indexes,
        channel: &channel,
    };
    let packages = admission.read(&output, signer.as_ref())?;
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
        dry_run: options.dry_run,
        packages: Vec::new(),
        clients: BTreeSet::new(),
    };
    let indexed = indexes.len();
    let copies = add_to_catalogues(packages, &mut indexes, &mut outcome);
    let mut client_files = BTreeMap::new();
    for (place, index) in indexes.iter().enumerate() {
        let files = clients::files(index, &settings, &outcome.url);
        if place >= indexed {
            check_never_indexed(&outcome.folder, index, &files[0].0)?;
        }
        if index.channel == outcome.channel {
            outcome
                .clients
                .extend(files.iter().map(|(name, _)| name.clone()));
        }
        client_files.extend(files);
    }
    if options.dry_run {
        return Ok(outcome);
    }

    let top = &outcome.folder;
    atomic::clear(top)?;
    atomic::copy_all(top, &copies)?;
    for index in &mut indexes {
        let grew = |it: &Placed| it.added && it.format == index.manager.format();
        if index.channel == outcome.channel && outcome.packages.iter().any(grew)
            || index.catalogue.settings != settings
            || !index.is_intact(top)
        {
            let count = index.catalogue.packages.len();
            session
                .reporter
                .status("Indexing", format!("{} ({count})", index.folder()));
            index.catalogue.settings = settings.clone();
            index.write(top, time, signer.as_ref())?;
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
    output: &VerifiedOutput,
    options: &Options,
    is_stable: bool,
) -> Result<()> {
    let mut problems = Problems::default();
    if !options.allow_dirty {
        problems.record(output.require_clean());
    }
    let destination = is_stable.then_some("the channel stable");
    problems.record(tag::check(project, output, destination));
    let mut packages = output.manifest.clone();
    for asked in packages.covers.values_mut() {
        asked.retain(|format, _| format.is_managed());
    }
    problems.record(coverage::complete(project, &mut packages, &options.arches));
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
fn check_never_indexed(top: &Utf8Path, index: &ChannelIndex, client_file: &str) -> Result<()> {
    if top.join(client_file).exists() {
        return Err(Error::new(format!(
            "{top} has {client_file} but no index in {}, so a new one would lose its packages",
            index.folder()
        ))
        .help(format!(
            "fetch that folder from the server; to start the channel afresh, remove {client_file}"
        )));
    }
    Ok(())
}

/// The repository keeps its name, because apt stops at a change of Origin. It keeps its address
/// unless `url` gives another.
fn updated_settings(
    indexes: &[ChannelIndex],
    output: &VerifiedOutput,
    url: Option<Url>,
    signer: Option<&Signer>,
) -> Result<Settings> {
    let earlier = || indexes.iter().map(|index| &index.catalogue.settings);
    let name = earlier()
        .next()
        .map_or(&output.manifest.name, |it| &it.name);
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let name = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    let key = |signer: &Signer| {
        signer.public_key().map(|public| Key {
            fingerprint: signer.fingerprint(),
            public,
        })
    };
    Ok(Settings {
        name: name
            .parse()
            .map_or("packages".to_owned(), |it: PackageName| it.to_string()),
        url: url.or_else(|| earlier().find_map(|settings| settings.url.clone())),
        key: signer.map(key).transpose()?,
    })
}

/// Enters the packages in the channel's catalogues, and returns the files that must be copied.
fn add_to_catalogues(
    packages: Vec<Incoming>,
    indexes: &mut Vec<ChannelIndex>,
    outcome: &mut Outcome,
) -> Vec<(Utf8PathBuf, Utf8PathBuf)> {
    let mut copies = Vec::new();
    for package in packages {
        let Incoming {
            manager, listing, ..
        } = package;
        let is_home =
            |index: &ChannelIndex| index.manager == manager && index.channel == outcome.channel;
        let place = indexes.iter().position(is_home).unwrap_or_else(|| {
            indexes.push(ChannelIndex::empty(manager, outcome.channel.clone()));
            indexes.len() - 1
        });
        let path = indexes[place].base().join(&listing.file.path);
        let target = outcome.folder.join(&path);
        if package.source != target
            && !hash_file(&target).is_ok_and(|(sha256, _)| sha256 == listing.file.sha256)
        {
            copies.push((package.source, target));
        }
        outcome.packages.push(Placed {
            path,
            format: manager.format(),
            package: listing.name.clone(),
            added: package.is_new,
        });
        if package.is_new {
            indexes[place].catalogue.packages.push(listing);
        }
    }
    copies
}
