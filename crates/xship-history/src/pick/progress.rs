//! How far a cherry-pick has come on one target branch.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use xship_changes::Oid;

#[derive(Clone, Deserialize, Serialize)]
pub struct Progress {
    pub worktree: Utf8PathBuf,
    /// How many steps are finished.
    pub done: usize,
    /// The commit that those steps led to.
    pub head: Oid,
    pub stage: Stage,
    /// Whether the user has been sent to the worktree, and may have left files there.
    pub visited: bool,
    /// The files that xship has settled itself.
    #[serde(default)]
    pub resolved: BTreeSet<Utf8PathBuf>,
    /// The SHA-256 of each conflicting Cargo.lock as git left it. One that the user has not
    /// touched is merged again once the manifests are resolved.
    #[serde(default)]
    pub open_locks: BTreeMap<Utf8PathBuf, String>,
}

#[derive(Clone, Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// There is no worktree yet.
    New,
    /// Nothing in the worktree beyond `head` is worth keeping.
    Clean,
    /// The next step is in the files, and the user may have worked on them.
    Applied {
        conflicts: Vec<Utf8PathBuf>,
        /// The conflicting files that git put markers in.
        marked: Vec<Utf8PathBuf>,
    },
}

impl Progress {
    pub fn new(worktree: Utf8PathBuf, base: &Oid) -> Self {
        Self {
            worktree,
            done: 0,
            head: base.clone(),
            stage: Stage::New,
            visited: false,
            resolved: BTreeSet::new(),
            open_locks: BTreeMap::new(),
        }
    }
}
