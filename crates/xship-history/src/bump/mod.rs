//! Sets the version, writes the changelog, commits and tags: all of it or none.

mod changelog;
mod level;
mod relock;
mod requirements;
mod rewrite;
pub(super) mod versions;

use camino::Utf8PathBuf;
use semver::Version;
use serde::{Deserialize, Serialize};
use xship_base::error::{Error, Result};
use xship_changes::Oid;
use xship_project::plan::version_to_bump;
use xship_project::project::{Project, Session};

pub(super) use changelog::without_entries_of;
pub use level::Level;

use crate::github::Lookup;
use crate::repo::Repo;
use crate::transaction::{Edit, VersionCommit};

pub struct BumpRequest {
    pub level: Level,
    pub lookup: Lookup,
    pub signoff: bool,
    pub dry_run: bool,
}

#[derive(Deserialize, Serialize)]
pub struct Bumped {
    pub previous: Version,
    pub version: Version,
    pub tag: String,
    /// `None` in a dry run.
    pub commit: Option<Oid>,
    pub branch: String,
    pub remote: String,
    /// How many earlier commits a push of the branch would send too.
    pub unpushed: usize,
    pub files: Vec<Utf8PathBuf>,
    /// The new section; `None` where the changelog had one for this version.
    pub changelog: Option<String>,
    pub dry_run: bool,
}

pub fn run(session: &Session, request: &BumpRequest) -> Result<Bumped> {
    let repo = Repo::open(session)?;
    let _lock = repo.lock()?;
    let command = serde_json::json!({ "bump": request.level });
    if let Some(finished) = repo.recover(&command)? {
        return Ok(finished);
    }
    let head = repo.checkout.commit("HEAD")?;
    let branch = repo.branch_to_commit_to()?;
    let project = Project::load(session)?;
    let previous = version_to_bump(&project)?;
    let version = request.level.after(&previous)?;
    let tag = repo.config.tag_pattern()?.name_of(&version);
    repo.require_free_tag(&tag, &version)?;
    require_matching_version(&repo, &branch, &version)?;

    repo.require_ordered(&version)?;

    let values = [
        ("version", &*version.to_string()),
        ("previous", &previous.to_string()),
        ("tag", &tag),
    ];
    let message = repo.render(&repo.config.bump.message, &values)?;
    let message = message.unwrap_or_else(|| format!("Release {version}"));
    let message = repo.version_message(&message, request.signoff)?;

    let mut edits = versions::edits(&project, &repo.checkout, &previous, &version)?;
    let (changelogs, section) = changelog::edits(&repo, &project, &version, &tag, request.lookup)?;
    edits.extend(changelogs);
    let edits = Edit::from_top(edits, &repo.checkout.top)?;
    let mut bumped = Bumped {
        previous,
        version,
        tag,
        commit: None,
        remote: repo.remote().to_owned(),
        unpushed: repo.unpushed(&head, &branch)?.len(),
        branch,
        files: edits.iter().map(|edit| edit.path.clone()).collect(),
        changelog: section,
        dry_run: request.dry_run,
    };
    if request.dry_run {
        return Ok(bumped);
    }
    repo.transaction(command, |work| {
        let draft = VersionCommit {
            edits: &edits,
            message: &message,
            tag: &bumped.tag,
        };
        let (commit, regenerated) = work.tagged_commit(&repo.checkout, &draft)?;
        work.advance(&bumped.branch, &commit)?;
        bumped.files.extend(regenerated);
        bumped.commit = Some(commit);
        Ok(bumped)
    })
}

/// Refuses a version that would sort wrongly on this branch.
fn require_matching_version(repo: &Repo, branch: &str, version: &Version) -> Result<()> {
    if let Some(series) = repo
        .branches
        .series_of(branch)
        .filter(|it| !it.holds(version))
    {
        return Err(
            Error::new(format!("{version} does not belong on {branch}")).help(format!(
                "this branch releases {series}.x: bump {}patch, rc or final",
                if series.minor.is_none() {
                    "minor, "
                } else {
                    ""
                }
            )),
        );
    }
    let merged = repo.release_tags("--merged=HEAD")?;
    match merged.last().filter(|tag| tag.version > *version) {
        Some(tag) => Err(Error::new(format!(
            "{version} is lower than {}, which {branch} holds",
            tag.name
        ))
        .help("name a higher version")),
        None => Ok(()),
    }
}
