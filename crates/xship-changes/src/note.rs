//! The notes that a range's entries give, and the entries that give none.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use crate::entries::Entry;
use crate::markdown::bullet;
use crate::{Oid, discard};

#[derive(Serialize)]
pub struct Note {
    pub pr: Option<u64>,
    pub commit: Oid,
    pub title: String,
    pub text: String,
    pub kinds: BTreeSet<String>,
    pub sigs: BTreeSet<String>,
    pub action_required: bool,
    pub backport_pr: Option<u64>,
}

#[derive(Serialize)]
pub struct Missing {
    pub pr: Option<u64>,
    pub commit: Oid,
    pub title: String,
}

impl Note {
    /// As an item of a Markdown list.
    pub fn bullet(&self) -> String {
        let mut source = label(self.pr, &self.commit);
        source.extend(self.sigs.iter().map(|sig| format!(", sig/{sig}")));
        bullet(&format!("{} ({source})", self.text))
    }
}

/// How people name a change.
pub fn label(pr: Option<u64>, commit: &Oid) -> String {
    pr.map_or_else(|| commit.short().to_owned(), |pr| format!("#{pr}"))
}

/// Lists each piece of work once, though it landed as several commits or on two branches.
pub fn split_by_answer(entries: Vec<Entry>) -> (Vec<Note>, Vec<Missing>) {
    let (answered, silent): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| entry.statement.answered());
    let mut listed: HashSet<_> = answered.iter().map(|entry| entry.identity()).collect();
    let mut told = HashSet::new();
    let mut notes = Vec::new();
    for entry in &answered {
        for text in &entry.statement.notes {
            if told.insert((entry.identity(), text)) {
                let source = entry.statement_of(text);
                notes.push(Note {
                    pr: entry.pr,
                    commit: entry.commit.clone(),
                    title: entry.title.clone(),
                    text: text.clone(),
                    kinds: source.kinds.clone(),
                    sigs: source.sigs.clone(),
                    action_required: source.requires_action(text),
                    backport_pr: entry.backport,
                });
            }
        }
    }
    let missing = silent
        .into_iter()
        .filter(|entry| listed.insert(entry.identity()))
        .map(|entry| Missing {
            pr: entry.pr,
            commit: entry.commit.clone(),
            title: entry.title.clone(),
        });
    let missing = missing.collect();
    discard(entries);
    (notes, missing)
}
