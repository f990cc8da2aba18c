//! What a transaction has changed so far, stored so that the next run can undo it.

use std::{fmt, fs, mem};

use camino::{Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xship_base::error::{Context, Error, Result};
use xship_base::files;
use xship_changes::Oid;
use xship_project::generate;
use xship_project::project::Project;

use crate::checkout::Checkout;
use crate::index::Index;
use crate::repo::Repo;

#[derive(Deserialize, Serialize)]
pub struct Journal {
    command: Value,
    /// Where the checkout stood at the start.
    pub head: Oid,
    pub written: Vec<Written>,
    /// Whether generators may have written to the checkout.
    pub regenerates: bool,
    /// What they wrote, once all have finished.
    pub regenerated: Vec<Utf8PathBuf>,
    /// Each new tag's reference and commit.
    pub tags: Vec<(String, Oid)>,
    pub moves: Vec<Move>,
    /// What the command reports.
    pub result: Value,
}

#[derive(Deserialize, Serialize)]
pub struct Written {
    pub path: Utf8PathBuf,
    pub old: Option<String>,
    pub new: String,
}

/// A branch to create or move. It displays as a line for `git update-ref --stdin`.
#[derive(Deserialize, Serialize)]
pub struct Move {
    reference: String,
    old: Option<Oid>,
    new: Oid,
}

impl Move {
    pub fn new(branch: &str, old: Option<&Oid>, new: &Oid) -> Self {
        Self {
            reference: format!("refs/heads/{branch}"),
            old: old.cloned(),
            new: new.clone(),
        }
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.old {
            Some(old) => write!(f, "update {} {} {old}", self.reference, self.new),
            None => write!(f, "create {} {}", self.reference, self.new),
        }
    }
}

impl Repo<'_> {
    /// Settles a run that was interrupted. If it was this same command and had only its report
    /// left to give, returns that, so that repeating a bump does not release a second version.
    pub fn recover<T: DeserializeOwned>(&self, command: &Value) -> Result<Option<T>> {
        let path = Journal::path(self)?;
        if !path.exists() {
            return Ok(None);
        }
        let bytes = fs::read(&path).context(|| format!("cannot read {path}"))?;
        let mut journal: Journal = serde_json::from_slice(&bytes).map_err(|error| {
            Error::new(format!(
                "cannot read {path}, which an interrupted run left: {error}"
            ))
            .help("delete it, and look at `git status` and `git tag`")
        })?;
        let mut result = None;
        if journal.has_landed(self)? {
            let head = self.checkout.commit("HEAD")?;
            let is_latest = journal
                .moves
                .iter()
                .all(|it| it.old.is_none() || it.new == head);
            if journal.command == *command && is_latest {
                self.session
                    .reporter
                    .status("Finishing", "the run that was interrupted");
                result = serde_json::from_value(journal.result).ok();
            }
        } else {
            self.session
                .reporter
                .status("Undoing", "the run that was interrupted");
            journal.undo(self)?;
        }
        Journal::clear(self).map(|()| result)
    }
}

impl Journal {
    pub fn new(command: Value, head: Oid) -> Self {
        Self {
            command,
            head,
            written: Vec::new(),
            regenerates: false,
            regenerated: Vec::new(),
            tags: Vec::new(),
            moves: Vec::new(),
            result: Value::Null,
        }
    }

    /// Each of the user's worktrees has its own.
    fn path(repo: &Repo) -> Result<Utf8PathBuf> {
        let folder = repo
            .checkout
            .git(["rev-parse", "--absolute-git-dir"])
            .read()?;
        Ok(Utf8Path::new(&folder).join("xship/version-change.json"))
    }

    pub fn save(&self, repo: &Repo) -> Result<()> {
        let bytes = serde_json::to_vec(self).context(|| "cannot store the journal")?;
        files::replace(&Self::path(repo)?, &bytes)
    }

    pub fn clear(repo: &Repo) -> Result<()> {
        remove(&Self::path(repo)?)
    }

    /// Whether the branches have moved.
    pub fn has_landed(&self, repo: &Repo) -> Result<bool> {
        let git = &repo.checkout;
        for Move { reference, new, .. } in &self.moves {
            match git.resolve(reference)? {
                Some(tip) if git.resolve(new)?.is_some() && git.contains(&tip, new)? => {}
                _ => return Ok(false),
            }
        }
        Ok(!self.moves.is_empty())
    }

    pub fn undo(&mut self, repo: &Repo) -> Result<()> {
        let git = &repo.checkout;
        for (reference, commit) in &self.tags {
            // The user may have put the tagged commit on a branch since.
            let holders = [
                "for-each-ref",
                "--contains",
                commit,
                "refs/heads",
                "refs/remotes",
            ];
            if git.resolve(reference)?.as_ref() == Some(commit)
                && git.git(holders).read()?.is_empty()
            {
                git.git(["update-ref", "-d", reference]).run()?;
            }
        }
        self.restore_files(repo)
    }

    /// A file that the user has edited or committed since is left as it is.
    pub fn restore_files(&mut self, repo: &Repo) -> Result<()> {
        let git = &repo.checkout;
        if git.commit("HEAD")? != self.head {
            return Ok(());
        }
        let mut restored = Vec::new();
        for Written { path, old, new } in &self.written {
            let place = git.top.join(path);
            let now = fs::read_to_string(&place).ok();
            if now.as_ref() == Some(new) {
                match old {
                    Some(old) => files::replace(&place, old.as_bytes())?,
                    None => remove(&place)?,
                }
            } else if now != *old {
                continue;
            }
            restored.push(path.clone());
        }
        if mem::take(&mut self.regenerates) {
            restored.extend(self.restore_generated(repo)?);
        }
        let staged = git.staged()?;
        restored.retain(|path| staged.contains(path));
        self.written.clear();
        self.regenerated.clear();
        stage(git, &self.head, &restored)
    }

    fn restore_generated(&self, repo: &Repo) -> Result<Vec<Utf8PathBuf>> {
        let git = &repo.checkout;
        let Ok(project) = Project::load(repo.session) else {
            return Ok(Vec::new());
        };
        let changed = [
            "diff",
            "-z",
            "--name-only",
            "--no-renames",
            "--diff-filter=a",
            "HEAD",
            "--",
        ];
        let mut tracked = git.git(changed).paths()?;
        tracked.retain(|path| generate::is_generated(&project, &git.top.join(path)));
        let mut added = Vec::new();
        for path in self
            .regenerated
            .iter()
            .filter(|path| !tracked.contains(path))
        {
            if git.file_at("HEAD", path)?.is_none() && !git.ignores(path.as_str())? {
                remove(&git.top.join(path))?;
                added.push(path.clone());
            }
        }
        if !tracked.is_empty() {
            let index = Index::of(git, &self.head)?;
            index
                .git(&["checkout-index", "-f", "-z", "--stdin"])
                .input_paths(&tracked)
                .run()?;
        }
        Ok([tracked, added].concat())
    }
}

/// Makes the user's index hold some files as `commit` has them.
pub fn stage(git: &Checkout, commit: &Oid, paths: &[Utf8PathBuf]) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    let reset = [
        "reset",
        "-q",
        commit,
        "--pathspec-from-file=-",
        "--pathspec-file-nul",
    ];
    git.git(reset).input_paths(paths).run()
}

fn remove(path: &Utf8Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        other => other.context(|| format!("cannot remove {path}")),
    }
}
