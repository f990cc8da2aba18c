//! A second checkout inside .git, where work is done without touching the user's files.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Context, Result};
use xship_base::files::{self, FolderLock};
use xship_changes::Oid;
use xship_project::project::Session;

use crate::checkout::Checkout;
use crate::repo::Repo;

/// Starts the name of a worktree that never outlives its run.
const SCRATCH: &str = "scratch-";

impl<'a> Repo<'a> {
    /// Keeps other runs from changing the repository.
    pub fn lock(&self) -> Result<FolderLock> {
        let lock = FolderLock::acquire(&self.state_dir, self.session.reporter)?;
        self.remove_scratch_worktrees().map(|()| lock)
    }

    /// A new empty folder for a worktree that may wait for the user.
    pub fn worktree_folder(&self) -> Result<Utf8PathBuf> {
        self.new_folder("tree-")
    }

    fn new_folder(&self, prefix: &str) -> Result<Utf8PathBuf> {
        files::create_dir(&self.state_dir)?;
        let folder = tempfile::Builder::new()
            .prefix(prefix)
            .tempdir_in(&self.state_dir);
        let folder = folder.context(|| format!("cannot create a folder in {}", self.state_dir))?;
        Utf8PathBuf::try_from(folder.keep()).context(|| "cannot name the worktree")
    }

    /// Removes the scratch worktrees of runs that were interrupted. The lock must be held.
    fn remove_scratch_worktrees(&self) -> Result<()> {
        let entries = self
            .state_dir
            .read_dir_utf8()
            .into_iter()
            .flatten()
            .flatten();
        entries
            .filter(|entry| entry.file_name().starts_with(SCRATCH))
            .try_for_each(|entry| self.remove_worktree(entry.path()))
    }

    /// Checks out all of a commit, detached, even where the user's own checkout is sparse.
    pub fn add_worktree(&self, path: &Utf8Path, commit: &Oid) -> Result<Checkout> {
        let whole = ["-c", "core.sparseCheckout=false"];
        let add = [
            "worktree",
            "add",
            "-q",
            "-f",
            "--detach",
            path.as_str(),
            commit,
        ];
        self.checkout.git(whole).args(add).run()?;
        Checkout::holding(path)
    }

    pub fn remove_worktree(&self, path: &Utf8Path) -> Result<()> {
        // The folder goes first, since git refuses one that holds submodules or was only half made.
        if path.exists() {
            fs::remove_dir_all(path).context(|| format!("cannot remove {path}"))?;
        }
        let forget = self
            .checkout
            .git(["worktree", "remove", "-f", "-f", path.as_str()]);
        forget.answer().map(drop)
    }

    /// Does some work in a worktree that is removed afterwards.
    pub fn in_worktree<T>(
        &self,
        commit: &Oid,
        work: impl FnOnce(&Checkout) -> Result<T>,
    ) -> Result<T> {
        let path = self.new_folder(SCRATCH)?;
        let done = self
            .add_worktree(&path, commit)
            .and_then(|tree| work(&tree));
        self.remove_worktree(&path).and(done)
    }

    /// The session as it would be if xship were run in a worktree, with that commit's own config.
    pub fn session_in(&self, tree: &Checkout) -> Session<'a> {
        let config = self.session.config.as_ref().map(|path| {
            let path = self.session.dir.join(path);
            let twin = path
                .strip_prefix(&self.checkout.top)
                .map(|it| tree.top.join(it));
            twin.ok().filter(|twin| twin.is_file()).unwrap_or(path)
        });
        Session {
            dir: tree.top.join(&self.prefix),
            config,
            ..self.session.clone()
        }
    }
}
