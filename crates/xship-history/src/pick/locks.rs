//! Keeps a pick from committing a lock file that does not fit its manifests.

use std::collections::HashSet;

use camino::Utf8Path;
use xship_base::error::{Error, Result};
use xship_project::workspace::lock::Lock;

use crate::checkout::{Checkout, Oid};
use crate::locks::{self, LockState};
use crate::repo::Repo;

/// Checks what is staged in `tree`. After a clean pick of `picked`, it first tries to mend it.
pub fn require_fit(repo: &Repo, tree: &Checkout, picked: Option<&Oid>) -> Result<()> {
    let staged = tree.staged()?;
    let is_cargos = |path: &Utf8Path| {
        matches!(path.file_name(), Some("Cargo.toml" | "Cargo.lock"))
            || path.iter().any(|part| part == ".cargo")
    };
    if !staged.iter().any(|path| is_cargos(path)) {
        return Ok(());
    }
    for lock in tree.tracked_named("Cargo.lock")? {
        let fit = locks::check(repo, tree, &lock)?;
        if fit == LockState::Good {
            continue;
        }
        let is_main = locks::is_main(repo, &lock);
        let fitted_before = || {
            let before =
                repo.in_worktree(&tree.commit("HEAD")?, |old| locks::check(repo, old, &lock));
            before.map(|fit| fit == LockState::Good)
        };
        // Another workspace may be a test's input, and broken on purpose.
        if !is_main && !fitted_before()? {
            continue;
        }
        let cause = match fit {
            // The worktree has no submodules, and no neighbours outside the repository.
            LockState::Unknown(said) if said.contains("(os error 2)") && !fitted_before()? => {
                locks::warn_unchecked(repo, &lock, &said);
                continue;
            }
            LockState::Unknown(said) => format!(":\n{said}"),
            _ => match picked {
                Some(picked) if repair(repo, tree, &lock, picked)? => continue,
                _ => String::new(),
            },
        };
        let place = tree.top.join(&lock);
        return Err(
            Error::new(format!("{lock} does not fit the manifests{cause}")).help(format!(
                "run `cargo update --workspace` in {}, then `xship cherry-pick --continue` here",
                place.parent().unwrap_or(&place)
            )),
        );
    }
    Ok(())
}

/// Lets Cargo mend the lock file, provided that it takes only crates that someone has chosen.
/// That covers a workspace's own crates, whose version differs from branch to branch.
fn repair(repo: &Repo, tree: &Checkout, lock: &Utf8Path, picked: &Oid) -> Result<bool> {
    let outside = |text: Option<String>| -> HashSet<_> {
        let lock: Lock = Lock::parse(&text.unwrap_or_default()).unwrap_or_default();
        let crates = lock.package.into_iter();
        crates
            .filter_map(|it| Some((it.source?, it.name, it.version)))
            .collect()
    };
    let chosen = &outside(tree.file_at("HEAD", lock)?) | &outside(tree.file_at(picked, lock)?);
    let is_mended = locks::refresh(repo, tree, lock)?
        && outside(std::fs::read_to_string(tree.top.join(lock)).ok()).is_subset(&chosen);
    let verb = if is_mended { "add" } else { "checkout" };
    tree.git([verb, "--", lock.as_str()])
        .run()
        .map(|()| is_mended)
}
