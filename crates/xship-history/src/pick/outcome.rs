//! What a cherry-pick reports.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use xship_base::error::{Error, Result};
use xship_changes::Oid;

/// The most important comes first.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Conflict,
    Picked,
    AlreadyApplied,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Search {
    Found,
    NothingHelps,
    GaveUp,
}

/// How it went on one target branch.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub status: Status,
    pub target: String,
    pub branch: Option<String>,
    /// Set only while a conflict waits there.
    pub worktree: Option<Utf8PathBuf>,
    pub conflicts: Vec<Utf8PathBuf>,
    /// The files that xship settled itself.
    pub resolved: BTreeSet<Utf8PathBuf>,
    /// On a conflict, the earlier commits with which the pick was tried and applied, oldest first.
    pub needs: Vec<Oid>,
    #[serde(skip)]
    pub need_titles: Vec<String>,
    /// On a conflict, how the search for `needs` ended.
    pub search: Option<Search>,
    /// The command that picks `needs` too.
    pub command: Option<String>,
    pub pushed: bool,
    pub pull_request: Option<String>,
}

#[derive(Serialize)]
pub struct Report {
    /// The first target that conflicted, else the first that was picked to.
    #[serde(flatten)]
    pub primary: Outcome,
    pub dry_run: bool,
    pub targets: Vec<Outcome>,
}

impl Report {
    pub(super) fn of(targets: Vec<Outcome>, dry_run: bool) -> Result<Self> {
        let primary = targets.iter().min_by_key(|outcome| outcome.status).cloned();
        Ok(Self {
            primary: primary.ok_or_else(|| Error::new("no target branch is named"))?,
            dry_run,
            targets,
        })
    }
}
