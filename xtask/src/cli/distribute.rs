//! The commands that take a release from its folder to its users.

use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::{Args, Subcommand};
use xship_base::error::Result;
use xship_package::model::Arch;
use xship_project::project::Session;

use super::console::{Console, table};
use super::history::Forge;
use super::repo::Repo;
use crate::commands::publish::{self, Action, Destination};

#[derive(Subcommand)]
pub enum Command {
    /// Add the release's packages to static apt and dnf repositories, or look after them
    Repo(Repo),
    /// Push the release's images, and upload its files to a GitHub release
    Publish(Publish),
}

#[derive(Args)]
pub struct Publish {
    /// The folder that `release` wrote [default: dist]
    #[arg(long, value_name = "DIR")]
    out: Option<Utf8PathBuf>,
    /// Publish to one destination [default: both]
    #[arg(long, value_name = "images|github")]
    only: Option<Destination>,
    /// Take the release's notes from this Markdown file [default: those of `notes`]
    #[arg(long, value_name = "FILE", conflicts_with = "github")]
    notes: Option<Utf8PathBuf>,
    #[command(flatten)]
    forge: Forge,
    /// Leave the GitHub release as a draft
    #[arg(long)]
    draft: bool,
    /// Replace what is published under this version with other bytes
    #[arg(long)]
    overwrite: bool,
    /// Push though the registry denies reads, as some do until an image's first push
    #[arg(long)]
    first_push: bool,
    /// Go on although the release was built with uncommitted changes, with or without a tag
    #[arg(long)]
    allow_dirty: bool,
    /// The architectures that must be there [default: the config's]
    #[arg(
        long = "arch",
        alias = "target",
        value_name = "A,B",
        value_delimiter = ','
    )]
    arches: Vec<Arch>,
    /// Check everything, say what would be sent, and send nothing
    #[arg(long)]
    dry_run: bool,
}

impl Command {
    pub fn run(self, session: &Session, console: &Console) -> Result<ExitCode> {
        match self {
            Self::Repo(command) => command.run(session, console)?,
            Self::Publish(command) => command.run(session, console)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Publish {
    fn run(self, session: &Session, console: &Console) -> Result<()> {
        let options = publish::Options {
            out: self.out,
            only: self.only,
            notes: self.notes,
            lookup: self.forge.lookup(),
            draft: self.draft,
            overwrite: self.overwrite,
            first_push: self.first_push,
            allow_dirty: self.allow_dirty,
            arches: self.arches,
            dry_run: self.dry_run,
        };
        let done = publish::run(session, &options)?;
        console.result(&done, || {
            let assets = done.release.iter().flat_map(|release| &release.assets);
            let rows = done.images.iter().chain(assets).map(|item| {
                let verb = match (item.action, done.dry_run) {
                    (Action::Upload, true) => "would upload",
                    (Action::Upload, false) => "uploaded",
                    (Action::Replace, true) => "would replace",
                    (Action::Replace, false) => "replaced",
                    (Action::Present, _) => "present",
                    (Action::KeepExisting, _) => "unchanged",
                    (Action::KeepNewer, _) => "left on a later version",
                };
                vec![verb.to_owned(), item.name.clone()]
            });
            let mut text = table(&rows.collect::<Vec<_>>(), &[]);
            if let Some(release) = &done.release {
                let kind = match (release.draft, release.prerelease) {
                    (true, _) => "Draft",
                    (_, true) => "Pre-release",
                    _ => "Release",
                };
                let place = release.url.as_deref().unwrap_or("would be created");
                text += &format!("\n{kind} {}: {place}\n", release.tag);
                let notes = release.notes.iter().filter(|_| done.dry_run);
                text.extend(notes.map(|notes| format!("\n{notes}")));
            }
            text
        });
        Ok(())
    }
}
