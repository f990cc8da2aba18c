//! Lists a release's packages, and refuses those that would change what a version means.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use xship_base::digest::hash_file;
use xship_base::error::{Error, Problems, Result};
use xship_package::formats::{MANAGERS, Manager};
use xship_package::index::{Listing, Stored};
use xship_package::model::PackageName;
use xship_package::sign::Signer;

use super::address::Channel;
use super::index::ChannelIndex;
use super::version_order;
use crate::output::manifest::Artifact;
use crate::output::verified::VerifiedOutput;

pub struct Incoming {
    pub manager: Manager,
    pub source: Utf8PathBuf,
    pub listing: Listing,
    /// Whether the channel lacks it.
    pub is_new: bool,
}

pub struct Admission<'a> {
    pub top: &'a Utf8Path,
    pub indexes: &'a [ChannelIndex],
    pub channel: &'a Channel,
}

impl Admission<'_> {
    pub fn read(&self, output: &VerifiedOutput, signer: Option<&Signer>) -> Result<Vec<Incoming>> {
        let mut problems = Problems::default();
        let mut packages = Vec::new();
        for manager in MANAGERS {
            let listed: Vec<_> = output
                .manifest
                .artifacts
                .par_iter()
                .filter(|artifact| artifact.format == manager.format())
                .map(|artifact| list(manager, artifact, &output.folder, signer))
                .collect();
            let mut held = HashMap::<_, Vec<_>>::new();
            for index in self.indexes.iter().filter(|index| index.manager == manager) {
                for listing in &index.catalogue.packages {
                    held.entry(&listing.name)
                        .or_default()
                        .push((index, listing));
                }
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
        problems.finish()?;
        if packages.is_empty() {
            return Err(Error::new(format!("{} holds no deb or rpm", output.folder))
                .help("run `xship release`, `xship debs` or `xship rpms` first"));
        }
        Ok(packages)
    }

    fn admit(
        &self,
        mut package: Incoming,
        same_name: &[(&ChannelIndex, &Listing)],
    ) -> Result<Incoming> {
        let same_version = same_name
            .iter()
            .filter(|(_, old)| is_same_version(old, &package.listing));
        match same_version.max_by_key(|(index, _)| index.channel == *self.channel) {
            None => {
                let held = same_name.iter().map(|(_, old)| *old);
                version_order::check(package.manager.format(), &package.listing, held)?;
            }
            Some((_, old)) if old.file.sha256 == package.listing.file.sha256 => {}
            Some((index, old)) => self.keep_if_unchanged(&mut package, index, old)?,
        }
        for (index, old) in same_name {
            if old.file.sha256 == package.listing.file.sha256 {
                package.is_new &= index.channel != *self.channel;
            } else {
                check_distinct(old, &index.channel, &package)?;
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
            if hash_file(&path).is_ok_and(|(sha256, _)| sha256 == old.file.sha256) {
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
    (&a.version, &a.arch) == (&b.version, &b.arch)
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
        is_new: true,
    })
}

/// Two packages of one name, with different bytes, need different versions and file names.
fn check_distinct(old: &Listing, holder: &Channel, package: &Incoming) -> Result<()> {
    let (new, source) = (&package.listing, &package.source);
    let held = format!("{} {} for {}", old.name, old.version, old.arch);
    let message = if is_same_version(old, new) {
        format!("the channel {holder} has {held}, with other bytes than {source}")
    } else if old.file.path == new.file.path {
        format!("the channel {holder} has {held}, under the file name of {source}")
    } else {
        return Ok(());
    };
    Err(Error::new(message).help(
        "clients and caches keep what they have, so a package whose contents or signing key \
         changed needs a higher `version` or `revision`",
    ))
}
