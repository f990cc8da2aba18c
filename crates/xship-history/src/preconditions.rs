//! What must hold before a command commits or tags.

use semver::Version;
use xship_base::error::{Error, Result};
use xship_project::preflight;

use crate::repo::Repo;

impl Repo<'_> {
    pub fn require_identity(&self) -> Result<()> {
        let known = self.checkout.git(["var", "GIT_COMMITTER_IDENT"]).answer()?;
        known.map(drop).ok_or_else(|| {
            Error::new("git does not know who is committing")
                .help("set user.name and user.email with `git config`")
        })
    }

    /// The checked-out branch, provided that a release may be committed to it.
    pub fn branch_to_commit_to(&self) -> Result<String> {
        let branch = self.checkout.current_branch()?.ok_or_else(|| {
            Error::new("HEAD is detached, so there is no branch to commit to")
                .help("check one out with `git switch`")
        })?;
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=no",
        ];
        if let Some(first) = self.checkout.git(status).paths()?.first() {
            let path = first.as_str().get(3..).unwrap_or_default();
            return Err(
                Error::new(format!("there are uncommitted changes, such as in {path}"))
                    .help("commit or stash them, so that the tag holds what you have tested"),
            );
        }
        let tracked = format!("{}/{branch}", self.remote());
        if let Some(theirs) = self.checkout.resolve(&format!("refs/remotes/{tracked}"))?
            && !self
                .checkout
                .contains(&self.checkout.commit("HEAD")?, &theirs)?
        {
            return Err(
                Error::new(format!("{branch} lacks commits that {tracked} has"))
                    .help("run `git pull` first"),
            );
        }
        Ok(branch)
    }

    /// Refuses a version that apt or dnf would not take for newer than an earlier release.
    pub fn require_ordered(&self, version: &Version) -> Result<()> {
        let tags = self.release_tags("--list")?;
        preflight::check_version_order(&self.config, version, &tags)
    }

    pub fn require_free_tag(&self, tag: &str, version: &Version) -> Result<()> {
        // With tags of two parts, v51.0.0 is the same release as v51.0.
        let twin = self
            .release_tags("--list")?
            .into_iter()
            .find(|it| it.version == *version);
        let tag = twin.as_ref().map_or(tag, |twin| &twin.name);
        let reference = format!("refs/tags/{tag}");
        if self
            .checkout
            .git(["check-ref-format", &reference])
            .answer()?
            .is_none()
        {
            return Err(Error::new(format!("git allows no tag named `{tag}`"))
                .help("change `tag` under [release]"));
        }
        match self.checkout.resolve(&reference)? {
            Some(commit) => Err(
                Error::new(format!("the tag {tag} exists, on {}", commit.short()))
                    .help("a version is released once: name a later one"),
            ),
            None => Ok(()),
        }
    }
}
