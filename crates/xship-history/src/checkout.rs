//! Runs git in one work tree, with the user's hooks and recorded resolutions out of the way.

use std::ffi::OsStr;
use std::fmt;
use std::io::{Seek, Write};
use std::ops::Deref;
use std::process::{Command, Output};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use xship_base::error::{Context, Error, Result};
use xship_base::git::Git;

/// A commit's id. One that a message quotes may be abbreviated.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Oid(pub String);

impl Oid {
    pub fn short(&self) -> &str {
        self.get(..7).unwrap_or(self)
    }
}

impl From<&str> for Oid {
    fn from(hex: &str) -> Self {
        Self(hex.to_ascii_lowercase())
    }
}

impl Deref for Oid {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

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
        let mut command = self.plain.command();
        // A hook or an alias that runs xship sets these, and they would aim a worktree's commands
        // at the user's own files.
        for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
            command.env_remove(name);
        }
        for setting in [
            "i18n.commitEncoding=UTF-8",
            "rerere.enabled=false",
            "submodule.recurse=false",
        ] {
            command.args(["-c", setting]);
        }
        command.env("GIT_LITERAL_PATHSPECS", "1").args(args);
        Call {
            command,
            input: None,
        }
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
        let question = self.git(["merge-base", "--is-ancestor", commit, tip]);
        let output = question.output()?;
        match output.status.code() {
            Some(code @ (0 | 1)) => Ok(code == 0),
            _ => Err(failure(&output)),
        }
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

#[must_use]
pub struct Call {
    command: Command,
    input: Option<Vec<u8>>,
}

impl Call {
    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    pub fn input_lines(self, lines: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        let lines = lines.into_iter().map(|line| format!("{line}\n"));
        self.input(lines.collect::<String>())
    }

    /// For `-z --stdin`.
    pub fn input_paths(self, paths: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        self.input(
            paths
                .into_iter()
                .map(|path| format!("{path}\0"))
                .collect::<String>(),
        )
    }

    fn output(mut self) -> Result<Output> {
        let mut run = || {
            // Through a file, since a pipe in each direction can deadlock.
            if let Some(input) = &self.input {
                let mut file = tempfile::tempfile()?;
                file.write_all(input)?;
                file.rewind()?;
                self.command.stdin(file);
            }
            self.command.output()
        };
        run().context(|| "cannot run git")
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(failure(&output))
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    /// What it prints, without the final newline.
    pub fn read(self) -> Result<String> {
        Ok(text(&self.bytes()?))
    }

    /// What it prints under `-z`.
    pub fn paths(self) -> Result<Vec<Utf8PathBuf>> {
        Ok(self
            .read()?
            .split_terminator('\0')
            .map(Utf8PathBuf::from)
            .collect())
    }

    /// For a question that git answers with its exit code: what it prints, or `None` for no.
    pub fn answer(self) -> Result<Option<String>> {
        let output = self.output()?;
        Ok(output.status.success().then(|| text(&output.stdout)))
    }
}

fn failure(output: &Output) -> Error {
    Error::new(format!(
        "git failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    ))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_end_matches('\n')
        .to_owned()
}
