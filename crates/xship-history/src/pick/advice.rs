//! Adds to a conflict's report the earlier changes with which the pick would apply.

use camino::Utf8PathBuf;
use xship_base::error::Result;
use xship_changes::Oid;

use super::apply::Applier;
use super::file_kinds::{FileKind, FileKinds};
use super::job::Options;
use super::outcome::{Outcome, Search};
use super::prerequisites::{self, Answer};
use super::step::Step;
use super::target::Target;
use crate::checkout::Checkout;
use crate::repo::Repo;

/// `tree` is where the conflict is. A failed search is a warning, since the conflict stands anyway.
pub fn add(repo: &Repo, tree: &Checkout, target: &Target, options: Options, outcome: &mut Outcome) {
    let reporter = repo.session.reporter;
    reporter.status("Searching", "for earlier changes that the pick needs");
    outcome.search = Some(
        search(repo, tree, target, options, outcome).unwrap_or_else(|error| {
            reporter.warn(error);
            Search::GaveUp
        }),
    );
}

fn search(
    repo: &Repo,
    tree: &Checkout,
    target: &Target,
    options: Options,
    outcome: &mut Outcome,
) -> Result<Search> {
    let kinds = FileKinds::of(repo, tree, !options.no_regenerate);
    let (needs, names) = match prerequisites::search(repo, target, &kinds)? {
        Answer::NothingHelps => return Ok(Search::NothingHelps),
        Answer::GaveUp => return Ok(Search::GaveUp),
        Answer::Found {
            needs,
            commits,
            names,
            has_merged_a_lock,
        } => {
            let is_lock = |path: &Utf8PathBuf| kinds.kind(path) == FileKind::Lock;
            let needs_cargo = has_merged_a_lock || outcome.conflicts.iter().any(is_lock);
            if needs_cargo && !applies_on_disk(repo, target, &commits, options)? {
                return Ok(Search::GaveUp);
            }
            (needs, names)
        }
    };
    let flags = [
        (options.signoff, "--signoff"),
        (options.no_regenerate, "--no-regenerate"),
        (options.push && !options.pr, "--push"),
        (options.pr, "--pr"),
    ];
    let flags = flags
        .into_iter()
        .filter_map(|(is_set, flag)| is_set.then_some(flag));
    let start = ["xship", "cherry-pick", &target.name].into_iter();
    let words = start.chain(names.iter().map(String::as_str)).chain(flags);
    outcome.command = shlex::try_join(words).ok();
    (outcome.needs, outcome.need_titles) = needs.into_iter().unzip();
    Ok(Search::Found)
}

/// Only Cargo can say that a merged lock file is right, and it needs the files.
fn applies_on_disk(
    repo: &Repo,
    target: &Target,
    commits: &[Oid],
    options: Options,
) -> Result<bool> {
    let mut changes = repo.commits(commits)?;
    changes.dedup_by(|a, b| a.id == b.id);
    let steps = changes
        .iter()
        .map(|it| Step::new(it, it.id.short().to_owned(), &[]));
    let target = Target {
        steps: steps.collect(),
        ..target.clone()
    };
    repo.in_worktree(&target.base, |tree| {
        let applied = Applier::proof(repo, tree, options).run_all(&target);
        Ok(applied.is_ok_and(|(_, conflicts)| conflicts.is_empty()))
    })
}
