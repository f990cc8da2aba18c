//! Checks that a version commit builds with `--locked` and passes `verify`.

use camino::Utf8PathBuf;
use xship_base::error::{Error, Problems, Result};
use xship_project::generate::{self, Mode, Step};
use xship_project::project::Project;

use super::edit::Edit;
use crate::checkout::Checkout;
use crate::locks::{self, LockState};
use crate::repo::Repo;

/// The lock files that fitted their manifests before the version changed.
pub struct FittingLocks(Vec<Utf8PathBuf>);

impl FittingLocks {
    /// Refuses pins, translations and lock files that are already stale. A person must fix those.
    pub fn take(repo: &Repo, tree: &Checkout, edits: &[Edit]) -> Result<Self> {
        let session = repo.session_in(tree);
        let project = Project::load(&session)?;
        let mut problems = Problems::default();
        for step in [Step::Pins, Step::Translations] {
            problems.record(step.run(&session, &project, Mode::Check).result());
        }
        let mut fitting = Vec::new();
        for lock in tree.tracked_named("Cargo.lock")? {
            let is_main = locks::is_main(repo, &lock);
            if !is_main && edits.iter().all(|edit| edit.path != lock) {
                continue;
            }
            match locks::check(repo, tree, &lock)? {
                LockState::Good => fitting.push(lock),
                LockState::Stale if is_main => problems.push(
                    Error::new(format!("{lock} does not fit the manifests"))
                        .help("run `cargo update --workspace`, and commit the result"),
                ),
                LockState::Unknown(said) if is_main => locks::warn_unchecked(repo, &lock, &said),
                _ => {}
            }
        }
        problems.finish().map(|()| Self(fitting))
    }

    pub fn require_locked(&self, repo: &Repo, tree: &Checkout) -> Result<()> {
        for lock in &self.0 {
            let cause = match locks::check(repo, tree, lock)? {
                LockState::Good => continue,
                LockState::Stale => String::new(),
                LockState::Unknown(said) => format!(":\n{said}"),
            };
            return Err(
                Error::new(format!("{lock} would not fit the new version{cause}")).help(
                    "a crate outside this repository asks for the old one: upgrade it, or set the \
                 version by hand, run `cargo update --workspace`, commit, and bump to that version",
                ),
            );
        }
        Ok(())
    }
}

/// Returns the files that changed, from the top of the checkout.
pub fn regenerate(repo: &Repo, tree: &Checkout) -> Result<Vec<Utf8PathBuf>> {
    let session = repo.session_in(tree);
    let changed = generate::regenerate(&session, &Project::load(&session)?)?;
    Ok(changed.iter().map(|path| repo.prefix.join(path)).collect())
}
