//! The release tags of a clone that may lack some of them.

use xship_base::error::{Error, Result};
use xship_base::git::{Git, ReleaseTag};

use crate::project::{Project, Session};

/// A tag, and what git can find its commit by.
pub struct Tagged {
    pub tag: ReleaseTag,
    pub object: String,
}

/// The remote's release tags, if this clone was made in a way that leaves some of them out.
pub fn unfetched(session: &Session, project: &Project, git: &Git) -> Result<Vec<Tagged>> {
    let remote = remote(project);
    let setting = |key| git.read(["config", "--default=", &format!("remote.{remote}.{key}")]);
    let branches = setting("fetch")?;
    let has_all_branches = branches.is_empty() || branches.contains('*');
    if !git.is_shallow()? && has_all_branches && setting("tagOpt")? != "--no-tags" {
        return Ok(Vec::new());
    }
    let listed = ask_remote(
        session,
        git,
        &["ls-remote", "--tags", "--refs", "--", remote],
    );
    let listed = listed.map_err(|cause| {
        Error::new(format!(
            "this clone is shallow or partial, and the tags of {remote} cannot be listed: {cause}"
        ))
    })?;
    let pattern = project.config.tag_pattern()?;
    let tags = listed.lines().filter_map(|line| {
        let (object, name) = line.split_once("\trefs/tags/")?;
        let tag = ReleaseTag {
            version: pattern.version_of(name)?,
            name: name.to_owned(),
        };
        let object = object.to_owned();
        Some(Tagged { tag, object })
    });
    Ok(tags.collect())
}

/// The tag's commit, fetched without its history if the clone lacks it.
pub fn commit(session: &Session, project: &Project, git: &Git, tagged: &Tagged) -> Result<String> {
    let resolve = || {
        git.read([
            "rev-parse",
            "--verify",
            &format!("{}^{{commit}}", tagged.object),
        ])
    };
    resolve().or_else(|_| {
        let name = format!("refs/tags/{}", tagged.tag.name);
        let mut fetch = vec!["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"];
        // A full clone must not become a shallow one.
        fetch.extend(git.is_shallow()?.then_some("--depth=1"));
        fetch.extend(["--", remote(project), &name]);
        ask_remote(session, git, &fetch)?;
        resolve()
    })
}

fn remote(project: &Project) -> &str {
    project
        .config
        .git
        .remote
        .as_ref()
        .map_or("origin", |name| name.trim())
}

fn ask_remote(session: &Session, git: &Git, arguments: &[&str]) -> Result<String> {
    if session.offline {
        return Err(Error::new("--offline was given"));
    }
    git.call(arguments).env("GIT_TERMINAL_PROMPT", "0").read()
}
