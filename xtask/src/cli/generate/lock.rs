//! `xship lock`, and the table of what it changed.

use std::collections::BTreeMap;
use std::process::ExitCode;

use clap::Args;
use serde_json::json;
use xship_base::error::Result;
use xship_project::project::{Project, Session};

use crate::cli::console::{Console, table};
use crate::commands::lock::{self, Locked};

#[derive(Args)]
pub struct Command {
    /// Move these packages or distros, or all, to their newest versions; for a download, record its
    /// checksums afresh
    #[arg(long, value_name = "NAME", num_args = 0.., value_delimiter = ',')]
    update: Option<Vec<String>>,
    /// Write and fetch nothing; exit 1 if the lock does not fit the config
    #[arg(long, conflicts_with = "update")]
    check: bool,
}

impl Command {
    pub fn run(self, session: &Session, console: &Console) -> Result<ExitCode> {
        let locked = if self.check {
            lock::check(&Project::load(session)?)?;
            Locked::default()
        } else {
            lock::run(session, self.update)?
        };
        let report = json!({ "ok": true, "files": locked.files, "changes": locked.changes });
        console.result(&report, || text(&locked));
        if locked.files.is_empty() {
            session
                .reporter
                .status("Finished", "the lock fits the config");
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// A change that is the same on several architectures has one row.
fn text(locked: &Locked) -> String {
    let mut arches: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for change in &locked.changes {
        let (verb, versions) = match (&change.from, &change.to) {
            (Some(from), Some(to)) => ("updated", format!("{from} -> {to}")),
            (Some(from), None) => ("removed", from.clone()),
            (None, to) => ("added", to.clone().unwrap_or_default()),
        };
        let row = arches.entry((&change.distro, &change.name, verb, versions));
        row.or_default().push(change.arch.to_string());
    }
    let rows = arches
        .into_iter()
        .map(|((distro, name, verb, versions), arches)| {
            let place = format!("{distro}: {}", arches.join(", "));
            vec![verb.to_owned(), name.clone(), versions, place]
        });
    let rows = table(&rows.collect::<Vec<_>>(), &[]);
    let files = locked.files.iter().map(|path| format!("wrote {path}"));
    let lines: Vec<String> = rows.lines().map(str::to_owned).chain(files).collect();
    lines.join("\n")
}
