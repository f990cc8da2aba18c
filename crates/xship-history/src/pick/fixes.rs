//! The fixes that have landed on the main branch since a release branch parted from it.

use std::collections::BTreeSet;

use xship_base::error::Result;
use xship_base::pattern;
use xship_changes::Oid;
use xship_changes::body;
use xship_changes::discard;
use xship_changes::entries::Entry;
use xship_changes::reverts;

use crate::contents::BranchContents;
use crate::github::{GitHub, Lookup};
use crate::repo::Repo;

pub struct Fixes<'a> {
    repo: &'a Repo<'a>,
    pub main: Vec<Oid>,
    github: Option<GitHub<'a>>,
    kinds: BTreeSet<String>,
}

/// Both lists are in the order of landing.
pub struct Standing {
    pub lacking: Vec<Entry>,
    /// Each with the branch's commit that brought it.
    pub copied: Vec<(Entry, Oid)>,
}

impl<'a> Fixes<'a> {
    pub fn new(repo: &'a Repo<'a>, lookup: Lookup) -> Result<Self> {
        let kinds = match &repo.config.notes.fixes {
            Some(kinds) => kinds
                .iter()
                .map(|kind| kind.trim().to_lowercase())
                .collect(),
            None => ["bug", "regression", "security"].map(str::to_owned).into(),
        };
        Ok(Self {
            repo,
            main: repo.main_tips()?,
            github: repo.github(lookup)?,
            kinds,
        })
    }

    /// A revert counts, since it undoes something that a branch may have.
    fn is_fix(&self, entry: &Entry) -> bool {
        let title = || pattern!(r"(?i)^(?:\S+: *)?(?:bug|hot)?fix(?:e[sd])?\b");
        let says_fix = || body::mentions(&entry.title, "fix") && title().is_match(&entry.title);
        let kinds = &entry.statement.kinds;
        entry.is_revert
            || kinds.iter().any(|it| self.kinds.contains(it))
            || (kinds.is_empty() && says_fix())
    }

    pub fn on(&self, tip: &Oid) -> Result<Standing> {
        let (repo, github) = (self.repo, self.github.as_ref());
        let (mut changes, contents) = BranchContents::with_lacking(repo, tip, &self.main)?;
        if let Some(github) = github {
            github.fill(changes.iter_mut().collect())?;
        }
        let mut entries = repo.entries(&changes, &self.main, github)?;
        discard(changes);
        let mut copied = contents.drop_copied(&mut entries);
        copied.retain(|(entry, _)| self.is_fix(entry));
        let mut lacking = reverts::cancel(entries);
        lacking.retain(|entry| self.is_fix(entry));
        copied.extend(contents.drop_same_patches(repo, &mut lacking)?);
        Ok(Standing { lacking, copied })
    }
}
