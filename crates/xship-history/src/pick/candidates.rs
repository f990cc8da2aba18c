//! The fixes on the main branch that a release branch lacks.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use xship_base::error::Result;
use xship_base::pattern;
use xship_project::project::Session;

use super::base;
use crate::checkout::Oid;
use crate::contents::BranchContents;
use crate::entries::Entry;
use crate::github::Lookup;
use crate::repo::Repo;
use crate::reverts;

#[derive(Serialize)]
pub struct Candidates {
    /// In landing order, for each target in turn.
    pub candidates: Vec<Candidate>,
}

#[derive(Serialize)]
pub struct Candidate {
    pub target: String,
    pub pr: Option<u64>,
    pub commit: Oid,
    pub title: String,
    pub kinds: BTreeSet<String>,
}

pub fn candidates(session: &Session, targets: &[String], lookup: Lookup) -> Result<Candidates> {
    let repo = Repo::open(session)?;
    let fixes: BTreeSet<String> = match &repo.config.notes.fixes {
        Some(kinds) => kinds
            .iter()
            .map(|kind| kind.trim().to_lowercase())
            .collect(),
        None => ["bug", "regression", "security"].map(str::to_owned).into(),
    };
    let is_fix = |entry: &Entry| {
        if entry.statement.kinds.is_empty() {
            pattern!(r"(?i)^(?:\S+: *)?(?:bug|hot)?fix(?:e[sd])?\b").is_match(&entry.title)
        } else {
            !entry.statement.kinds.is_disjoint(&fixes)
        }
    };
    let (main, github) = (repo.main_tips()?, repo.github(lookup)?);
    let mut candidates = Vec::new();
    for base in base::bases(&repo, targets)? {
        let mut changes = repo.changes(&main, std::slice::from_ref(&base.tip))?;
        if let Some(github) = &github {
            github.fill(changes.iter_mut().collect())?;
        }
        let contents = BranchContents::of(&repo, &base.tip, &main)?;
        let mut entries = repo.entries(&changes, &main, github.as_ref())?;
        entries.retain(|entry| !contents.records(entry));
        contents.drop_adapted(&mut entries);
        // A revert that is left over undoes something that the branch has.
        let mut entries = reverts::cancel(entries);
        entries.retain(|entry| entry.is_revert || is_fix(entry));
        let mut listed = HashSet::new();
        let lacking = contents.lacking(&repo, entries)?.into_iter();
        let lacking = lacking.filter(|entry| listed.insert(entry.identity()));
        candidates.extend(lacking.map(|entry| Candidate {
            target: base.name.clone(),
            pr: entry.pr,
            commit: entry.diff,
            title: entry.title,
            kinds: entry.statement.kinds,
        }));
    }
    Ok(Candidates { candidates })
}
