//! Merges a pick's lock files, and keeps it from committing one that does not fit its manifests.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Context, Error, Result};
use xship_base::files;
use xship_changes::Oid;
use xship_project::merge::{LockMerge, Review};
use xship_project::workspace::Workspace;

use crate::checkout::Checkout;
use crate::locks::{self, LockState};
use crate::repo::Repo;

/// How often Cargo is asked about one lock file before the merge gives up.
const MOST_ROUNDS: usize = 24;

/// Checks what is staged in `tree`. After a clean pick of `picked`, it first tries to mend it.
pub fn require_fit(
    repo: &Repo,
    tree: &Checkout,
    picked: Option<&Oid>,
    resolved: &mut BTreeSet<Utf8PathBuf>,
) -> Result<()> {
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
        let is_unchecked = matches!(&fit, LockState::Unknown(said) if !locks::is_refusal(said));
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
        let place = tree.top.join(&lock);
        let by_git = fs::read(&place).ok();
        // A merge that Cargo could not check has been proved from the files, with a warning.
        if is_unchecked && picked.is_none() && resolved.contains(&lock) {
            continue;
        }
        if let Some(picked) = picked
            && merge(repo, tree, &lock, picked)?
        {
            resolved.extend((fs::read(&place).ok() != by_git).then_some(lock));
            continue;
        }
        let cause = match fit {
            // The worktree has no submodules, and no neighbours outside the repository.
            LockState::Unknown(said) if said.contains("(os error 2)") && !fitted_before()? => {
                locks::warn_unchecked(repo, &lock, &said);
                continue;
            }
            LockState::Unknown(said) => format!(":\n{said}"),
            _ => String::new(),
        };
        return Err(
            Error::new(format!("{lock} does not fit the manifests{cause}")).help(format!(
                "run `cargo update --workspace` in {}, then `xship cherry-pick --continue` here",
                place.parent().unwrap_or(&place)
            )),
        );
    }
    Ok(())
}

/// Stages the branch's lock file with the changes that `picked` made to it, and returns whether
/// it could. If not, the file is left as it was.
pub fn merge(repo: &Repo, tree: &Checkout, lock: &Utf8Path, picked: &Oid) -> Result<bool> {
    let place = tree.top.join(lock);
    let [before, after, branch] =
        [&format!("{picked}^"), &**picked, "HEAD"].map(|commit| tree.file_at(commit, lock));
    let (Some(before), Some(after), Some(branch)) = (before?, after?, branch?) else {
        return Ok(false);
    };
    // This fails while a manifest has conflict markers.
    let folder = place.parent().unwrap_or(&tree.top);
    let Some(workspace) = Workspace::load(folder).ok().filter(|it| it.root == folder) else {
        return Ok(false);
    };
    let by_git = fs::read(&place).context(|| format!("cannot read {place}"))?;
    for offline in [true, false]
        .into_iter()
        .filter(|&it| it || !repo.session.offline)
    {
        let Some(merge) = LockMerge::new(&before, &after, &branch, &workspace.crates) else {
            break;
        };
        if agree_with_cargo(repo, tree, lock, merge, offline)? {
            return tree
                .git(["add", "-f", "--", lock.as_str()])
                .run()
                .map(|()| true);
        }
    }
    files::replace(&place, &by_git).map(|()| false)
}

/// Writes proposals until Cargo takes one, and returns whether the file now holds a good one.
fn agree_with_cargo(
    repo: &Repo,
    tree: &Checkout,
    lock: &Utf8Path,
    mut merge: LockMerge,
    offline: bool,
) -> Result<bool> {
    let place = tree.top.join(lock);
    let mut rounds = 0..MOST_ROUNDS;
    'proposals: while let Some(proposal) = merge.propose() {
        files::replace(&place, proposal.text.as_bytes())?;
        match locks::check(repo, tree, lock)? {
            LockState::Good => return Ok(true),
            LockState::Unknown(said) if proposal.is_certain && !locks::is_refusal(&said) => {
                locks::warn_unchecked(repo, lock, &said);
                return Ok(true);
            }
            LockState::Unknown(said) if merge.resolve_clash(&said) => continue,
            LockState::Unknown(_) => break,
            LockState::Stale => {}
        }
        let mut request = vec!["--workspace".to_owned()];
        while rounds.next().is_some() && locks::update(repo, tree, lock, &request, offline)? {
            let by_cargo = fs::read_to_string(&place).context(|| format!("cannot read {place}"))?;
            match merge.review(&proposal, &by_cargo) {
                Review::Accept => return Ok(true),
                Review::ProposeAgain => continue 'proposals,
                Review::Insist { spec, precise } => {
                    let next = vec![format!("--package={spec}"), format!("--precise={precise}")];
                    if std::mem::replace(&mut request, next) == request {
                        break;
                    }
                }
                Review::Reject => break,
            }
        }
        break;
    }
    Ok(false)
}
