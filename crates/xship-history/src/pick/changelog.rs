//! Puts a picked changelog entry under the branch's "Unreleased".
//!
//! git goes by the lines around an entry, and on the branch those may have been released since.

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::Result;
use xship_base::files::{self, TEXT_LIMIT};
use xship_project::changelog::{Changelog, Entry, Section, place};
use xship_project::plan;
use xship_project::project::Project;

use super::step::Step;
use crate::checkout::Checkout;
use crate::repo::Repo;

/// Mends each changelog that the step has just changed, and takes it off `unmerged`.
pub fn settle(
    repo: &Repo,
    tree: &Checkout,
    step: &Step,
    unmerged: &mut Vec<Utf8PathBuf>,
) -> Result<()> {
    let mut touched = repo
        .touched(&[&step.commit].into())?
        .remove(&step.commit)
        .unwrap_or_default();
    let mut here = tree.staged()?;
    let mut configured = Vec::new();
    if !here.iter().all(|path| place::has_usual_name(path))
        && let Ok(project) = Project::load(&repo.session_in(tree))
    {
        configured.extend(plan::changelogs(&project).into_keys());
    }
    for paths in [&mut touched, &mut here] {
        paths.retain(|path| {
            place::has_usual_name(path) || configured.contains(&tree.top.join(path))
        });
        paths.dedup();
    }
    for path in &here {
        // git follows a changelog that has another name on the branch.
        let source = match &touched[..] {
            [only] if here.len() == 1 => only,
            _ => path,
        };
        if let Some(text) = merged(tree, step, source, path, unmerged.contains(path))? {
            files::replace(&tree.top.join(path), text.as_bytes())?;
            tree.git(["add", "--", path.as_str()]).run()?;
            unmerged.retain(|other| other != path);
        }
    }
    Ok(())
}

/// The branch's changelog with the step's entries; `None` leaves the file as git made it.
fn merged(
    tree: &Checkout,
    step: &Step,
    source: &Utf8Path,
    path: &Utf8Path,
    conflicts: bool,
) -> Result<Option<String>> {
    let ours = tree
        .git(["cat-file", "--filters", &format!("HEAD:{path}")])
        .bytes();
    let Some(ours) = ours.ok().and_then(|bytes| String::from_utf8(bytes).ok()) else {
        return Ok(None);
    };
    let Some(after) = tree.file_at(&step.commit, source)? else {
        return Ok(None);
    };
    let before = tree
        .file_at(&format!("{}^", step.commit), source)?
        .unwrap_or_default();
    let [ours, before, after] = [ours, before, after].map(Changelog::parse);
    let is_coming = |section: &Section| {
        section.is_pending
            || section
                .version
                .as_ref()
                .is_some_and(|it| ours.section(it).is_none())
    };
    let added = only_in(&after, &before, is_coming);
    let dropped = only_in(&before, &after, is_coming);
    let is_among = |entries: &[(&Section, &Entry)], entry: &Entry| {
        entries.iter().any(|(_, it)| it.words == entry.words)
    };
    if added.is_empty() && dropped.is_empty() {
        return Ok(None);
    }
    let mut result = if before.words_outside(is_coming) == after.words_outside(is_coming) {
        Changelog::parse(ours.text())
    } else if conflicts {
        return Ok(None);
    } else {
        let mut merged = Changelog::parse(files::read_exact_text(&tree.top, path, TEXT_LIMIT)?);
        merged.remove(|_, entry| is_among(&added, entry) && !ours.holds(&entry.words));
        merged
    };
    result.remove(|section, entry| section.is_pending && is_among(&dropped, entry));
    for (section, entry) in added {
        let unreleased = result
            .unreleased()
            .map_or(&[][..], |section| &section.entries);
        if unreleased.iter().all(|it| it.words != entry.words) {
            result.add_unreleased(&after, section, entry);
        }
    }
    Ok(Some(result.text().to_owned()))
}

/// The entries in some sections of `one` that `other` has in no such section.
fn only_in<'a>(
    one: &'a Changelog,
    other: &Changelog,
    counts: impl Fn(&Section) -> bool,
) -> Vec<(&'a Section, &'a Entry)> {
    let known = other
        .sections
        .iter()
        .filter(|it| counts(it))
        .flat_map(|it| &it.entries);
    let known: std::collections::HashSet<_> = known.map(|entry| &entry.words).collect();
    let sections = one.sections.iter().filter(|it| counts(it));
    sections
        .flat_map(|section| section.entries.iter().map(move |entry| (section, entry)))
        .filter(|(_, entry)| !known.contains(&entry.words))
        .collect()
}
