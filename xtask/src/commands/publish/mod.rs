//! Uploads what a release made: images to their registries, then the files to a GitHub release.
//!
//! A run asks what is there already, refuses before it has sent anything, and sends only what is
//! lacking. It keeps no record of its own, so any machine with the same folder can finish it.

mod assets;
mod github;
mod images;

use std::str::FromStr;

use camino::Utf8PathBuf;
use serde::Serialize;
use xship_base::error::{Context, Error, Problems, Result};
use xship_history::Lookup;
use xship_package::model::{Arch, keyword};
use xship_project::project::{Project, Session};

use crate::output::checked::Checked;
use crate::output::{coverage, tag};

#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    Images,
    GitHub,
}

impl FromStr for Destination {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let names = [("images", Self::Images), ("github", Self::GitHub)];
        keyword("destination", text, &names)
    }
}

pub struct Request {
    pub out: Option<Utf8PathBuf>,
    pub only: Option<Destination>,
    /// A Markdown file, in place of the notes from the history.
    pub notes: Option<Utf8PathBuf>,
    pub lookup: Lookup,
    pub draft: bool,
    pub overwrite: bool,
    /// Whether a registry that denies a read is taken to lack the image.
    pub first_push: bool,
    pub allow_dirty: bool,
    /// The architectures that must be there. Empty leaves it to the config.
    pub arches: Vec<Arch>,
    pub dry_run: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Upload,
    Replace,
    /// These bytes are there already.
    Present,
    /// A tag such as `latest` stays on the later version that it names.
    KeepNewer,
    /// This version is there with the same contents, from an earlier build, and stays.
    KeepExisting,
}

impl Action {
    fn sends(self) -> bool {
        matches!(self, Self::Upload | Self::Replace)
    }
}

/// An image's reference, or a release's asset.
#[derive(Serialize)]
pub struct Item {
    pub name: String,
    /// In the output folder.
    pub path: String,
    pub action: Action,
}

#[derive(Serialize)]
pub struct Outcome {
    pub dry_run: bool,
    pub images: Vec<Item>,
    pub release: Option<github::Summary>,
}

pub fn run(session: &Session, request: &Request) -> Result<Outcome> {
    let project = Project::load(session)?;
    let dist = Checked::open(session, &project, request.out.as_deref())?;
    let mut problems = Problems::default();
    // A part of an index would take `latest` away from the other architectures.
    problems.record(coverage::complete(
        &project,
        &mut dist.manifest.clone(),
        &request.arches,
    ));
    if !request.allow_dirty {
        problems.record(dist.require_clean());
    }
    // GitHub is asked for its own tag, which this clone need not have.
    let is_final = request.only == Some(Destination::Images) && !dist.is_preview();
    let destination = is_final.then_some("a registry under a final version");
    problems.record(tag::check(&project, &dist, destination));
    let images = (request.only != Some(Destination::GitHub))
        .then(|| images::Pushes::plan(session, &dist, request))
        .and_then(|plan| problems.record(plan))
        .flatten();
    let mut release = (request.only != Some(Destination::Images))
        .then(|| github::Release::plan(session, &project, &dist, request))
        .and_then(|plan| problems.record(plan));
    problems.finish()?;

    if !request.dry_run {
        // The release comes last, because it announces the rest.
        (images.iter().try_for_each(|it| it.send(session, &dist)))
            .and_then(|()| release.iter_mut().try_for_each(|it| it.send(session)))
            .map_err(|error| {
                error.help("run `xship publish` again: it sends only what is lacking")
            })?;
    }
    Ok(Outcome {
        dry_run: request.dry_run,
        images: images.map(images::Pushes::into_items).unwrap_or_default(),
        release: release.map(|release| release.summary),
    })
}

/// For bytes that users may have fetched already.
fn taken(what: &str) -> Error {
    Error::new(format!("{what} is published already, with other bytes"))
        .help("release a new version, or replace it with --overwrite")
}

/// A temporary folder, removed when this is dropped.
struct Scratch {
    path: Utf8PathBuf,
    _guard: tempfile::TempDir,
}

impl Scratch {
    fn new() -> Result<Self> {
        let failed = || "cannot create a temporary folder";
        let guard = tempfile::tempdir().context(failed)?;
        Ok(Self {
            path: Utf8PathBuf::try_from(guard.path().to_owned()).context(failed)?,
            _guard: guard,
        })
    }
}
