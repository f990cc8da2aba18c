//! A fresh checkout of a commit, which leaves the user's repository as it is.

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Context, Error, Result};
use xship_base::git::Git;
use xship_project::project::{Project, Session};

/// Checks the commit out at `copy`, and returns the place in it of the workspace at `root`.
pub fn create(
    session: &Session,
    root: &Utf8Path,
    commit: &str,
    copy: &Utf8Path,
) -> Result<Utf8PathBuf> {
    let git = Git::discover(root).ok_or_else(|| {
        Error::new(format!("{root} is not in a git repository"))
            .help("run this in a clone that has the release's commit")
    })?;
    if !has_commit(&git, commit)? {
        return Err(
            Error::new(format!("this clone lacks the release's commit, {commit}"))
                .help(format!("fetch it, as with `git fetch origin {commit}`")),
        );
    }
    let top = Utf8PathBuf::from(git.read(["rev-parse", "--show-toplevel"])?);
    clone(session, &git, &top, commit, copy)?;
    Ok(copy.join(git.read(["rev-parse", "--show-prefix"])?))
}

/// A snapshot's commit may have been tagged since, and `release` would hold it to that tag.
pub fn drop_other_tags(copy: &Project, version: &semver::Version) -> Result<()> {
    let git = Git::discover(copy.root()).expect("a clone is a repository");
    for tag in git.release_tags(&copy.config.tag_pattern()?, "--points-at=HEAD")? {
        if tag.version.cmp_precedence(version).is_ne() {
            git.read(["tag", "--delete", "--", &tag.name])?;
        }
    }
    Ok(())
}

fn has_commit(git: &Git, commit: &str) -> Result<bool> {
    let name = format!("{commit}^{{commit}}");
    git.call(["rev-parse", "--quiet", "--verify", &name])
        .is_true()
}

fn clone(
    session: &Session,
    git: &Git,
    top: &Utf8Path,
    commit: &str,
    copy: &Utf8Path,
) -> Result<()> {
    git.read([
        "clone",
        "--quiet",
        "--shared",
        "--no-checkout",
        top.as_str(),
        copy.as_str(),
    ])?;
    let own = Git::discover(copy).expect("a clone is a repository");
    // A shallow source is not shared but fetched, which brings only its branches.
    if !has_commit(&own, commit)? {
        own.read(["fetch", "--quiet", "--update-shallow", "origin", commit])?;
    }
    own.read(["checkout", "--quiet", "--detach", commit])?;
    let pinned = own.call(["ls-tree", "-r", "-z", commit]).read()?;
    let submodules = pinned
        .split('\0')
        .filter_map(|line| line.strip_prefix("160000 commit ")?.split_once('\t'));
    for (commit, path) in submodules {
        let (source, target) = (top.join(path), copy.join(path));
        match Git::discover(&source).filter(|_| source.join(".git").exists()) {
            Some(inner) if has_commit(&inner, commit)? => {
                clone(session, &inner, &source, commit, &target)?;
                own.read(["submodule", "init", "--", path])?;
            }
            _ if session.offline => {
                return Err(
                    Error::new(format!("the submodule {path} lacks the commit {commit}"))
                        .help("fetch it there, or leave out --offline"),
                );
            }
            _ => {
                // A submodule's address may be relative to that of its parent.
                if let Some(url) = git.call(["remote", "get-url", "origin"]).answer()? {
                    own.read(["remote", "set-url", "--", "origin", &url])?;
                }
                let fetched =
                    own.read(["submodule", "update", "--init", "--recursive", "--", path]);
                fetched.context(|| format!("cannot fetch the submodule {path}"))?;
            }
        }
    }
    Ok(())
}
