//! Uploads what a release made: images to their registries, then the files to a GitHub release.
//!
//! A run asks what is there already, refuses before it has sent anything, and sends only what is
//! lacking. It keeps no record of its own, so any machine with the same folder can finish it.

mod assets;
mod github;
mod images;
mod item;
mod options;
mod temp_folder;

use serde::Serialize;
use xship_base::error::{Problems, Result};
use xship_project::project::{Project, Session};

pub use item::{Action, Item};
pub use options::{Destination, Options};

use crate::output::verified::VerifiedOutput;
use crate::output::{coverage, tag};

#[derive(Serialize)]
pub struct Outcome {
    pub dry_run: bool,
    pub images: Vec<Item>,
    pub release: Option<github::Summary>,
}

pub fn run(session: &Session, options: &Options) -> Result<Outcome> {
    let project = Project::load(session)?;
    let output = VerifiedOutput::open(session, &project, options.out.as_deref())?;
    let mut problems = Problems::default();
    // A part of an index would take `latest` away from the other architectures.
    problems.record(coverage::complete(
        &project,
        &mut output.manifest.clone(),
        &options.arches,
    ));
    if !options.allow_dirty {
        problems.record(output.require_clean());
    }
    // GitHub is asked for its own tag, which this clone need not have.
    let is_final = options.only == Some(Destination::Images) && !output.is_preview();
    let destination = is_final.then_some("a registry under a final version");
    problems.record(tag::check(&project, &output, destination));
    let images = (options.only != Some(Destination::GitHub))
        .then(|| images::Pushes::plan(session, &output, options))
        .and_then(|plan| problems.record(plan))
        .flatten();
    let mut release = (options.only != Some(Destination::Images))
        .then(|| github::Release::plan(session, &project, &output, options))
        .and_then(|plan| problems.record(plan));
    problems.finish()?;

    if !options.dry_run {
        // The release comes last, because it announces the rest.
        images
            .iter()
            .try_for_each(|it| it.send(session, &output))
            .and_then(|()| release.iter_mut().try_for_each(|it| it.send(session)))
            .map_err(|error| {
                error.help("run `xship publish` again: it sends only what is lacking")
            })?;
    }
    Ok(Outcome {
        dry_run: options.dry_run,
        images: images.map(images::Pushes::into_items).unwrap_or_default(),
        release: release.map(|release| release.summary),
    })
}
