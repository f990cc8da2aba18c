//! What a release, or a release branch, changes in the workspace's changelogs.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use semver::Version;
use xship_base::error::{Error, Result};
use xship_base::files::{self, TEXT_LIMIT};
use xship_changes::Oid;
use xship_project::changelog::{Changelog, Release, place};
use xship_project::project::Project;
use xship_project::{generate, plan};

use crate::github::Lookup;
use crate::notes::{self, Notes, Range};
use crate::repo::Repo;
use crate::transaction::Edit;

/// Each changelog with the release in it, and the first of the new sections.
pub fn edits(
    repo: &Repo,
    project: &Project,
    version: &Version,
    tag: &str,
    lookup: Lookup,
) -> Result<(Vec<Edit>, Option<String>)> {
    let release = Release {
        version,
        tag,
        date: today()?,
    };
    let (root, reporter) = (project.root(), repo.session.reporter);
    let paths = handwritten(repo, project)?;
    // Where there are several changelogs, each covers its own packages. The workspace's covers all.
    let shared = place::find(None, Some(root)).and_then(|path| path.canonicalize_utf8().ok());
    let tells_all = |path: &Utf8PathBuf| paths.len() == 1 || shared.as_ref() == Some(path);
    let (mut edits, mut section, mut silent) = (Vec::new(), None, BTreeMap::new());
    for (path, packages) in &paths {
        let old = read(root, path)?;
        let mut changelog = Changelog::parse(&*old);
        if changelog.section(version).is_some() {
            let name = files::display(root, path);
            reporter.status("Keeping", format!("the section for {version} in {name}"));
            changelog.complete_release(&release);
        } else {
            let packages = if tells_all(path) { &[][..] } else { packages };
            let notes = notes_for(repo, version, &changelog, packages, lookup)?;
            section.get_or_insert(changelog.add_release(&release, &notes.changelog()));
            silent.extend(
                notes
                    .missing
                    .into_iter()
                    .map(|change| (change.commit, change.pr)),
            );
        }
        edits.extend(edit(path, &old, &changelog));
    }
    if let Some((commit, pr)) = silent.first_key_value() {
        let message = format!(
            "the changelog leaves out the changes that gave no note: {}, such as {}",
            silent.len(),
            notes::label(*pr, commit)
        );
        reporter.warn(Error::new(message).help("`xship notes` lists them"));
    }
    Ok((edits, section))
}

/// Each changelog without the unreleased entries that a branch cut at `commit` will release.
pub fn without_entries_of(repo: &Repo, project: &Project, commit: &Oid) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for path in handwritten(repo, project)?.keys() {
        let name = path.strip_prefix(&repo.checkout.top).unwrap_or(path);
        let cut = Changelog::parse(repo.checkout.file_at(commit, name)?.unwrap_or_default());
        let taken = cut.unreleased().map_or(&[][..], |section| &section.entries);
        if taken.iter().any(|entry| entry.is_item) {
            let old = read(project.root(), path)?;
            let mut changelog = Changelog::parse(&*old);
            changelog.remove(|section, entry| {
                section.version.is_none() && taken.iter().any(|it| it.words == entry.words)
            });
            edits.extend(edit(path, &old, &changelog));
        }
    }
    Ok(edits)
}

/// The changelogs that no generator or build step makes, or a new one where there is none at all.
fn handwritten(repo: &Repo, project: &Project) -> Result<BTreeMap<Utf8PathBuf, Vec<String>>> {
    let mut all = plan::changelogs(project);
    if all.is_empty() {
        all.insert(project.root().join(place::DEFAULT_NAME), Vec::new());
    }
    let mut kept = BTreeMap::new();
    for (path, packages) in all {
        if !generate::is_generated(project, &path) && !repo.checkout.ignores(path.as_str())? {
            kept.insert(path, packages);
        }
    }
    Ok(kept)
}

fn read(root: &Utf8Path, path: &Utf8Path) -> Result<String> {
    if path.exists() {
        return files::read_exact_text(root, path, TEXT_LIMIT);
    }
    Ok("# Changelog\n".to_owned())
}

fn edit(path: &Utf8Path, old: &str, changelog: &Changelog) -> Option<Edit> {
    (changelog.text() != old).then(|| Edit {
        path: path.to_owned(),
        text: changelog.text().to_owned(),
    })
}

/// A final release lists every change since the last final one. A pre-release lists only the
/// changes since the last release that the changelog has.
fn notes_for(
    repo: &Repo,
    version: &Version,
    changelog: &Changelog,
    packages: &[String],
    lookup: Lookup,
) -> Result<Notes> {
    let mut start = notes::previous_final(repo, &repo.checkout.commit("HEAD")?, true)?;
    if !version.pre.is_empty() {
        let mut merged = repo.release_tags("--merged=HEAD")?.into_iter();
        start = start.max(merged.rfind(|tag| changelog.section(&tag.version).is_some()));
    }
    notes::gather(
        repo,
        &Range::up_to_head(repo, start.as_ref())?,
        packages,
        lookup,
    )
}

fn today() -> Result<Date> {
    let now = match std::env::var("SOURCE_DATE_EPOCH") {
        Ok(seconds) if !seconds.trim().is_empty() => seconds
            .trim()
            .parse()
            .ok()
            .and_then(|seconds| Timestamp::from_second(seconds).ok())
            .ok_or_else(|| {
                Error::new(format!("SOURCE_DATE_EPOCH is `{seconds}`"))
                    .help("set it to a number of seconds since 1970")
            })?,
        _ => Timestamp::now(),
    };
    Ok(TimeZone::UTC.to_datetime(now).date())
}
