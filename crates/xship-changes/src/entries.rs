//! Works out each change's release notes, following backports to their originals.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rayon::prelude::*;

use crate::Oid;
use crate::change::{Authorship, Change};
use crate::message::Name;
use crate::statement::Statement;

/// A backport of a backport is usual. A longer chain than this is a loop.
const LONGEST_CHAIN: usize = 4;

/// One original piece of work, as a range holds it. A backport of two changes gives two entries.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The original's number, for a backport.
    pub pr: Option<u64>,
    /// The pull request that brought a backport here.
    pub backport: Option<u64>,
    /// The commit that it landed with.
    pub commit: Oid,
    /// The commit whose diff is this work alone, as far as there is one.
    pub diff: Oid,
    pub title: String,
    pub statement: Statement,
    /// If the notes come from a merge's commits, each one's statement, with the merge's labels.
    member_statements: Vec<Statement>,
    pub members: Vec<Oid>,
    pub authorship: Authorship,
    pub member_authorships: Vec<Authorship>,
    /// Every name that a revert may call it by.
    pub names: Vec<Name>,
    /// What it is a copy of: commits where they are recorded, else pull requests.
    pub copies: Vec<Name>,
    pub reverts: Vec<Name>,
    pub is_revert: bool,
}

impl Entry {
    /// The entry for a change's own message, without looking at what it is a backport of.
    fn own(change: &Change) -> Self {
        let message = &change.message;
        let members: Vec<_> = change
            .members
            .iter()
            .filter(|member| !member.message.is_backport())
            .collect();
        let messages = || members.iter().map(|member| &member.message);
        let reverts: Vec<_> = [message]
            .into_iter()
            .chain(messages())
            .flat_map(|it| it.reverts.clone())
            .collect();
        let only_reverts = members.iter().all(|member| member.message.is_revert);
        let mut entry = Self {
            pr: message.pr,
            backport: None,
            commit: change.id.clone(),
            diff: change.id.clone(),
            title: message.title.clone(),
            statement: message.statement.clone(),
            member_statements: Vec::new(),
            members: members.iter().map(|member| member.id.clone()).collect(),
            authorship: change.authorship(),
            member_authorships: members.iter().map(|member| member.authorship()).collect(),
            names: change.names().collect(),
            copies: Vec::new(),
            is_revert: !reverts.is_empty()
                && (message.is_revert || (only_reverts && !members.is_empty())),
            reverts,
        };
        entry.take_member_notes(messages().map(|message| &message.statement));
        entry
    }

    /// Takes the answers of a merge's commits, if it has none of its own.
    fn take_member_notes<'a>(&mut self, members: impl Iterator<Item = &'a Statement>) {
        if self.statement.answered() {
            return;
        }
        let mut brought = Statement::default();
        for member in members {
            brought.absorb(member);
            if !member.notes.is_empty() {
                let mut source = member.clone();
                source.add_labels(&self.statement);
                self.member_statements.push(source);
            }
        }
        self.statement.fill_from(&brought);
    }

    /// Falls back on the conventional titles of a change, and then of its commits.
    fn imply(mut self, change: &Change) -> Self {
        if let Some(implied) = &change.message.implied {
            self.statement.fill_from(implied);
        }
        self.take_member_notes(
            change
                .members
                .iter()
                .filter_map(|member| member.message.implied.as_deref()),
        );
        self
    }

    /// The statement whose labels belong to one of the notes.
    pub fn statement_of(&self, note: &String) -> &Statement {
        let source = self
            .member_statements
            .iter()
            .find(|source| source.notes.contains(note));
        source.unwrap_or(&self.statement)
    }

    /// Identifies the work across branches: by its pull request, else by its original commit.
    pub fn identity(&self) -> Name {
        let origin = self.copies.first().cloned();
        self.pr
            .map(Name::Pull)
            .or(origin)
            .unwrap_or_else(|| Name::Commit(self.diff.clone()))
    }
}

/// Values by name, where a commit may be asked for by the start of its id.
pub struct ByName<T>(BTreeMap<Name, Vec<T>>);

impl<T> ByName<T> {
    pub fn get(&self, name: &Name) -> &[T] {
        match (name, self.0.range(name..).next()) {
            (Name::Commit(start), Some((Name::Commit(id), found))) if id.starts_with(&**start) => {
                found
            }
            (_, Some((next, found))) if next == name => found,
            _ => &[],
        }
    }
}

impl<T> FromIterator<(Name, T)> for ByName<T> {
    fn from_iter<I: IntoIterator<Item = (Name, T)>>(pairs: I) -> Self {
        let mut map = BTreeMap::<_, Vec<_>>::new();
        for (name, value) in pairs {
            map.entry(name).or_default().push(value);
        }
        Self(map)
    }
}

