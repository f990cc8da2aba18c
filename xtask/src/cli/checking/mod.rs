//! The commands that read a release, and compare it with another or with its rebuild.

mod changes;
mod contents;
mod printable;

use std::process::ExitCode;

use annotate_snippets::Level;
use camino::Utf8PathBuf;
use clap::{Args, Subcommand};
use xship_base::error::{Error, Result};
use xship_package::model::{Arch, Format};
use xship_project::project::Session;

use super::console::{Console, table};
use super::release::parsed;
use crate::checking::selection::Selection;
use crate::commands::{diff, inspect, reproduce};
use printable::printable;

#[derive(Subcommand)]
pub enum Command {
    /// Show what each deb, rpm, tarball or image holds, whoever made it
    Inspect {
        /// An output folder, a folder of packages, one package, or REPOSITORY[:CHANNEL]
        release: Utf8PathBuf,
        #[command(flatten)]
        only: Only,
    },
    /// Show what changed between two releases, and fail on a breaking change that is not accepted
    Diff {
        /// An output folder, a folder of packages, one package, or REPOSITORY[:CHANNEL]
        old: Utf8PathBuf,
        /// The same [default: dist, at the workspace's root]
        new: Option<Utf8PathBuf>,
        #[command(flatten)]
        only: Only,
        /// Print Markdown, for a pull request
        #[arg(long, conflicts_with = "json")]
        markdown: bool,
    },
    /// Build a release's commit afresh, and name the first member of each artifact that differs
    Reproduce {
        /// An output folder, or one file of it
        release: Utf8PathBuf,
        #[command(flatten)]
        only: Only,
        /// Keep the checkout and what it built, to look into a difference
        #[arg(long)]
        keep: bool,
    },
}

#[derive(Args)]
pub struct Only {
    /// Only these architectures
    #[arg(long = "arch", value_name = "A,B", value_delimiter = ',')]
    #[arg(value_parser = parsed(str::parse::<Arch>))]
    arches: Vec<Arch>,
    /// Only these formats
    #[arg(long = "format", value_name = "F,G", value_delimiter = ',')]
    #[arg(value_parser = parsed(str::parse::<Format>))]
    formats: Vec<Format>,
    /// Only this package; may be repeated
    #[arg(short, long = "package", value_name = "PACKAGE", value_delimiter = ',')]
    packages: Vec<String>,
}

impl Only {
    fn selection(self, session: &Session) -> Selection {
        Selection {
            variants: session.variants.clone(),
            arches: self.arches,
            formats: self.formats,
            packages: self.packages,
        }
    }
}

impl Command {
    pub fn run(self, session: &Session, console: &Console) -> Result<ExitCode> {
        let failure = match self {
            Self::Inspect { release, only } => {
                let done = inspect::run(session, &release, only.selection(session))?;
                console.result(&done, || contents::text(&done.packages, session.verbose));
                None
            }
            Self::Diff {
                old,
                new,
                only,
                markdown,
            } => {
                let selection = only.selection(session);
                let done = diff::run(
                    session,
                    diff::Options {
                        old,
                        new,
                        selection,
                    },
                )?;
                let render = if markdown {
                    changes::markdown
                } else {
                    changes::text
                };
                console.result(&done, || render(&done.changes, session.verbose));
                done.refusal
            }
            Self::Reproduce {
                release,
                only,
                keep,
            } => {
                let selection = only.selection(session);
                let options = reproduce::Options {
                    release,
                    selection,
                    keep,
                    quiet: console.is_quiet(),
                };
                let done = reproduce::run(session, &options)?;
                console.result(&done, || comparison(&done));
                mismatch(&done)
            }
        };
        // The result has been printed, so under --json the error must not follow it on stdout.
        Ok(failure.map_or(ExitCode::SUCCESS, |error| {
            console.problems(Level::ERROR, &error);
            ExitCode::FAILURE
        }))
    }
}

fn comparison(done: &reproduce::Outcome) -> String {
    let rows = done.artifacts.iter().map(|it| {
        let verdict = if it.same { "same" } else { "differs" };
        let place: Vec<_> = [&it.member, &it.detail]
            .into_iter()
            .flatten()
            .cloned()
            .collect();
        vec![
            verdict.to_owned(),
            printable(&it.path),
            printable(&place.join(": ")),
        ]
    });
    let kept = done
        .kept
        .iter()
        .map(|it| format!("\nThe rebuild is in {it}\n"));
    table(&rows.collect::<Vec<_>>(), &[]) + &kept.collect::<String>()
}

fn mismatch(done: &reproduce::Outcome) -> Option<Error> {
    let count = done.artifacts.iter().filter(|it| !it.same).count();
    let help = if done.causes.is_empty() {
        "the tools are the manifest's, so look for a build that reads the clock, the machine or \
         a variable; --keep leaves the rebuild for `xship diff`"
            .to_owned()
    } else {
        format!("the likely cause: {}", done.causes.join(";\n"))
    };
    let (all, commit) = (done.artifacts.len(), &done.commit);
    let message = format!("{commit} gave other bytes for {count} of {all} artifacts");
    (count > 0).then(|| Error::new(message).help(help))
}
