//! Makes the GitHub release as a draft, uploads its files, and only then publishes it.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::Serialize;
use xship_base::digest::hash_file;
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::files;
use xship_history::forge::{Gh, releases};
use xship_history::{Repo, notes};
use xship_project::project::{Project, Session};

use super::assets;
use super::item::{Action, Item, already_published};
use super::options::Options;
use super::temp_folder::TempFolder;
use crate::output::verified::VerifiedOutput;

/// GitHub's limit.
const LONGEST_NOTES: usize = 125_000;

#[derive(Serialize)]
pub struct Summary {
    pub tag: String,
    /// `None` in a dry run, if the release is not there yet.
    pub url: Option<String>,
    pub draft: bool,
    pub prerelease: bool,
    /// Whether this run marks it as the repository's latest.
    pub latest: bool,
    /// `None` if the release was there already, and so keeps its own.
    pub notes: Option<String>,
    pub assets: Vec<Item>,
}

pub struct Release<'a> {
    gh: Gh<'a>,
    /// Whether it is a draft, or not there, before this run.
    hidden: bool,
    /// Holds each asset under its name.
    files: TempFolder,
    pub summary: Summary,
}

impl<'a> Release<'a> {
    pub fn plan(
        session: &'a Session<'a>,
        project: &Project,
        output: &VerifiedOutput,
        options: &Options,
    ) -> Result<Self> {
        let version = &output.manifest.version;
        let Some(commit) = &output.manifest.commit else {
            return Err(Error::new(
                "a GitHub release needs a commit, and this was built from none",
            )
            .help("commit, tag and release again, or pass --only images"));
        };
        let files = TempFolder::new()?;
        let mut assets = assets::gather(project, output, &files.path)?;
        let repo = Repo::open(session)?;
        let gh = repo.gh()?;
        let tags = project.config.tag_pattern()?;
        let tag = tags.name_of(version);
        check_tag(&gh, &tag, commit, repo.remote())?;

        let all = gh.releases()?;
        let tagged: Vec<_> = all.iter().filter(|it| it.tag_name == tag).collect();
        let earlier = match tagged[..] {
            [] => None,
            [release] => Some(release),
            _ => {
                return Err(Error::new(format!("GitHub has several releases of {tag}"))
                    .help("delete the drafts that you do not want"));
            }
        };
        if let Some(earlier) = earlier {
            compare(&gh, earlier, &files.path, &mut assets, options.overwrite)?;
        }
        let is_superseded = all
            .iter()
            .filter(|it| !it.draft && !it.prerelease)
            .filter_map(|release| tags.version_of(&release.tag_name))
            .any(|other| other.cmp_precedence(version).is_gt());
        let hidden = earlier.is_none_or(|release| release.draft);
        let draft = hidden && options.draft;
        let prerelease = earlier.map_or(output.is_preview(), |release| release.prerelease);
        let notes = earlier.is_none().then(|| notes(session, commit, options));
        let summary = Summary {
            url: earlier.map(|release| release.html_url.clone()),
            latest: hidden && !draft && !prerelease && !output.is_preview() && !is_superseded,
            notes: notes.transpose()?,
            tag,
            draft,
            prerelease,
            assets,
        };
        Ok(Self {
            gh,
            hidden,
            files,
            summary,
        })
    }

    pub fn send(&mut self, session: &Session) -> Result<()> {
        let (gh, summary) = (&self.gh, &mut self.summary);
        let tag = &summary.tag;
        if let Some(notes) = &summary.notes {
            session.reporter.status("Drafting", tag);
            summary.url = Some(gh.create_draft(tag, notes, summary.prerelease)?);
        }
        for asset in summary.assets.iter().filter(|asset| asset.action.sends()) {
            session.reporter.status("Uploading", &asset.name);
            let file = self.files.path.join(&asset.name);
            gh.upload(tag, &file, asset.action == Action::Replace)?;
        }
        if self.hidden && !summary.draft {
            session.reporter.status("Publishing", tag);
            summary.url = Some(gh.publish_draft(tag, summary.latest)?);
        }
        Ok(())
    }
}