/// The names of all that the changes are backports of.
pub fn origins(changes: &[Change]) -> BTreeSet<&Name> {
    let commits = changes
        .iter()
        .flat_map(|change| change.members.iter().chain([change]));
    commits.flat_map(|change| &change.message.origins).collect()
}

/// Like [`of`] but quicker, for changes that have no [`origins`].
pub fn without_backports(changes: &[Change]) -> Vec<Entry> {
    let own = |change| Entry::own(change).imply(change);
    changes.par_iter().map(own).collect()
}

/// The entries of `changes`, in the same order. The originals of backports are among them, or `elsewhere`.
pub fn of(changes: &[Change], elsewhere: &[Change]) -> Vec<Entry> {
    let originals = index(changes, elsewhere);
    let entries = changes
        .par_iter()
        .flat_map_iter(|change| expand(change, &originals, 0));
    entries.collect()
}

/// Finds a change by any of its names, or by one of its commits.
pub fn index<'a>(changes: &'a [Change], elsewhere: &'a [Change]) -> ByName<&'a Change> {
    let names = |change: &'a Change| {
        // A pick keeps its original's number in its title, but is not that pull request.
        let is_pick = change.message.is_backport()
            && change
                .message
                .pr
                .is_some_and(|pr| change.message.origins.contains(&Name::Pull(pr)));
        let members = change.members.iter().map(move |member| {
            let holder = if member.message.is_backport() {
                member
            } else {
                change
            };
            (Name::Commit(member.id.clone()), holder)
        });
        let own = change.names().skip(usize::from(is_pick));
        own.map(move |name| (name, change)).chain(members)
    };
    changes.iter().chain(elsewhere).flat_map(names).collect()
}

/// Turns a change into entries: one for each original that it backports, else its own.
fn expand(change: &Change, originals: &ByName<&Change>, depth: usize) -> Vec<Entry> {
    let mut own = Entry::own(change);
    let origins = &change.message.origins;
    let picks = change
        .members
        .iter()
        .filter(|member| member.message.is_backport());
    let mut parts: Vec<_> = picks
        .flat_map(|pick| expand(pick, originals, depth))
        .collect();
    // A commit is the more exact record: it may be one of several under the same number.
    let (commits, pulls): (Vec<_>, Vec<_>) = origins
        .iter()
        .cloned()
        .partition(|name| matches!(name, Name::Commit(_)));
    let mut covered: HashSet<Name> = parts.iter().flat_map(|part| part.names.clone()).collect();
    for name in commits
        .iter()
        .chain(&pulls)
        .filter(|_| depth < LONGEST_CHAIN)
    {
        if covered.contains(name) {
            continue;
        }
        for original in originals
            .get(name)
            .iter()
            .filter(|found| found.id != change.id)
        {
            for mut part in expand(original, originals, depth + 1) {
                covered.extend(part.names.iter().cloned());
                part.diff = change.id.clone();
                part.members.clone_from(&own.members);
                part.copies.extend(if commits.is_empty() {
                    vec![name.clone()]
                } else {
                    commits.clone()
                });
                parts.push(part);
            }
        }
    }
    if parts.is_empty() {
        own.names.extend(commits.iter().cloned());
        own.copies = if commits.is_empty() { pulls } else { commits };
        return vec![own.imply(change)];
    }
    overlay(own, parts)
        .into_iter()
        .map(|entry| entry.imply(change))
        .collect()
}

/// Lets a backport's own answer, where it gives one, overrule those of its parts.
fn overlay(mut own: Entry, mut parts: Vec<Entry>) -> Vec<Entry> {
    let answer = own.statement.clone();
    let alone = parts.len() == 1;
    for part in &mut parts {
        let had_notes = !part.statement.notes.is_empty();
        if answer.answered() {
            part.statement
                .notes
                .retain(|note| answer.notes.contains(note));
            part.statement.declined = true;
            own.statement
                .notes
                .retain(|note| !part.statement.notes.contains(note));
        }
        if alone && !own.statement.notes.is_empty() {
            // The number shown is the one where the words were written.
            if had_notes && part.statement.notes.is_empty() {
                part.pr = own.pr.or(part.pr);
            }
            part.statement.notes.append(&mut own.statement.notes);
        }
        if alone || part.statement.kinds.is_empty() {
            part.statement.add_labels(&answer);
        }
        if part.title.is_empty() {
            part.title.clone_from(&own.title);
        }
        part.pr = part.pr.or(own.pr);
        part.backport = own.pr.filter(|&pr| Some(pr) != part.pr);
        part.commit = own.commit.clone();
        part.names.extend(own.names.iter().cloned());
    }
    if !own.statement.notes.is_empty() {
        parts
            .iter()
            .for_each(|part| own.statement.add_labels(&part.statement));
        parts.push(own);
    }
    parts
}
