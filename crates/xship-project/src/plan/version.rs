//! The version that names the release. `release`, `bump` and `branch` all ask here.

use semver::Version;
use xship_base::error::{Error, Result};
use xship_base::version::parse_semver;

use super::member::Member;
use super::members;
use super::request::Request;
use super::scope::{Planner, Scope};
use crate::project::Project;

/// What Cargo reports for a crate that states no version.
const UNSTATED: Version = Version::new(0, 0, 0);

/// `release.version`, else the workspace's.
pub fn stated(planner: &Planner) -> Option<Version> {
    let project = planner.project;
    let configured = project.config.release.version.as_ref();
    configured
        .and_then(|text| Scope::new(planner).parse(text, parse_semver))
        .or_else(|| project.workspace.version.clone())
}

/// The versions that could name the release: the stated one, else those that the packages take
/// from their crates.
fn candidates<'a>(stated: Option<&'a Version>, members: &'a [Member]) -> Vec<&'a Version> {
    if let Some(version) = stated {
        return vec![version];
    }
    let following = members.iter().filter(|it| it.table.version.is_none());
    following.map(|member| &member.version).collect()
}

/// Where the packages' versions differ, the one that a tag on HEAD agrees with names the release.
pub fn of_release(
    planner: &Planner,
    stated: Option<&Version>,
    members: &[Member],
    request: &Request,
) -> Version {
    let configured = planner.project.config.release.version.as_ref();
    let unknown = configured.is_some_and(|text| Scope::new(planner).text(text).is_none());
    let tag = planner.stamp.tag.as_ref();
    let tag = tag.filter(|_| !request.snapshot && !unknown);

    let mut versions = candidates(stated, members);
    if stated.is_none() {
        versions.extend(members.iter().map(|member| &member.version));
    }
    let first = versions.first().map_or(UNSTATED, |&first| first.clone());
    let Some(tag) = tag else { return first };
    if let Some(&tagged) = versions
        .iter()
        .find(|version| tag.version.cmp_precedence(version).is_eq())
    {
        return tagged.clone();
    }
    let message = format!("HEAD is tagged {}, but the version is {first}", tag.name);
    planner.error(
        Error::new(message).help("make the version and the tag agree, or build with --snapshot"),
    );
    first
}

/// The release's version, for a command that changes it and so must not choose among several.
pub fn version_to_bump(project: &Project) -> Result<Version> {
    if let Some(text) = &project.config.release.version
        && parse_semver(text).is_err()
    {
        return Err(Error::new(format!("cannot bump `{text}`"))
            .at(project.config.at(text))
            .help("write a plain version here, such as 1.4.0"));
    }
    // A mistake in a package is for `release` to report.
    let planner = Planner::new(project, Default::default());
    let stated = stated(&planner);
    let members = members::all(&planner, stated.as_ref());
    let mut versions = candidates(stated.as_ref(), &members);
    if stated.is_none() && members.is_empty() {
        versions.extend(project.workspace.products().map(|krate| &krate.version));
    }
    versions.sort();
    versions.dedup();
    if versions.len() > 1 {
        versions.retain(|&version| *version != UNSTATED);
    }
    match versions[..] {
        [version] => Ok(version.clone()),
        _ => Err(Error::new("the crates have no one version to bump").help(
            "set `version` under [workspace.package] in Cargo.toml, or under [release] \
             in build/release.toml",
        )),
    }
}
