//! Picks a repository's packages by channel, name and version.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use xship_base::error::{Error, Result};
use xship_base::version::parse_semver;
use xship_package::index::Listing;
use xship_package::model::Version;

use super::address::Channel;
use super::builds;
use super::index::ChannelIndex;

/// A package in one channel's catalogue.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub index: &'a ChannelIndex,
    pub listing: &'a Listing,
    /// Whether the channel had it once, and has it no more.
    pub is_removed: bool,
}

impl Listed<'_> {
    /// Its path from the top of the repository.
    pub fn path(&self) -> Utf8PathBuf {
        self.index.base().join(&self.listing.file.path)
    }

    /// Its version as semver spells it, without the epoch and the revision.
    pub fn semver(&self) -> String {
        upstream(&self.listing.version).replace('~', "-")
    }

    /// A package's name stands for its debug package too. The pool has it under xship's name for
    /// it, which a format may spell otherwise.
    fn is_named(&self, name: &str) -> bool {
        let folder = self.listing.file.path.split('/').nth(1).unwrap_or_default();
        let suffix = self.index.manager.debug_suffix();
        [&self.listing.name, folder]
            .into_iter()
            .any(|own| own == name || own.strip_suffix(suffix) == Some(name))
    }
}

#[derive(Default)]
pub struct Filter {
    /// It stands for its other builds' channels too. If unset, every channel.
    pub channel: Option<Channel>,
    /// If empty, every package.
    pub packages: Vec<String>,
}

impl Filter {
    /// The packages that pass, with the removed ones. A channel or name that is unknown is refused.
    pub fn apply<'a>(&self, indexes: &'a [ChannelIndex]) -> Result<Vec<Listed<'a>>> {
        if let Some(channel) = &self.channel
            && !indexes
                .iter()
                .any(|index| builds::belongs_to(index, channel))
        {
            let known: BTreeSet<_> = indexes.iter().map(|it| it.channel.as_str()).collect();
            return Err(Error::unknown("channel", channel.as_str(), known));
        }
        let mut all: Vec<_> = indexes.iter().flat_map(everything_in).collect();
        let names: Vec<&str> = self.packages.iter().map(|name| name.trim()).collect();
        let is_unknown = |name: &&&str| !all.iter().any(|it| it.is_named(name));
        if let Some(name) = names.iter().find(is_unknown) {
            let known: BTreeSet<_> = all.iter().map(|it| &it.listing.name).collect();
            return Err(Error::unknown("package", name, known));
        }
        if let Some(channel) = &self.channel {
            let own = indexes.iter().filter(|it| builds::belongs_to(it, channel));
            all = own.flat_map(everything_in).collect();
        }
        all.retain(|it| names.is_empty() || names.iter().any(|name| it.is_named(name)));
        Ok(all)
    }

    /// The error for a version that no package that passes has.
    pub fn no_such_version(&self, version: &str) -> Error {
        let place = self.channel.as_ref();
        let place = place.map_or("the repository".into(), |it| format!("the channel {it}"));
        let of = match &self.packages[..] {
            [] => String::new(),
            names => format!(" of {}", names.join(" or ")),
        };
        Error::new(format!("{place} has no version {}{of}", version.trim()))
            .help("`xship repo list` shows the versions that it has")
    }
}

pub fn everything_in(index: &ChannelIndex) -> impl Iterator<Item = Listed<'_>> {
    let listed = index.catalogue.packages.iter().map(|it| (it, false));
    let removed = index.catalogue.removed.iter().map(|it| (&it.listing, true));
    listed
        .chain(removed)
        .map(move |(listing, is_removed)| Listed {
            index,
            listing,
            is_removed,
        })
}

/// `typed` is a semver version, which stands for each of its revisions, or else a full version.
pub fn with_version<'a>(packages: &[Listed<'a>], typed: &str) -> Vec<Listed<'a>> {
    let typed = typed.trim();
    let select = |wanted: &dyn Fn(&Listed) -> bool| -> Vec<_> {
        packages.iter().copied().filter(wanted).collect()
    };
    if let Ok(semver) = parse_semver(typed) {
        let version = Version::plain(&semver);
        let found = select(&|it| {
            upstream(&it.listing.version) == upstream(&it.index.manager.version(&version).full)
        });
        if !found.is_empty() {
            return found;
        }
    }
    select(&|it| {
        let full = it.listing.version.as_str();
        [full, without_epoch(full), upstream(full)].contains(&typed)
    })
}

fn without_epoch(full: &str) -> &str {
    full.split_once(':').map_or(full, |(_, rest)| rest)
}

/// The middle of `[EPOCH:]VERSION-REVISION`.
pub fn upstream(full: &str) -> &str {
    let rest = without_epoch(full);
    rest.rsplit_once('-').map_or(rest, |(version, _)| version)
}
