//! Whether a branch already has a change that landed elsewhere.

use std::collections::{HashMap, HashSet};

use xship_base::error::Result;
use xship_changes::Oid;
use xship_changes::change::{Authorship, Change};
use xship_changes::entries::Entry;
use xship_changes::message::Name;
use xship_changes::reverts;

use crate::changes::DIFF_EACH;
use crate::repo::Repo;

/// What a branch has gained, and still has, since it parted from another.
///
/// Each value is the branch's commit that brought the change.
#[derive(Default)]
pub struct BranchContents {
    copied: HashMap<Name, Oid>,
    /// The numbers and titles of its commits. A pick made without `-x` keeps only these.
    titles: HashMap<(u64, String), Oid>,
    /// Of its commits that record no origin.
    authorships: HashMap<Authorship, Vec<Oid>>,
    reverted: HashSet<Name>,
    commits: HashMap<Oid, Oid>,
}

/// Entries that the branch has, each with the commit that brought it there.
type Copies = Vec<(Entry, Oid)>;

impl BranchContents {
    pub fn of(repo: &Repo, tip: &Oid, without: &[Oid]) -> Result<Self> {
        let tips = [tip.clone()];
        let changes = repo.changes(&tips, without)?;
        let mut contents = Self::default();
        for entry in reverts::cancel(repo.entries(&changes, &tips, None)?) {
            let landed = || entry.commit.clone();
            for name in &entry.copies {
                contents.copied.entry(name.clone()).or_insert_with(landed);
            }
            if entry.copies.is_empty() {
                contents
                    .titles
                    .extend(entry.pr.map(|pr| ((pr, entry.title.clone()), landed())));
                for authorship in authorships(&entry) {
                    contents
                        .authorships
                        .entry(authorship.clone())
                        .or_default()
                        .push(landed());
                }
            }
            contents
                .commits
                .extend(commits(&entry).map(|id| (id.clone(), landed())));
            contents.reverted.extend(entry.reverts);
        }
        Ok(contents)
    }

    /// Also returns the changes that `others` hold and the branch does not.
    pub fn with_lacking(repo: &Repo, tip: &Oid, others: &[Oid]) -> Result<(Vec<Change>, Self)> {
        let lacking = repo.history(others, std::slice::from_ref(tip))?;
        // The boundary rules out the same commits as `others`, and spares git a second walk.
        Ok((lacking.changes, Self::of(repo, tip, &lacking.boundary)?))
    }

    /// Takes out the entries that the branch's messages say it has, and those that it has as a
    /// hand-adapted backport which names no origin.
    pub fn drop_copied(&self, entries: &mut Vec<Entry>) -> Copies {
        let mut copies = self.drop_recorded(entries);
        copies.extend(self.drop_adapted(entries));
        copies
    }

    pub fn drop_recorded(&self, entries: &mut Vec<Entry>) -> Copies {
        if self.commits.is_empty() {
            return Vec::new();
        }
        take(entries, |entry| self.recorded_copy(entry))
    }

    pub fn recorded_copy(&self, entry: &Entry) -> Option<&Oid> {
        let copy = |id: &Oid| self.copied.get(&Name::Commit(id.clone()));
        whole_or_parts(&entry.diff, &entry.members, copy)
            .or_else(|| self.commits.get(&entry.diff))
            .or_else(|| entry.copies.iter().find_map(|name| self.copied.get(name)))
            .or_else(|| self.copied.get(&Name::Pull(entry.pr?)))
            .or_else(|| self.titles.get(&(entry.pr?, entry.title.clone())))
    }

    pub fn drop_adapted(&self, entries: &mut Vec<Entry>) -> Copies {
        if self.authorships.is_empty() {
            return Vec::new();
        }
        // A script can give several commits one time and title. Then the branch must have as many.
        let mut wanted = HashMap::<_, usize>::new();
        for authorship in entries.iter().flat_map(authorships) {
            if let Some((known, _)) = self.authorships.get_key_value(authorship) {
                *wanted.entry(known).or_default() += 1;
            }
        }
        let copy = |it: &Authorship| self.authorships.get(it)?.get(wanted[it] - 1);
        take(entries, |entry| {
            whole_or_parts(&entry.authorship, &entry.member_authorships, copy)
        })
    }

    /// Whether the branch has undone something that it inherited.
    pub fn reverted(&self, entry: &Entry) -> bool {
        entry.names.iter().any(|name| self.reverted.contains(name))
    }

    /// Takes out the entries that the branch has as the same patch.
    pub fn drop_same_patches(&self, repo: &Repo, entries: &mut Vec<Entry>) -> Result<Copies> {
        if entries.is_empty() || self.commits.is_empty() {
            return Ok(Vec::new());
        }
        let here = patch_ids(repo, self.commits.keys())?.into_iter();
        let here: HashMap<_, _> = here
            .filter_map(|(id, patch)| Some((patch, self.commits.get(&id)?)))
            .collect();
        let there = patch_ids(repo, entries.iter().flat_map(commits))?;
        let copy = |id: &Oid| here.get(there.get(id)?).copied();
        Ok(take(entries, |entry| {
            whole_or_parts(&entry.diff, &entry.members, copy)
        }))
    }
}

fn take<'a>(entries: &mut Vec<Entry>, copy: impl Fn(&Entry) -> Option<&'a Oid>) -> Copies {
    let taken = entries.extract_if(.., |entry| copy(entry).is_some());
    taken
        .filter_map(|entry| copy(&entry).map(|copy| (entry, copy.clone())))
        .collect()
}

/// The copy of a whole change, or else of the last of its commits if all of them have one.
fn whole_or_parts<'a, T>(
    whole: &T,
    parts: &[T],
    copy: impl Fn(&T) -> Option<&'a Oid>,
) -> Option<&'a Oid> {
    copy(whole).or_else(|| {
        parts
            .iter()
            .try_fold(None, |_, part| copy(part).map(Some))?
    })
}

fn authorships(entry: &Entry) -> impl Iterator<Item = &Authorship> {
    entry.member_authorships.iter().chain([&entry.authorship])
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
