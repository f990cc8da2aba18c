//! Runs git in one work tree, with the user's hooks and recorded resolutions out of the way.

use std::ffi::OsStr;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Result};
use xship_base::git::Git;
use xship_base::process::Call;
use xship_changes::Oid;

pub struct Checkout {
    /// The top folder, which git's paths start from.
    pub top: Utf8PathBuf,
    pub plain: Git,
}

impl Checkout {
    pub fn holding(dir: &Utf8Path) -> Result<Self> {
        let outside = || {
            Error::new(format!("{dir} is not in a git repository"))
                .help("this command works on the history: run it in a clone")
        };
        let top = dir
            .ancestors()
            .find(|folder| folder.join(".git").exists())
            .ok_or_else(outside)?;
        Ok(Self {
            plain: Git::discover(top).ok_or_else(outside)?,
            top: top.to_owned(),
        })
    }

    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Call {
        self.git_with_hooks(["-c", "core.hooksPath=/dev/null"])
            .args(args)
    }

    pub fn git_with_hooks<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Call {
        let settings = [
            "i18n.commitEncoding=UTF-8",
            "rerere.enabled=false",
            "submodule.recurse=false",
        ];
        // A hook or an alias that runs xship sets these variables, and they would aim a worktree's
        // commands at the user's own files.
        self.plain
            .call(settings.into_iter().flat_map(|setting| ["-c", setting]))
            .env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE")
            .env_remove("GIT_WORK_TREE")
            .env("GIT_LITERAL_PATHSPECS", "1")
            .args(args)
    }

    pub fn resolve(&self, revision: &str) -> Result<Option<Oid>> {
        let commit = format!("{revision}^{{commit}}");
        let found = self.git(["rev-parse", "-q", "--verify", "--end-of-options", &commit]);
        Ok(found.answer()?.map(Oid))
    }

    /// The commit that the user named.
    pub fn commit(&self, revision: &str) -> Result<Oid> {
        self.resolve(revision)?.ok_or_else(|| {
            Error::new(format!("`{revision}` names no commit in this clone"))
                .help("check the spelling, or fetch it: git fetch --tags")
        })
    }

    pub fn contains(&self, tip: &Oid, commit: &Oid) -> Result<bool> {
        self.git(["merge-base", "--is-ancestor", commit, tip])
            .is_true()
    }

    /// The checked-out branch, unless HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let name = self.git(["symbolic-ref", "-q", "HEAD"]).answer()?;
        Ok(name.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())))
    }

    /// A file as a commit holds it, if it does.
    pub fn file_at(&self, commit: &str, path: &Utf8Path) -> Result<Option<String>> {
        let name = format!("{commit}:{path}");
        if let Some(text) = self.git(["cat-file", "blob", &name]).answer()? {
            return Ok(Some(text));
        }
        // A partial clone may list a file whose content it cannot fetch.
        let listed = self
            .git(["ls-tree", commit, "--", path.as_str()])
            .answer()?;
        if listed.is_some_and(|line| line.starts_with("100")) {
            return Err(Error::new(format!("git cannot read {name}"))
                .help("if this is a partial clone, run this where its remote can be reached"));
        }
        Ok(None)
    }

    /// The paths where the index differs from HEAD.
    pub fn staged(&self) -> Result<Vec<Utf8PathBuf>> {
        let list = ["diff-index", "--cached", "-z", "--name-only", "HEAD", "--"];
        self.git(list).paths()
    }

    /// The tracked files of one name, in any folder, from the top.
    pub fn tracked_named(&self, name: &str) -> Result<Vec<Utf8PathBuf>> {
        let listed = self.git(["ls-files", "-z", "--", &format!(":(glob)**/{name}")]);
        listed.env("GIT_LITERAL_PATHSPECS", "0").paths()
    }

    /// Whether git would ignore a path, which need not exist.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        let question = self.git(["check-ignore", "-q", "--", path]);
        Ok(question
            .env("GIT_LITERAL_PATHSPECS", "0")
            .answer()?
            .is_some())
    }
}
