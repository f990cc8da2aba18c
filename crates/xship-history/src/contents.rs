//! Whether a branch already has a change that landed elsewhere.

use std::collections::{HashMap, HashSet};

use xship_base::error::Result;

use crate::changes::{Authorship, DIFF_EACH};
use crate::checkout::Oid;
use crate::entries::Entry;
use crate::message::Name;
use crate::repo::Repo;
use crate::reverts;

/// What a branch has gained, and still has, since it parted from another.
pub struct BranchContents {
    copied: HashSet<Name>,
    /// The numbers and titles of its commits. A pick made without `-x` keeps only these.
    titles: HashSet<(u64, String)>,
    /// How many of its commits that record no origin have each authorship.
    authorships: HashMap<Authorship, usize>,
    reverted: HashSet<Name>,
    commits: HashSet<Oid>,
}

impl BranchContents {
    pub fn of(repo: &Repo, tip: &Oid, without: &[Oid]) -> Result<Self> {
        let tips = [tip.clone()];
        let changes = repo.changes(&tips, without)?;
        let entries = reverts::cancel(repo.entries(&changes, &tips, None)?);
        let own = entries.iter().filter(|entry| entry.copies.is_empty());
        Ok(Self {
            copied: entries
                .iter()
                .flat_map(|entry| entry.copies.clone())
                .collect(),
            authorships: count_authorships(own.clone()),
            titles: own
                .filter_map(|entry| Some((entry.pr?, entry.title.clone())))
                .collect(),
            reverted: entries
                .iter()
                .flat_map(|entry| entry.reverts.clone())
                .collect(),
            commits: entries.iter().flat_map(commits).cloned().collect(),
        })
    }

    /// Whether the branch's messages say that it has this.
    pub fn records(&self, entry: &Entry) -> bool {
        let has = |id: &Oid| self.copied.contains(&Name::Commit(id.clone()));
        has(&entry.diff)
            || self.commits.contains(&entry.diff)
            || (!entry.members.is_empty() && entry.members.iter().all(has))
            || entry.copies.iter().any(|name| self.copied.contains(name))
            || entry.pr.is_some_and(|pr| {
                self.copied.contains(&Name::Pull(pr))
                    || self.titles.contains(&(pr, entry.title.clone()))
            })
    }

    /// Drops the entries that the branch has as a hand-adapted backport which names no origin.
    pub fn drop_adapted(&self, entries: &mut Vec<Entry>) {
        // A script can give several commits one time and title. Then the branch must have as many.
        let wanted = count_authorships(entries.iter());
        let has =
            |authorship: &Authorship| self.authorships.get(authorship) >= wanted.get(authorship);
        entries.retain(|entry| {
            let members = &entry.member_authorships;
            !has(&entry.authorship) && (members.is_empty() || !members.iter().all(has))
        });
    }

    /// Whether the branch has undone something that it inherited.
    pub fn reverted(&self, entry: &Entry) -> bool {
        entry.names.iter().any(|name| self.reverted.contains(name))
    }

    /// Those of `entries` that the branch neither records nor has as the same patch.
    pub fn lacking(&self, repo: &Repo, mut entries: Vec<Entry>) -> Result<Vec<Entry>> {
        entries.retain(|entry| !self.records(entry));
        if entries.is_empty() || self.commits.is_empty() {
            return Ok(entries);
        }
        let here: HashSet<String> = patch_ids(repo, &self.commits)?.into_values().collect();
        let there = patch_ids(repo, entries.iter().flat_map(commits))?;
        let has = |id: &Oid| there.get(id).is_some_and(|patch| here.contains(patch));
        entries.retain(|entry| {
            !has(&entry.diff) && (entry.members.is_empty() || !entry.members.iter().all(has))
        });
        Ok(entries)
    }
}

fn count_authorships<'a>(entries: impl Iterator<Item = &'a Entry>) -> HashMap<Authorship, usize> {
    let mut counts = HashMap::new();
    for entry in entries {
        for authorship in entry.member_authorships.iter().chain([&entry.authorship]) {
            *counts.entry(authorship.clone()).or_default() += 1;
        }
    }
    counts
}

fn commits(entry: &Entry) -> impl Iterator<Item = &Oid> {
    entry.members.iter().chain([&entry.diff])
}

fn patch_ids<'a>(
    repo: &Repo,
    commits: impl IntoIterator<Item = &'a Oid>,
) -> Result<HashMap<Oid, String>> {
    let git = &repo.checkout;
    // `--full-index` tells two changes of one binary file apart.
    let patches = git
        .git(DIFF_EACH)
        .args(["-p", "--full-index"])
        .input_lines(commits);
    let ids = git
        .git(["patch-id", "--stable"])
        .input(patches.bytes()?)
        .read()?;
    let pairs = ids.lines().filter_map(|line| line.split_once(' '));
    Ok(pairs
        .map(|(patch, commit)| (commit.into(), patch.to_owned()))
        .collect())
}
