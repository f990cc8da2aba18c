//! Lists a release's packages, and refuses those that would change what a version means.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use xship_base::error::{Error, Problems, Result};
use xship_package::formats::{MANAGERS, Manager};
use xship_package::index::{Listing, Stored};
use xship_package::model::PackageName;
use xship_sign::Signer;

use super::address::Channel;
use super::builds::is_armv6;
use super::index::ChannelIndex;
use super::selection::{Listed, everything_in};
use super::update::has_bytes_of;
use super::version_order;
use crate::output::manifest::Artifact;

pub struct Incoming {
    pub manager: Manager,
    pub source: Utf8PathBuf,
    pub listing: Listing,
    pub version: semver::Version,
    /// Whether the channel lacks it.
    pub is_new: bool,
}

pub struct Admission<'a> {
    pub top: &'a Utf8Path,
    pub indexes: &'a [ChannelIndex],
    pub channel: &'a Channel,
}

impl Admission<'_> {
    pub fn read(
        &self,
        out: &Utf8Path,
        artifacts: &[&Artifact],
        signer: Option<&Signer>,
    ) -> Result<Vec<Incoming>> {
        let mut problems = Problems::default();
        let mut packages = Vec::new();
        for manager in MANAGERS {
            let listed: Vec<_> = artifacts
                .par_iter()
                .filter(|artifact| artifact.format == manager.format())
                .map(|artifact| list(manager, artifact, out, signer))
                .collect();
            let mut held = HashMap::<_, Vec<_>>::new();
            let indexes = self.indexes.iter().filter(|index| index.manager == manager);
            for old in indexes.flat_map(everything_in) {
                held.entry(&old.listing.name).or_default().push(old);
            }
            let admit = |package: Incoming| {
                let same_name = held
                    .get(&package.listing.name)
                    .map_or(&[][..], Vec::as_slice);
                self.admit(package, same_name)
            };
            packages.extend(
                listed
                    .into_iter()
                    .filter_map(|package| problems.record(package.and_then(admit))),
            );
        }
        problems.finish().map(|()| packages)
    }

    /// A removed package counts, because clients may have installed it and caches may hold it.
    fn admit(&self, mut package: Incoming, same_name: &[Listed]) -> Result<Incoming> {
        let is_same =
            |old: &&Listed| !old.is_removed && is_same_version(old.listing, &package.listing);
        let same_version = same_name.iter().filter(is_same);
        match same_version.max_by_key(|old| old.index.channel == *self.channel) {
            None => {
                let held = same_name.iter().map(|old| old.listing);
                version_order::check(package.manager.format(), &package.listing, held)?;
            }
            Some(old) if old.listing.file.sha256 == package.listing.file.sha256 => {}
            Some(old) => self.keep_if_unchanged(&mut package, old.index, old.listing)?,
        }
        for old in same_name {
            if old.listing.file.sha256 == package.listing.file.sha256 {
                package.is_new &= old.is_removed || old.index.channel != *self.channel;
            } else {
                check_distinct(old, &package)?;
            }
        }
        Ok(package)
    }

    /// Uses the repository's copy of a version in place of a rebuild with the same contents.
    fn keep_if_unchanged(
        &self,
        package: &mut Incoming,
        index: &ChannelIndex,
        old: &Listing,
    ) -> Result<()> {
        let path = self.top.join(index.base()).join(&old.file.path);
        let require_file = || {
            if has_bytes_of(&path, old) {
                return Ok(());
            }
            Err(Error::new(format!(
                "{path} is missing or damaged, and this release has the same version of {}",
                old.name
            ))
            .help("fetch that file from the server, or raise the package's `revision`"))
        };
        let held = match &old.contents {
            Some(digest) => digest.clone(),
            None => require_file().and_then(|()| package.manager.contents_digest(&path))?,
        };
        if package.listing.contents.as_ref() == Some(&held) {
            // Where each channel has a pool of its own, the file is copied.
            if index.base() != ChannelIndex::empty(package.manager, self.channel.clone()).base() {
                require_file()?;
            }
            package.listing = old.clone();
            package.source = path;
        }
        Ok(())
    }
}

fn is_same_version(a: &Listing, b: &Listing) -> bool {
    (&a.version, &a.arch, is_armv6(a)) == (&b.version, &b.arch, is_armv6(b))
}

fn list(
    manager: Manager,
    artifact: &Artifact,
    out: &Utf8Path,
    signer: Option<&Signer>,
) -> Result<Incoming> {
    let source = out.join(&artifact.path);
    // Buckets read a `+` in an address as a space.
    let folder = (artifact.package.parse::<PackageName>()?.as_str()).replace('+', "_");
    let file = Stored {
        path: format!("pool/{folder}/{}", source.file_name().unwrap_or_default()),
        size: artifact.size,
        sha256: artifact.sha256.clone(),
    };
    let listing = manager.read(&source, file, signer)?;
    Ok(Incoming {
        manager,
        source,
        listing,
        version: artifact.version.clone(),
        is_new: true,
    })
}

/// Two packages of one name, with different bytes, need different versions and file names.
fn check_distinct(listed: &Listed, package: &Incoming) -> Result<()> {
    let (old, new, source) = (listed.listing, &package.listing, &package.source);
    let has = if listed.is_removed { "had" } else { "has" };
    let held = format!(
        "the channel {} {has} {} {} for {}",
        listed.index.channel, old.name, old.version, old.arch
    );
    let message = if is_same_version(old, new) {
        format!("{held}, with other bytes than {source}")
    } else if old.file.path == new.file.path {
        format!("{held}, under the file name of {source}")
    } else {
        return Ok(());
    };
    Err(Error::new(message).help(
        "clients and caches keep what they have, so a package whose contents or signing key \
         changed needs a higher `version` or `revision`",
    ))
}