/// Left to itself, GitHub would make the tag at the tip of the default branch.
fn check_tag(gh: &Gh, tag: &str, commit: &str, remote: &str) -> Result<()> {
    match gh.tagged_commit(tag)? {
        Some(tagged) if tagged == commit => Ok(()),
        Some(tagged) => Err(Error::new(format!(
            "on GitHub {tag} is the commit {tagged}, but these files were built from {commit}"
        ))
        .help(format!("check out {tag}, and release again"))),
        None => Err(Error::new(format!("GitHub has no tag {tag}")).help(format!(
            "push it with `git push {remote} {tag}`, or pass --only images"
        ))),
    }
}

/// Decides what to do with each asset that the release has already.
fn compare(
    gh: &Gh,
    release: &releases::Release,
    files: &Utf8Path,
    items: &mut [Item],
    overwrite: bool,
) -> Result<()> {
    let tag = &release.tag_name;
    let held = gh.assets(release)?.into_iter();
    let mut held: BTreeMap<_, _> = held.map(|asset| (asset.name.clone(), asset)).collect();
    let mut problems = Problems::default();
    for item in items.iter_mut() {
        let Some(asset) = held.remove(&item.name) else {
            continue;
        };
        let path = files.join(&item.name);
        let (sha256, size) = hash_file(&path).context(|| format!("cannot read {path}"))?;
        let same = asset.is_whole()
            && asset.size == size
            && gh.sha256_of(tag, &asset, &TempFolder::new()?.path)? == sha256;
        item.action = if same {
            Action::Present
        } else {
            Action::Replace
        };
        if !same && asset.is_whole() && !release.draft && !overwrite {
            problems.push(already_published(&format!("{} of {tag}", item.name)));
        }
    }
    let Some(unsent) = items.iter().find(|item| item.action.sends()) else {
        return check_leftovers(tag, held.keys().filter(|_| release.draft));
    };
    if release.immutable && !release.draft {
        return Err(Error::new(format!(
            "the release {tag} is immutable on GitHub, so it cannot take this {}",
            unsent.name
        ))
        .help("release a new version, and let `xship publish` make its release"));
    }
    if release.draft || items.iter().any(|item| item.action == Action::Replace) {
        problems.record(check_leftovers(tag, held.keys()));
    }
    problems.finish()
}

/// A file of an earlier build would go out beside this one's, with no checksum to cover it.
fn check_leftovers<'a>(tag: &str, names: impl Iterator<Item = &'a String>) -> Result<()> {
    let stale = names.filter(|name| assets::looks_released(name));
    let errors = stale.map(|name| {
        Error::new(format!(
            "the release {tag} holds {name}, which the manifest lacks"
        ))
        .help(format!(
            "remove it with `gh release delete-asset {tag} {name}`"
        ))
    });
    errors.reduce(Error::and).map_or(Ok(()), Err)
}

fn notes(session: &Session, commit: &str, options: &Options) -> Result<String> {
    let mut text = match &options.notes {
        Some(path) => files::read_source(&session.dir, path, files::TEXT_LIMIT)?
            .text
            .clone(),
        None => {
            let request = notes::NotesRequest {
                range: Some(format!("..{commit}")),
                packages: Vec::new(),
                lookup: options.lookup,
            };
            notes::run(session, &request)?.markdown()
        }
    };
    if text.chars().count() > LONGEST_NOTES {
        const ENDING: &str = "\n\nThe notes are cut short here, at GitHub's limit.";
        let room = text.floor_char_boundary(LONGEST_NOTES - ENDING.len());
        text.replace_range(text[..room].rfind('\n').unwrap_or(room).., ENDING);
        session.reporter.warn(
            Error::new(format!(
                "the notes are cut to GitHub's {LONGEST_NOTES} characters"
            ))
            .help("give shorter ones with --notes FILE"),
        );
    }
    Ok(text)
}
