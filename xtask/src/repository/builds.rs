//! Each build has a channel of its own, so that no client is moved from one build to another:
//! `stable-el8` for a variant, and `stable-armv6` where a format cannot tell ARMv6 from ARMv7.

use std::collections::{BTreeMap, BTreeSet};

use xship_base::error::{Error, Result};
use xship_package::formats::Manager;
use xship_package::index::Listing;
use xship_package::model::{Arch, PackageArch, Variant};

use super::address::Channel;
use super::index::ChannelIndex;
use crate::output::manifest::{Artifact, Manifest};

const ARMV6: &str = "-armv6";

/// The packages of a release that go to each channel.
///
/// `is_shared` says whether a package has no binary, so that the default build's serves a variant
/// that lacks its own. If `variants` is not empty, the others are left out.
pub fn sort<'a>(
    manifest: &'a Manifest,
    base: &Channel,
    variants: &[Variant],
    is_shared: impl Fn(&str) -> bool,
) -> Result<BTreeMap<Channel, Vec<&'a Artifact>>> {
    let packages = || {
        manifest
            .artifacts
            .iter()
            .filter(|it| it.format.is_managed())
    };
    let mut builds: BTreeMap<String, Vec<&Artifact>> = BTreeMap::new();
    let chosen = packages().filter(|it| variants.is_empty() || variants.contains(&it.variant));
    for package in chosen {
        builds.entry(suffix(package)).or_default().push(package);
    }
    let mut channels = BTreeMap::new();
    for (suffix, mut own) in builds {
        let variant = own[0].variant;
        let systems: BTreeSet<_> = own.iter().map(|it| (it.format, it.arch)).collect();
        let fits = |it: &&Artifact| match it.arch {
            PackageArch::All => systems.iter().any(|(format, _)| *format == it.format),
            arch => systems.contains(&(it.format, arch)) && is_shared(&it.package),
        };
        for from in [variant, Variant::DEFAULT] {
            let held: BTreeSet<_> = own.iter().map(|it| (&it.package, it.format)).collect();
            let lacking = packages().filter(|it| !held.contains(&(&it.package, it.format)));
            own.extend(lacking.filter(|it| it.variant == from).filter(fits));
        }
        let channel = channel_for(base, &suffix)?;
        if channels.insert(channel.clone(), own).is_some() {
            return Err(
                Error::new(format!("two builds would share the channel {channel}")).help(
                    "name the default build's channel; each other build adds its name to that",
                ),
            );
        }
    }
    Ok(channels)
}

fn suffix(package: &Artifact) -> String {
    let is_ambiguous = |manager: Manager| {
        let name = |arch| manager.arch_name(PackageArch::One(arch));
        package.arch.one() == Some(Arch::Armv6) && name(Arch::Armv6) == name(Arch::Armhf)
    };
    let is_ambiguous = package.format.manager().is_some_and(is_ambiguous);
    package.variant.suffix() + if is_ambiguous { ARMV6 } else { "" }
}

/// `base` may have the suffix already.
pub fn channel_for(base: &Channel, suffix: &str) -> Result<Channel> {
    let stem = base.as_str().strip_suffix(suffix).unwrap_or(base.as_str());
    let name = format!("{stem}{suffix}");
    let too_long = || Error::new(format!("the channel {name} has too long a name"));
    name.parse()
        .map_err(|_| too_long().help("choose a shorter --channel"))
}

/// What a channel's name has for its build's sake, as its packages show. Often nothing.
pub fn suffix_of(index: &ChannelIndex) -> &str {
    let (name, packages) = (index.channel.as_str(), &index.catalogue.packages);
    let stem = name
        .strip_suffix(ARMV6)
        .filter(|_| packages.iter().any(is_armv6));
    let stem = stem.unwrap_or(name);
    let is_variant = |&start: &usize| {
        let revision = stem[start..].replace(['-', '_'], ".");
        packages.iter().any(|it| it.version.ends_with(&revision))
    };
    let start = stem
        .match_indices('-')
        .map(|(start, _)| start)
        .find(is_variant);
    &name[start.unwrap_or(stem.len())..]
}

/// Whether the index is the channel's, or that of another of its builds.
pub fn belongs_to(index: &ChannelIndex, channel: &Channel) -> bool {
    let rest = index.channel.as_str().strip_prefix(channel.as_str());
    rest.is_some_and(|rest| rest.is_empty() || rest == suffix_of(index))
}

/// Only its file's name tells such a package from one for ARMv7.
pub fn is_armv6(listing: &Listing) -> bool {
    let stem = listing.file.path.rsplit_once('.').unwrap_or_default().0;
    stem.ends_with("_armv6")
}
