//! Makes version commits with their tags and branches: all of them or none, even if it is killed.
//!
//! Each change goes into a journal before it is made. The branches move last and together, so a
//! run that got that far is done, and any other is undone.

mod checks;
mod edit;
mod journal;

use camino::Utf8PathBuf;
use serde::Serialize;
use serde_json::Value;
use xship_base::error::{Context, Error, Result};
use xship_base::files::{self, TEXT_LIMIT};
use xship_changes::Oid;

pub use edit::Edit;

use crate::checkout::Checkout;
use crate::config_check;
use crate::index::Index;
use crate::repo::Repo;
use checks::FittingLocks;
use journal::{Journal, Move, Written};

/// A commit to make and tag.
pub struct VersionCommit<'a> {
    pub edits: &'a [Edit],
    pub message: &'a str,
    pub tag: &'a str,
}

pub struct Transaction<'a> {
    repo: &'a Repo<'a>,
    journal: Journal,
}

impl Repo<'_> {
    /// `command` is what the user asked for, so that a repeat after an interruption is known.
    pub fn transaction<T: Serialize>(
        &self,
        command: Value,
        work: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        self.require_identity()?;
        let journal = Journal::new(command, self.checkout.commit("HEAD")?);
        let mut transaction = Transaction {
            repo: self,
            journal,
        };
        let done = work(&mut transaction).and_then(|result| {
            transaction.move_branches(&result)?;
            Ok(result)
        });
        if let Err(error) = &done
            && !transaction.journal.has_landed(self)?
            && let Err(more) = transaction.journal.undo(self)
        {
            return Err(error
                .clone()
                .and(more.help("the next bump or branch undoes the rest")));
        }
        Journal::clear(self)?;
        done.map_err(|error| error.help("nothing was changed"))
    }
}

impl Transaction<'_> {
    /// Edits the files in `tree`, and makes a tagged commit that no branch holds yet.
    /// Returns it, with the files that were regenerated.
    pub fn tagged_commit(
        &mut self,
        tree: &Checkout,
        draft: &VersionCommit,
    ) -> Result<(Oid, Vec<Utf8PathBuf>)> {
        let parent = tree.commit("HEAD")?;
        let index = Index::of(tree, &parent)?;
        let mut paths = committable(&index, draft.edits)?;
        let fitting = FittingLocks::take(self.repo, tree, draft.edits)?;
        let is_users = tree.top == self.repo.checkout.top;
        for Edit { path, text } in draft.edits.iter().filter(|_| is_users) {
            let exists = tree.top.join(path).exists();
            let old = exists.then(|| files::read_exact_text(&tree.top, path, TEXT_LIMIT));
            self.journal.written.push(Written {
                path: path.clone(),
                old: old.transpose()?,
                new: text.clone(),
            });
        }
        self.journal.regenerates = is_users;
        self.journal.save(self.repo)?;
        for Edit { path, text } in draft.edits {
            files::replace(&tree.top.join(path), text.as_bytes())?;
        }
        fitting.require_locked(self.repo, tree)?;
        let mut regenerated = checks::regenerate(self.repo, tree)?;
        if is_users {
            self.journal.regenerated.clone_from(&regenerated);
            self.journal.save(self.repo)?;
        }
        config_check::require_valid(self.repo, tree)?;
        regenerated.retain(|path| !tree.ignores(path.as_str()).unwrap_or(false));
        paths.extend(regenerated.iter().cloned());

        let add = [
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ];
        index.git(&add).input_paths(&paths).run()?;
        let content = index.git(&["write-tree"]).read()?;
        let signs = tree
            .git(["config", "--type=bool", "commit.gpgSign"])
            .answer()?;
        let commit = tree
            .git(["commit-tree", &content, "-p", &parent])
            .args((signs.as_deref() == Some("true")).then_some("-S"))
            .input(draft.message)
            .read()?;
        let commit = Oid(commit);
        self.journal
            .tags
            .push((format!("refs/tags/{}", draft.tag), commit.clone()));
        self.journal.save(self.repo)?;
        let subject = draft.message.lines().next().unwrap_or_default();
        tree.git([
            "tag",
            "-a",
            "--cleanup=whitespace",
            "-m",
            subject,
            "--",
            draft.tag,
            &commit,
        ])
        .run()?;
        Ok((commit, regenerated))
    }

    /// Takes back the edits to the user's files, after a commit that is for another branch.
    pub fn put_files_back(&mut self) -> Result<()> {
        self.journal.restore_files(self.repo)?;
        self.journal.save(self.repo)
    }

    pub fn create_branch(&mut self, name: &str, commit: &Oid) {
        self.journal.moves.push(Move::new(name, None, commit));
    }

    /// Readies the checked-out branch to move to the commit whose files are in the checkout.
    pub fn advance(&mut self, branch: &str, commit: &Oid) -> Result<()> {
        let (git, head) = (&self.repo.checkout, &self.journal.head);
        let differing = [
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--no-renames",
            head,
            commit,
        ];
        let paths = git.git(differing).paths()?;
        journal::stage(git, commit, &paths)?;
        self.journal
            .moves
            .push(Move::new(branch, Some(head), commit));
        Ok(())
    }

    fn move_branches(&mut self, result: &impl Serialize) -> Result<()> {
        self.journal.result = serde_json::to_value(result).context(|| "cannot store the result")?;
        self.journal.save(self.repo)?;
        let update = ["update-ref", "-m", "xship: set the version", "--stdin"];
        self.repo
            .checkout
            .git(update)
            .input_lines(&self.journal.moves)
            .run()
    }
}

/// The edited files that belong in the commit. Refuses one that holds uncommitted work.
fn committable(index: &Index, edits: &[Edit]) -> Result<Vec<Utf8PathBuf>> {
    let mut paths = Vec::new();
    for Edit { path, .. } in edits {
        let tree = index.tree;
        let committed = index
            .git(&["rev-parse", "-q", "--verify", &format!(":0:{path}")])
            .answer()?;
        if tree.top.join(path).exists() {
            let is_lock = path.file_name() == Some("Cargo.lock");
            if committed.is_none() && (is_lock || tree.ignores(path.as_str())?) {
                continue;
            }
            // `git status` passes over a file that is marked assume-unchanged or skip-worktree.
            let same = [
                "diff",
                "--quiet",
                "--no-ext-diff",
                "--no-textconv",
                "--",
                path.as_str(),
            ];
            if committed.is_none() || index.git(&same).answer()?.is_none() {
                return Err(
                    Error::new(format!("{path} holds work that is not committed"))
                        .help(format!("commit it first: git add {path}")),
                );
            }
        }
        paths.push(path.clone());
    }
    Ok(paths)
}
