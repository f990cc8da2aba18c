//! Which commit is being released, and when it was made.

use camino::Utf8Path;
use semver::{BuildMetadata, Version};

use super::git::{Git, ReleaseTag, TagPattern};
use crate::error::{Context, Error, Result};

/// 2000-01-01, for a tree with no commit. Linters and zip refuse much older files.
const UNDATED: u32 = 946_684_800;

#[derive(Clone, Debug, Default)]
pub struct Stamp {
    pub commit: Option<String>,
    /// SOURCE_DATE_EPOCH, else the commit's time.
    pub time: u32,
    /// The highest release tag on HEAD.
    pub tag: Option<ReleaseTag>,
}

impl Stamp {
    pub fn read(root: &Utf8Path, tags: &TagPattern) -> Result<Self> {
        let mut stamp = Self {
            commit: None,
            time: UNDATED,
            tag: None,
        };
        if let Some(git) = Git::discover(root)
            && let Some(head) = git.head()?
        {
            stamp.time = head
                .time
                .try_into()
                .context(|| "the commit's date does not fit a package")?;
            stamp.commit = Some(head.id);
            stamp.tag = git.release_tags(tags, "--points-at=HEAD")?.pop();
        }
        if let Some(epoch) = std::env::var("SOURCE_DATE_EPOCH")
            .ok()
            .filter(|text| !text.trim().is_empty())
        {
            stamp.time = epoch.trim().parse().map_err(|_| {
                Error::new(format!(
                    "SOURCE_DATE_EPOCH is `{epoch}`, which is not a time that packages can hold"
                ))
                .help("set it to whole seconds since 1970, or unset it")
            })?;
        }
        Ok(stamp)
    }

    pub fn commit_or_unknown(&self) -> &str {
        self.commit.as_deref().unwrap_or("unknown")
    }
}

/// `<last tag>+git<commits since>.<sha>`, from 0.0.0 if there is no tag yet.
pub fn snapshot_version(root: &Utf8Path, tags: &TagPattern) -> Result<Version> {
    let no_history = || {
        Error::new("--snapshot needs a git commit to count from")
            .help("commit the workspace, or name a version with --version")
    };
    let git = Git::discover(root).ok_or_else(no_history)?;
    let head = git.head()?.ok_or_else(no_history)?;
    let last = git.release_tags(tags, "--merged=HEAD")?.pop();
    let range = last.as_ref().map_or("HEAD".to_owned(), |tag| {
        format!("refs/tags/{}..HEAD", tag.name)
    });
    // Where history is cut short, commits in the range seem to have no parents.
    if git.is_shallow()?
        && !git
            .read(["rev-list", "--max-parents=0", &range, "--"])?
            .is_empty()
    {
        return Err(Error::new(
            "--snapshot counts the commits since the last tag, and this shallow clone lacks them",
        )
        .help("run `git fetch --unshallow --tags`, or check out with fetch-depth: 0"));
    }
    let count = git.read(["rev-list", "--count", &range, "--"])?;
    let mut version = last.map_or(Version::new(0, 0, 0), |tag| tag.version);
    // The length is fixed, because git's own abbreviation grows with the clone.
    let own = format!("git{count}.{}", &head.id[..7]);
    let build = if version.build.is_empty() {
        own
    } else {
        format!("{}.{own}", version.build)
    };
    version.build = BuildMetadata::new(&build).context(|| "cannot spell the snapshot's version")?;
    Ok(version)
}
