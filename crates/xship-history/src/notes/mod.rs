//! Release notes for a range of the history.

mod check;
mod filter;
mod range;
mod render;
mod scope;
mod upgrades;

use xship_base::error::Result;
use xship_changes::change::Change;
use xship_changes::discard;
use xship_changes::note::split_by_answer;
use xship_changes::reverts;
use xship_project::project::Session;

pub use check::check;
pub(super) use range::{Range, previous_final};
pub use render::Notes;
pub use xship_changes::note::label;

use crate::contents::BranchContents;
use crate::github::Lookup;
use crate::repo::Repo;
use render::Sections;
use scope::Scope;

pub struct NotesRequest {
    /// `FROM..TO`, where either end may be left out.
    pub range: Option<String>,
    pub packages: Vec<String>,
    pub lookup: Lookup,
}

pub fn run(session: &Session, request: &NotesRequest) -> Result<Notes> {
    let repo = Repo::open(session)?;
    let (range, changes) = Range::read(&repo, request.range.as_deref().unwrap_or_default())?;
    let notes = compile(&repo, &range, changes, &request.packages, request.lookup)?;
    let (told, silent) = (notes.notes.len(), notes.missing.len());
    let summary = format!("{range}: {told} noted, {silent} without a note");
    session.reporter.status("Read", summary);
    Ok(notes)
}

/// With no packages named, the notes are those of everything.
pub(super) fn gather(
    repo: &Repo,
    range: &Range,
    packages: &[String],
    lookup: Lookup,
) -> Result<Notes> {
    compile(repo, range, range.changes(repo)?, packages, lookup)
}

fn compile(
    repo: &Repo,
    range: &Range,
    mut changes: Vec<Change>,
    packages: &[String],
    lookup: Lookup,
) -> Result<Notes> {
    let scope = Scope::of(repo, packages)?;
    let scope = scope.as_ref();
    let tips = [range.to.id.clone()];
    let start: Vec<_> = range.from.iter().map(|from| from.id.clone()).collect();
    let github = repo.github(lookup)?;
    if let Some(github) = &github {
        github.fill(changes.iter_mut().collect())?;
    }
    let mut entries = repo.entries(&changes, &tips, github.as_ref())?;
    // A start on another branch has released some of this range already, as backports.
    if let [from] = &start[..]
        && !changes.iter().any(|change| change.parents.contains(from))
    {
        let released = BranchContents::of(repo, from, &tips)?;
        released.drop_copied(&mut entries);
    }
    discard(changes);
    let mut entries = reverts::cancel(entries);
    if let Some(scope) = scope {
        scope.narrow(repo, &mut entries)?;
    }
    let (notes, missing) = split_by_answer(entries);
    Ok(Notes {
        from: range.from.as_ref().map(|from| from.name.clone()),
        to: range.to.name.clone(),
        notes,
        missing,
        pins: upgrades::pins(repo, range)?,
        dependencies: upgrades::dependencies(repo, range, scope)?,
        sections: Sections::of(&repo.config.notes),
    })
}
