//! `repo` and its subcommands.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use camino::{Utf8Path, Utf8PathBuf};
use clap::error::ErrorKind;
use clap::{Args, Subcommand};
use xship_base::error::Result;
use xship_package::model::Arch;
use xship_project::project::Session;

use super::console::{Console, heading, table};
use crate::commands::repo::add::{self, AddOptions};
use crate::commands::repo::report::{Action, Report, Row};
use crate::commands::repo::{Options, list, promote, prune, remove};
use crate::repository::address::{Channel, Url};
use crate::repository::selection::Filter;

#[derive(Args)]
pub struct Repo {
    /// The folder that `release` wrote [default: dist]
    #[arg(long, value_name = "DIR", global = true)]
    out: Option<Utf8PathBuf>,
    /// The repository's folder [default: repo, in the output folder]
    #[arg(long, value_name = "DIR", global = true)]
    to: Option<Utf8PathBuf>,
    /// The channel to add to [default: testing for a pre-release or snapshot, else stable]
    #[arg(long, value_name = "NAME", global = true)]
    channel: Option<Channel>,
    /// Where clients reach the repository; it is remembered
    #[arg(long)]
    url: Option<String>,
    /// Sign nothing, though the config names a key
    #[arg(long, global = true)]
    no_sign: bool,
    /// Go on though the repository was signed with another key, or with none
    #[arg(long, global = true)]
    change_key: bool,
    /// Go on without a signature, so that the clients' files turn their checks off
    #[arg(long, global = true)]
    allow_unsigned: bool,
    /// Go on although the release was built with uncommitted changes, with or without a tag
    #[arg(long)]
    allow_dirty: bool,
    /// The architectures that must be there [default: the config's]
    #[arg(long = "arch", alias = "target", value_name = "A,B")]
    #[arg(value_delimiter = ',')]
    arches: Vec<Arch>,
    /// Check everything, say what would change, and write nothing
    #[arg(long, global = true)]
    dry_run: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// List the packages of each channel
    List(Selection),
    /// Add a version that one channel has to another, with what it needs
    Promote {
        /// A release's version, or one package's as `repo list` shows it
        #[arg(id = "promoted", value_name = "VERSION")]
        version: String,
        /// The channel that has the version, and keeps it
        #[arg(long, value_name = "NAME")]
        from: Channel,
        /// The channel to add it to
        #[arg(long, value_name = "NAME")]
        channel: Channel,
        #[command(flatten)]
        packages: Packages,
    },
    /// Withdraw a version; its files stay for seven days
    Remove {
        /// A version such as 1.2.3, or one revision of it as `repo list` shows it
        #[arg(value_name = "VERSION", required = true)]
        versions: Vec<String>,
        #[command(flatten)]
        selection: Selection,
    },
    /// Remove all but the newest versions of each MAJOR.MINOR series
    Prune {
        /// How many versions of each package to keep in each series
        #[arg(long, value_name = "N", value_parser = at_least_one)]
        keep: NonZeroUsize,
        #[command(flatten)]
        selection: Selection,
    },
}

#[derive(Args)]
struct Selection {
    /// Only this channel [default: all]
    #[arg(long, value_name = "NAME")]
    channel: Option<Channel>,
    #[command(flatten)]
    packages: Packages,
}

#[derive(Args)]
struct Packages {
    /// Only this package, with its debug package; may be repeated
    #[arg(short = 'p', long = "package", value_name = "PACKAGE")]
    #[arg(value_delimiter = ',')]
    names: Vec<String>,
}

fn at_least_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    let number = text.trim().parse();
    number.map_err(|_| "give a number from 1 up; `repo remove` withdraws a series' last version")
}

impl Selection {
    fn filter(self) -> Filter {
        Filter {
            channel: self.channel,
            packages: self.packages.names,
        }
    }
}

