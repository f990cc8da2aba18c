//! Asks Cargo whether a lock file fits its manifests, as `--locked` demands.

use std::process::Output;

use camino::Utf8Path;
use xship_base::error::{Error, Result};
use xship_base::process::Call;
use xship_project::workspace;

use crate::checkout::Checkout;
use crate::repo::Repo;

#[derive(PartialEq)]
pub enum LockState {
    Good,
    Stale,
    /// Cargo could not resolve the dependencies, and said this.
    Unknown(String),
}

/// Whether it is the lock file of the workspace that is released. Paths start at the top.
pub fn is_main(repo: &Repo, lock: &Utf8Path) -> bool {
    lock == repo.prefix.join("Cargo.lock")
}

/// Cargo reaches for the registry's index only if its cache cannot answer.
pub fn check(repo: &Repo, tree: &Checkout, lock: &Utf8Path) -> Result<LockState> {
    let ask = |flags: &[&str]| -> Result<LockState> {
        let output = update(repo, tree, lock, flags)?;
        let said = String::from_utf8_lossy(&output.stderr);
        Ok(if output.status.success() {
            LockState::Good
        } else if said.contains("was passed to prevent this") {
            LockState::Stale
        } else {
            LockState::Unknown(said.trim().to_owned())
        })
    };
    match ask(&["--locked", "--offline"])? {
        LockState::Unknown(said) if said.contains("offline") && !repo.session.offline => {
            ask(&["--locked"])
        }
        fit => Ok(fit),
    }
}

/// Has Cargo make the least change that fits the manifests, and says whether it could.
pub fn refresh(repo: &Repo, tree: &Checkout, lock: &Utf8Path) -> Result<bool> {
    Ok(update(repo, tree, lock, &["--offline"])?.status.success())
}

pub fn warn_unchecked(repo: &Repo, lock: &Utf8Path, said: &str) {
    let message = format!("Cargo cannot check {lock} here, with or without this change:\n{said}");
    let help = "`xship release` checks it before it builds";
    repo.session.reporter.warn(Error::new(message).help(help));
}

/// `cargo update` resolves without downloading any crate, unlike `cargo metadata`.
fn update(repo: &Repo, tree: &Checkout, lock: &Utf8Path, flags: &[&str]) -> Result<Output> {
    Call::of(workspace::cargo(&tree.top.join(&repo.prefix)))
        .args([
            "update",
            "--workspace",
            "--quiet",
            "--color=never",
            "--manifest-path",
        ])
        .arg(tree.top.join(lock).with_file_name("Cargo.toml"))
        .args(flags)
        .output()
}
