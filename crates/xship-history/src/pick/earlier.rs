//! The changes that landed before a pick's own, and that its target branch lacks.

use std::collections::{BTreeSet, HashMap, HashSet};

use xship_base::error::Result;
use xship_changes::Oid;
use xship_changes::change::Change;

use super::step::Step;
use super::target::Target;
use crate::contents::BranchContents;
use crate::repo::Repo;

/// A change's place in the order of landing, and then a commit's place in that change.
pub type Position = (usize, usize);

/// The second number of a whole change, which follows its commits.
const WHOLE: usize = usize::MAX;
/// Enough of a commit's id to be unique in a long history.
const ID_LENGTH: usize = 12;

pub struct Earlier<'a> {
    steps: &'a [Step],
    changes: Vec<Change>,
    positions: HashMap<Oid, Position>,
    /// The changes that the branch has no backport of. A pick would skip the others.
    lacking: HashSet<Oid>,
}

impl<'a> Earlier<'a> {
    pub fn read(repo: &Repo, target: &'a Target) -> Result<Self> {
        let tips: Vec<_> = target
            .steps
            .iter()
            .map(|step| step.commit.clone())
            .collect();
        let (changes, contents) = BranchContents::with_lacking(repo, &target.base, &tips)?;
        let mut entries = repo.entries(&changes, &tips, None)?;
        contents.drop_copied(&mut entries);
        let mut positions = HashMap::new();
        for (at, change) in changes.iter().enumerate() {
            let members = change.members.iter().zip(0..).chain([(change, WHOLE)]);
            positions.extend(members.map(|(commit, rank)| (commit.id.clone(), (at, rank))));
        }
        Ok(Self {
            steps: &target.steps,
            changes,
            positions,
            lacking: entries.into_iter().map(|entry| entry.commit).collect(),
        })
    }

    pub fn get(&self, (at, rank): Position) -> &Change {
        self.changes[at]
            .members
            .get(rank)
            .unwrap_or(&self.changes[at])
    }

    /// The changes that hold these commits and can join `set`. Whole pull requests come first,
    /// and then single commits of those that have several.
    pub fn candidates(&self, commits: &[Oid], set: &BTreeSet<Position>) -> Vec<Position> {
        let own = self
            .steps
            .iter()
            .filter_map(|step| self.positions.get(&step.commit));
        let taken: Vec<_> = own.chain(set).collect();
        let is_free = |&(at, rank): &Position| {
            let overlaps = |it: &&Position| it.0 == at && (it.1 == rank || it.1.max(rank) == WHOLE);
            !taken.iter().any(overlaps) && self.lacking.contains(&self.changes[at].id)
        };
        let found = commits
            .iter()
            .filter_map(|id| self.positions.get(id).copied());
        let parts = found
            .clone()
            .filter(|&(at, _)| self.changes[at].members.len() > 1);
        let mut seen = HashSet::new();
        let all = found.map(|(at, _)| (at, WHOLE)).chain(parts);
        all.filter(|it| is_free(it) && seen.insert(*it)).collect()
    }

    /// The commits of `set` and of the pick, in the order in which they landed.
    pub fn sequence(&self, set: &BTreeSet<Position>) -> Vec<&Oid> {
        let (mut sequence, mut set) = (Vec::new(), set.iter().peekable());
        for step in self.steps {
            let own = self.positions.get(&step.commit);
            while let Some(&at) = set.next_if(|&at| own.is_none_or(|own| at < own)) {
                sequence.push(&self.get(at).id);
            }
            sequence.push(&step.commit);
        }
        sequence
    }

    /// Names each commit of the sequence by its pull request, where that stands for it alone.
    pub fn names(&self, set: &BTreeSet<Position>) -> Vec<String> {
        let name = |id: &Oid| {
            let message = self.positions.get(id).map(|&at| &self.get(at).message);
            let number = message.filter(|it| !it.is_backport()).and_then(|it| it.pr);
            let is_alike = |it: &&Change| it.id == *id || it.message.pr == number;
            match number {
                Some(number) if self.changes.iter().filter(is_alike).count() == 1 => {
                    number.to_string()
                }
                _ => id[..ID_LENGTH].to_owned(),
            }
        };
        self.sequence(set).into_iter().map(name).collect()
    }
}