impl Repo {
    pub fn run(self, session: &Session, console: &Console) -> Result<()> {
        let options = &Options {
            out: self.out,
            to: self.to,
            no_sign: self.no_sign,
            change_key: self.change_key,
            allow_unsigned: self.allow_unsigned,
            dry_run: self.dry_run,
        };
        let Some(command) = self.command else {
            let add = AddOptions {
                channel: self.channel,
                url: self.url,
                allow_dirty: self.allow_dirty,
                arches: self.arches,
            };
            let done = add::run(session, options, add)?;
            console.result(&done, || added_text(&done));
            return Ok(());
        };
        // clap's own setting for this would also refuse a global flag before the subcommand.
        if self.url.is_some() || self.allow_dirty || !self.arches.is_empty() {
            let message = "--url, --allow-dirty and --arch are only for adding a release\n";
            clap::Error::raw(ErrorKind::ArgumentConflict, message).exit();
        }
        match command {
            Command::List(selection) => {
                let packages = list::run(session, options, &selection.filter())?;
                console.result(&BTreeMap::from([("packages", &packages)]), || {
                    let mut rows = vec![heading("CHANNEL PACKAGE VERSION FORMAT ARCH")];
                    rows.extend(packages.iter().map(cells));
                    table(&rows, &[])
                });
            }
            Command::Promote {
                version,
                from,
                channel,
                packages,
            } => {
                let filter = Filter {
                    channel: Some(from),
                    packages: packages.names,
                };
                let done = promote::run(session, options, &filter, &version, channel)?;
                console.result(&done, || {
                    let report = &done.report;
                    report_text(report)
                        + &clients_text(&report.folder, &done.channel, &done.url, &done.clients)
                });
            }
            Command::Remove {
                versions,
                selection,
            } => {
                let report = remove::run(session, options, &selection.filter(), &versions)?;
                console.result(&report, || report_text(&report));
            }
            Command::Prune { keep, selection } => {
                let report = prune::run(session, options, &selection.filter(), keep)?;
                if report.packages.is_empty() {
                    session
                        .reporter
                        .status("Finished", "there is nothing to prune");
                }
                console.result(&report, || report_text(&report));
            }
        }
        Ok(())
    }
}

fn verb(action: Action, dry_run: bool) -> String {
    let verb = match (action, dry_run) {
        (Action::Added, true) => "would add",
        (Action::Added, false) => "added",
        (Action::Removed, true) => "would remove",
        (Action::Removed, false) => "removed",
        (Action::Present, _) => "present",
        (Action::Absent, _) => "removed earlier",
        (Action::Kept, _) => "kept",
    };
    verb.to_owned()
}

fn cells(row: &Row) -> Vec<String> {
    vec![
        row.channel.to_string(),
        row.package.clone(),
        row.full_version.clone(),
        row.format.to_string(),
        row.arch.clone(),
    ]
}

fn added_text(done: &add::Outcome) -> String {
    let rows = done.packages.iter().map(|package| {
        let action = if package.added {
            Action::Added
        } else {
            Action::Present
        };
        vec![verb(action, done.dry_run), package.path.to_string()]
    });
    table(&rows.collect::<Vec<_>>(), &[])
        + &deleted_text(&done.deleted, done.dry_run)
        + &clients_text(&done.folder, &done.channel, &done.url, &done.clients)
}

fn report_text(report: &Report) -> String {
    let rows = report.packages.iter().map(|row| {
        let action = row.action.map(|action| verb(action, report.dry_run));
        let reason = row.needed_by.as_ref().map(|it| format!("needed by {it}"));
        let cells = action.into_iter().chain(cells(row));
        cells.chain([reason.unwrap_or_default()]).collect()
    });
    table(&rows.collect::<Vec<_>>(), &[]) + &deleted_text(&report.deleted, report.dry_run)
}

fn deleted_text(paths: &[Utf8PathBuf], dry_run: bool) -> String {
    let verb = if dry_run { "would delete" } else { "deleted" };
    paths
        .iter()
        .map(|path| format!("{verb} {path}\n"))
        .collect()
}

fn clients_text(top: &Utf8Path, channel: &Channel, url: &Url, names: &BTreeSet<String>) -> String {
    let lines: String = names.iter().map(|it| format!("  {url}/{it}\n")).collect();
    format!("\nThe channel {channel} in {top}. Its clients need:\n{lines}")
}
