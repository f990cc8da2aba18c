//! The range of commits that the notes cover.

use std::fmt;
use std::slice::from_ref;

use xship_base::error::{Error, Result};
use xship_base::git::ReleaseTag;
use xship_changes::Oid;
use xship_changes::change::Change;
use xship_changes::log::History;

use crate::repo::Repo;

#[derive(Clone)]
pub struct End {
    pub name: String,
    pub id: Oid,
}

pub struct Range {
    pub from: Option<End>,
    pub to: End,
}

impl Range {
    /// Parses `FROM..TO`, and also returns the changes in it.
    pub fn read(repo: &Repo, text: &str) -> Result<(Self, Vec<Change>)> {
        if text.contains("...") {
            return Err(
                Error::new(format!("`{text}` has three dots")).help("write the range as FROM..TO")
            );
        }
        let (from, to) = text.split_once("..").unwrap_or((text, ""));
        let end = |name: &str| -> Result<End> {
            // A branch that was never checked out exists only as a remote-tracking branch.
            let tracked = format!("refs/remotes/{}/{name}", repo.remote());
            let id = repo
                .checkout
                .commit(name)
                .or_else(|error| repo.checkout.resolve(&tracked)?.ok_or(error))?;
            Ok(End {
                name: name.to_owned(),
                id,
            })
        };
        let to = end(Some(to.trim())
            .filter(|to| !to.is_empty())
            .unwrap_or("HEAD"))?;
        if from.trim().is_empty() {
            return Self::since_previous_final(repo, to);
        }
        let from = end(from.trim())?;
        let changes = repo.changes(from_ref(&to.id), from_ref(&from.id))?;
        if changes.is_empty() && from.id != to.id && repo.checkout.contains(&from.id, &to.id)? {
            return Err(Error::new(format!("{} comes after {}", from.name, to.name))
                .help(format!("put the older first: {}..{}", to.name, from.name)));
        }
        Ok((
            Self {
                from: Some(from),
                to,
            },
            changes,
        ))
    }

    /// To find the start, git would walk the whole range once more. So the highest release is tried
    /// first, which is the start if the walk ends at it.
    fn since_previous_final(repo: &Repo, to: End) -> Result<(Self, Vec<Change>)> {
        let guess = repo
            .release_tags("--list")?
            .into_iter()
            .rfind(|tag| tag.version.pre.is_empty());
        let likely = Self::since(repo, guess.as_ref(), to.clone())?;
        let from = likely.from.as_ref().map(|from| from.id.clone());
        let History { changes, boundary } = repo.history(from_ref(&to.id), from.as_slice())?;
        if from.is_none_or(|from| from != to.id && boundary.contains(&from)) {
            return Ok((likely, changes));
        }
        let start = previous_final(repo, &to.id, false)?;
        let range = Self::since(repo, start.as_ref(), to)?;
        let changes = if start == guess {
            changes
        } else {
            range.changes(repo)?
        };
        Ok((range, changes))
    }

    pub fn changes(&self, repo: &Repo) -> Result<Vec<Change>> {
        let start = self.from.as_ref().map(|from| from.id.clone());
        repo.changes(from_ref(&self.to.id), start.as_slice())
    }

    pub fn up_to_head(repo: &Repo, start: Option<&ReleaseTag>) -> Result<Self> {
        let name = "HEAD".to_owned();
        let id = repo.checkout.commit(&name)?;
        Self::since(repo, start, End { name, id })
    }

    fn since(repo: &Repo, start: Option<&ReleaseTag>, to: End) -> Result<Self> {
        let end = |tag: &ReleaseTag| -> Result<End> {
            Ok(End {
                id: repo.checkout.commit(&format!("refs/tags/{}", tag.name))?,
                name: tag.name.clone(),
            })
        };
        Ok(Self {
            from: start.map(end).transpose()?,
            to,
        })
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.from {
            Some(from) => write!(f, "{}..{}", from.name, self.to.name),
            None => write!(f, "all of {}", self.to.name),
        }
    }
}

/// The last final release before `tip`, or at it if `inclusive`.
///
/// X.Y.0 counts even where it was tagged on its release branch, once `tip` has moved on to a later
/// version. The patch releases there do not, so that the answer stays the same as they are made.
pub fn previous_final(repo: &Repo, tip: &Oid, inclusive: bool) -> Result<Option<ReleaseTag>> {
    let merged = repo.release_tags(&format!("--merged={tip}"))?;
    let Some(highest) = merged.last().map(|tag| &tag.version) else {
        return Ok(None);
    };
    let at_tip = if inclusive {
        Vec::new()
    } else {
        repo.release_tags(&format!("--points-at={tip}"))?
    };
    let opens_series = |tag: &ReleaseTag| {
        let series = repo.branches.series_for(&tag.version);
        tag.version.patch == 0 && (series.minor.is_some() || tag.version.minor == 0)
    };
    let earlier = |tag: &ReleaseTag| {
        merged.binary_search(tag).is_ok() || (opens_series(tag) && tag.version < *highest)
    };
    let mut all = repo.release_tags("--list")?.into_iter();
    Ok(all.rfind(|tag| tag.version.pre.is_empty() && earlier(tag) && !at_tip.contains(tag)))
}
