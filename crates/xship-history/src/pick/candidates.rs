//! The fixes on the main branch that a release branch lacks.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use xship_base::error::Result;
use xship_changes::Oid;
use xship_project::project::Session;

use super::base;
use super::fixes::Fixes;
use crate::github::Lookup;
use crate::repo::Repo;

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
    let fixes = Fixes::new(&repo, lookup)?;
    let mut candidates = Vec::new();
    for base in base::bases(&repo, targets)? {
        let mut listed = HashSet::new();
        let lacking = fixes.on(&base.tip)?.lacking.into_iter();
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
