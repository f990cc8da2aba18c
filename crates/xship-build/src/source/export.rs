//! Writes out a commit with its submodules, whatever the checkout holds.

use camino::Utf8Path;
use xship_base::error::{Error, Result};
use xship_base::files;
use xship_base::git::Git;

/// The user's settings that would change the files.
const SETTINGS: [&str; 5] = [
    "core.sparseCheckout=false",
    "core.autocrlf=false",
    "core.eol=lf",
    "core.symlinks=true",
    "core.attributesFile=/dev/null",
];

/// `top` is the repository's checkout, and `index` a scratch file.
pub fn commit(top: &Utf8Path, commit: &str, into: &Utf8Path, index: &Utf8Path) -> Result<()> {
    let absent = || {
        Error::new(format!(
            "the source tarball needs the commit {commit} of {top}"
        ))
        .help("run `git submodule update --init --recursive`")
    };
    let git = Git::discover(top).filter(|_| top.join(".git").exists());
    let git = git.ok_or_else(absent)?;
    let run = |arguments: &[&str]| {
        git.call(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments)
            .env("GIT_INDEX_FILE", index)
            .env_remove("GIT_LFS_SKIP_SMUDGE")
            .read()
    };
    files::create_dir(into)?;
    run(&["read-tree", commit]).map_err(|error| error.and(absent()))?;
    run(&["checkout-index", "--all", &format!("--prefix={into}/")])?;
    let listed = run(&["ls-files", "-z", "--stage"])?;
    for (facts, name) in listed.split('\0').filter_map(|line| line.split_once('\t')) {
        if let ["160000", id, ..] = facts.split(' ').collect::<Vec<_>>()[..] {
            self::commit(&top.join(name), id, &into.join(name), index)?;
        }
    }
    Ok(())
}
