//! Lists a release's packages, and refuses those that would change what a version means.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use xship_base::digest::hash_file;
use xship_base::error::{Error, Problems, Result};
use xship_package::formats::index::{Listing, Stored, apt, dnf};
use xship_package::model::PackageName;
use xship_package::sign::Signer;

use super::address::Channel;
use super::order;
use super::shelf::{Manager, Shelf};
use crate::output::checked::Checked;
use crate::output::contents;
use crate::output::manifest::Artifact;

pub struct Arrival {
    pub manager: Manager,
    pub source: Utf8PathBuf,
    pub listing: Listing,
    /// Whether the channel lacks it.
    pub is_new: bool,
}

pub struct Intake<'a> {
    pub top: &'a Utf8Path,
    pub shelves: &'a [Shelf],
    pub channel: &'a Channel,
}

impl Intake<'_> {
    pub fn read(&self, dist: &Checked, signer: Option<&Signer>) -> Result<Vec<Arrival>> {
        let mut problems = Problems::default();
        let mut arrivals = Vec::new();
        for manager in Manager::BOTH {
            let listed: Vec<_> = (dist.manifest.artifacts.par_iter())
                .filter(|artifact| artifact.format == manager.format())
                .map(|artifact| list(manager, artifact, &dist.folder, signer))
                .collect();
            let mut held = HashMap::<_, Vec<_>>::new();
            for shelf in self.shelves.iter().filter(|shelf| shelf.manager == manager) {
                for listing in &shelf.catalogue.packages {
                    held.entry(&listing.name)
                        .or_default()
                        .push((shelf, listing));
                }
            }
            let admit = |arrival: Arrival| {
                let namesakes = held
                    .get(&arrival.listing.name)
                    .map_or(&[][..], Vec::as_slice);
                self.admit(arrival, namesakes)
            };
            arrivals.extend(
                listed
                    .into_iter()
                    .filter_map(|arrival| problems.record(arrival.and_then(admit))),
            );
        }
        problems.finish()?;
        if arrivals.is_empty() {
            return Err(Error::new(format!("{} holds no deb or rpm", dist.folder))
                .help("run `xship release`, `xship debs` or `xship rpms` first"));
        }
        Ok(arrivals)
    }

    fn admit(&self, mut arrival: Arrival, namesakes: &[(&Shelf, &Listing)]) -> Result<Arrival> {
        let twins = namesakes
            .iter()
            .filter(|(_, old)| is_same_version(old, &arrival.listing));
        match twins.max_by_key(|(shelf, _)| shelf.channel == *self.channel) {
            None => {
                let held = namesakes.iter().map(|(_, old)| *old);
                order::check(arrival.manager.format(), &arrival.listing, held)?;
            }
            Some((_, old)) if old.file.sha256 == arrival.listing.file.sha256 => {}
            Some((shelf, old)) => self.keep_if_unchanged(&mut arrival, shelf, old)?,
        }
        for (shelf, old) in namesakes {
            if old.file.sha256 == arrival.listing.file.sha256 {
                arrival.is_new &= shelf.channel != *self.channel;
            } else {
                check_apart(old, &shelf.channel, &arrival)?;
            }
        }
        Ok(arrival)
    }

    /// Lets the repository's copy of a version stand in for a rebuild that holds the same.
    fn keep_if_unchanged(&self, arrival: &mut Arrival, shelf: &Shelf, old: &Listing) -> Result<()> {
        let path = self.top.join(shelf.base()).join(&old.file.path);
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
            None => require_file().and_then(|()| contents_of(arrival.manager, &path))?,
        };
        if arrival.listing.contents.as_ref() == Some(&held) {
            // Only dnf's channels have pools of their own.
            if arrival.manager == Manager::Dnf && shelf.channel != *self.channel {
                require_file()?;
            }
            arrival.listing = old.clone();
            arrival.source = path;
        }
        Ok(())
    }
}

fn contents_of(manager: Manager, package: &Utf8Path) -> Result<String> {
    match manager {
        Manager::Apt => contents::of_deb(package),
        Manager::Dnf => contents::of_rpm(package),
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
) -> Result<Arrival> {
    let source = out.join(&artifact.path);
    // Buckets read a `+` in an address as a space.
    let folder = (artifact.package.parse::<PackageName>()?.as_str()).replace('+', "_");
    let file = Stored {
        path: format!("pool/{folder}/{}", source.file_name().unwrap_or_default()),
        size: artifact.size,
        sha256: artifact.sha256.clone(),
    };
    let mut listing = match manager {
        Manager::Apt => apt::list(&source, file)?,
        Manager::Dnf => dnf::list(&source, file, signer)?,
    };
    listing.contents = Some(contents_of(manager, &source)?);
    Ok(Arrival {
        manager,
        source,
        listing,
        is_new: true,
    })
}

/// Two packages of one name, with different bytes, need different versions and file names.
fn check_apart(old: &Listing, holder: &Channel, arrival: &Arrival) -> Result<()> {
    let (new, source) = (&arrival.listing, &arrival.source);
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
