//! Asks git for the changes that landed, and for the files that they touch.

use std::collections::{HashMap, HashSet};

use camino::Utf8PathBuf;
use rayon::prelude::*;
use xship_base::error::{Error, Result};
use xship_changes::change::Change;
use xship_changes::{Oid, log};

use crate::repo::Repo;

type Touched = HashMap<Oid, Vec<Utf8PathBuf>>;

impl Repo<'_> {
    /// The changes that `tips` hold and `without` does not, in the order in which they landed.
    pub fn changes(&self, tips: &[Oid], without: &[Oid]) -> Result<Vec<Change>> {
        Ok(self.history(tips, without)?.changes)
    }

    pub fn history(&self, tips: &[Oid], without: &[Oid]) -> Result<log::History> {
        let excluded = without.iter().map(|id| format!("^{id}"));
        let commits = self.log(&[], tips.iter().map(Oid::to_string).chain(excluded))?;
        let reaches_root = commits.iter().any(|commit| commit[0].parents.is_empty());
        if reaches_root && self.checkout.plain.is_shallow()? {
            return Err(Error::new(
                "this is a shallow clone, which lacks the history that is needed",
            )
            .help("run `git fetch --unshallow --tags`; in CI, set fetch-depth to 0"));
        }
        Ok(log::group(commits, tips))
    }

    /// Those of the commits that this clone has, each on its own.
    pub fn commits<'a>(&self, ids: impl IntoIterator<Item = &'a Oid>) -> Result<Vec<Change>> {
        let mut ids = ids.into_iter().map(Oid::to_string).peekable();
        if ids.peek().is_none() {
            return Ok(Vec::new());
        }
        let commits = self.log(&["--no-walk=unsorted", "--ignore-missing"], ids)?;
        Ok(commits.into_iter().flatten().collect())
    }

    fn log(
        &self,
        flags: &[&str],
        revisions: impl Iterator<Item = String>,
    ) -> Result<Vec<log::Commit>> {
        let log = self
            .checkout
            .git(["log", "-z", log::FORMAT])
            .args(flags)
            .args(["--stdin", "--"])
            // Otherwise git flushes the pipe after every commit.
            .env("GIT_FLUSH", "0")
            .input_lines(revisions);
        log.stream(|mut output| log::read(&mut output, self.config.notes.conventional))
    }

    /// The files that each commit changed against its first parent.
    ///
    /// Give them in the order of history: git keeps the last trees that it has unpacked.
    pub fn touched(&self, mut commits: Vec<&Oid>) -> Result<Touched> {
        const FEWEST: usize = 500;
        let mut seen = HashSet::new();
        commits.retain(|commit| seen.insert(*commit));
        let share = commits.len().div_ceil(rayon::current_num_threads());
        let shares = commits.par_chunks(share.max(FEWEST));
        let all: Result<Vec<_>> = shares.map(|share| self.diff_each(share)).collect();
        Ok(all?.into_iter().flatten().collect())
    }

    fn diff_each(&self, commits: &[&Oid]) -> Result<Touched> {
        let listed = self
            .checkout
            .git(DIFF_EACH)
            .args(["--raw", "-z"])
            .env("GIT_FLUSH", "0")
            .input_lines(commits)
            .read()?;
        let mut touched = Touched::new();
        let (mut fields, mut commit) = (listed.split_terminator('\0'), "");
        while let Some(field) = fields.next() {
            if field.starts_with(':') {
                let files = touched.entry(commit.into()).or_default();
                files.extend(fields.next().map(Utf8PathBuf::from));
            } else {
                commit = field;
            }
        }
        Ok(touched)
    }
}

/// Compares each commit on the standard input with its first parent.
pub const DIFF_EACH: [&str; 6] = [
    "diff-tree",
    "--stdin",
    "-r",
    "--root",
    "--no-renames",
    "--diff-merges=first-parent",
];
