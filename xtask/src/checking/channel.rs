//! Finds the newest release in a repository's channel.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use xship_base::error::{Error, Result};
use xship_package::formats::{MANAGERS, Manager};
use xship_package::model::Arch;

use super::package_file::{PackageFile, compare_versions, newest_of_each, upstream_version};
use crate::repository::address::Channel;
use crate::repository::catalogue::CATALOGUE;
use crate::repository::index::ChannelIndex;

/// `None` if the folder is no repository of xship's.
pub fn newest_packages(
    top: &Utf8Path,
    channel: Option<Channel>,
) -> Result<Option<Vec<PackageFile>>> {
    let has_catalogue = |manager: &Manager| {
        let walk = walkdir::WalkDir::new(top.join(manager.channels_folder())).max_depth(3);
        let mut entries = walk.into_iter().flatten();
        entries.any(|entry| entry.file_name() == CATALOGUE)
    };
    if channel.is_none() && !MANAGERS.iter().any(has_catalogue) {
        return Ok(None);
    }
    let indexes = ChannelIndex::read_all(top)?;
    let channels: BTreeSet<_> = indexes.iter().map(|index| &index.channel).collect();
    let only = channels.first().filter(|_| channels.len() == 1);
    let channel = channel.or(only.copied().cloned());
    let channel = channel.unwrap_or(Channel::default_for(false));
    if !channels.contains(&channel) {
        let known = channels.iter().map(|it| it.as_str());
        return Err(Error::unknown("channel", channel.as_str(), known));
    }
    let mut all = Vec::new();
    for index in &indexes {
        let Some(suffix) = index.channel.as_str().strip_prefix(channel.as_str()) else {
            continue;
        };
        let base = top.join(index.base());
        let listings = index.catalogue.packages.iter();
        let packages = listings.map(|it| PackageFile::listed(index.manager, &base, it));
        all.extend(packages.filter_map(|package| belonging(package, suffix)));
    }
    Ok(Some(newest_release(&all)))
}

/// Variants and ARMv6 have channels such as `stable-el8`, which are a part of `stable`. A channel
/// that only happens to be named so is not.
fn belonging(mut package: PackageFile, suffix: &str) -> Option<PackageFile> {
    let armv6 = format!("-{}", Arch::Armv6);
    let mut suffix = suffix.to_owned();
    if package.arch == armv6[1..] {
        suffix = suffix.replacen(&armv6, "", 1);
    }
    if !suffix.is_empty() {
        let variant = suffix.strip_prefix('-').filter(|it| package.hints_at(it))?;
        package.variant = Some(variant.to_owned());
    }
    Some(package)
}

/// A channel keeps a package that later releases have dropped. Such a one stopped at a version
/// that others have since left behind, whereas one with a version of its own shares it with none.
fn newest_release(all: &[PackageFile]) -> Vec<PackageFile> {
    let mut newest = newest_of_each(all.iter().cloned());
    let upstream = |it: &PackageFile| (it.format, upstream_version(&it.version).to_owned());
    let mut latest = BTreeMap::<_, &PackageFile>::new();
    for package in &newest {
        let held = latest
            .entry((package.format, &package.name))
            .or_insert(package);
        if compare_versions(package.format, &package.version, &held.version).is_gt() {
            *held = package;
        }
    }
    let versions = all
        .iter()
        .map(|it| (upstream(it), upstream(latest[&(it.format, &it.name)])));
    let left_behind = versions.filter(|(old, new)| old != new).map(|(old, _)| old);
    let left_behind: BTreeSet<_> = left_behind.collect();
    newest.retain(|package| !left_behind.contains(&upstream(package)));
    newest
}
