//! Asks Cargo whether a lock file fits its manifests, as `--locked` demands.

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
        let output = cargo_update(repo, tree, lock)
            .arg("--workspace")
            .args(flags)
            .output()?;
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

/// Whether Cargo found the dependencies wrong, as opposed to being unable to look.
pub fn is_refusal(said: &str) -> bool {
    let verdicts = [
        "failed to select a version",
        "no matching package",
        "cyclic",
        "checksum for",
        "failed to parse lock",
    ];
    verdicts.iter().any(|it| said.contains(it)) && !said.contains("offline")
}

/// Runs `cargo update` with some arguments, and returns whether it succeeded.
pub fn update(
    repo: &Repo,
    tree: &Checkout,
    lock: &Utf8Path,
    args: &[String],
    offline: bool,
) -> Result<bool> {
    let update = cargo_update(repo, tree, lock)
        .args(args)
        .args(offline.then_some("--offline"));
    Ok(update.answer()?.is_some())
}

pub fn warn_unchecked(repo: &Repo, lock: &Utf8Path, said: &str) {
    let message = format!("Cargo cannot check {lock} here:\n{said}");
    let help = "`xship release` checks it before it builds";
    repo.session.reporter.warn(Error::new(message).help(help));
}

/// `cargo update` resolves without downloading any crate, unlike `cargo metadata`.
fn cargo_update(repo: &Repo, tree: &Checkout, lock: &Utf8Path) -> Call {
    Call::of(workspace::cargo(&tree.top.join(&repo.prefix)))
        .args(["update", "--quiet", "--color=never", "--manifest-path"])
        .arg(tree.top.join(lock).with_file_name("Cargo.toml"))
}
