//! One change to a repository, which is worked out in memory and then written.
//!
//! Packages are copied first, then each index is replaced in one step, and the clients' files come
//! last. Every step can be repeated, so the same command finishes a run that died.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::digest::hash_file;
use xship_base::error::{Context, Error, Result};
use xship_base::files::{self, FolderLock};
use xship_base::report::Reporter;
use xship_package::formats::{MANAGERS, Manager};
use xship_package::index::Listing;
use xship_package::model::PackageName;
use xship_sign::Signer;

use super::address::{Channel, Url};
use super::catalogue::{GRACE_SECONDS, Key, Settings};
use super::index::ChannelIndex;
use super::{atomic, clients, destination, signing_key};
use crate::output::staging::unless_missing;

/// How a change is signed and dated.
pub struct Terms {
    pub signer: Option<Signer>,
    pub change_key: bool,
    /// The date of each new index.
    pub index_time: u32,
    /// The time by which the files of removed packages are kept and deleted.
    pub now: u32,
}

pub struct Update {
    pub top: Utf8PathBuf,
    pub indexes: Vec<ChannelIndex>,
    pub settings: Settings,
    pub terms: Terms,
    pub dry_run: bool,
    /// How many of the indexes were there before.
    existing: usize,
    /// The places of the indexes that must be written.
    changed: BTreeSet<usize>,
    /// The packages to copy, from the first path to the second.
    copies: Vec<(Utf8PathBuf, Utf8PathBuf)>,
    _lock: Option<FolderLock>,
}

impl Update {
    /// Locks and reads the repository, which is called `name` if it is new. The terms may depend
    /// on the indexes that it has.
    pub fn begin(
        top: &Utf8Path,
        name: &str,
        dry_run: bool,
        reporter: &dyn Reporter,
        terms: impl FnOnce(&[ChannelIndex]) -> Result<Terms>,
    ) -> Result<Self> {
        let lock = (!dry_run || top.exists()).then(|| FolderLock::acquire(top, reporter));
        let lock = lock.transpose()?;
        let top = destination::resolve(top);
        let mut indexes = ChannelIndex::read_all(&top)?;
        let terms = terms(&indexes)?;
        signing_key::check(&indexes, terms.signer.as_ref(), terms.change_key)?;
        for index in &mut indexes {
            index.catalogue.text = String::new();
        }
        Ok(Self {
            settings: settings(&indexes, name, terms.signer.as_ref())?,
            existing: indexes.len(),
            changed: BTreeSet::new(),
            copies: Vec::new(),
            _lock: lock,
            top,
            indexes,
            terms,
            dry_run,
        })
    }

    pub fn url(&self) -> Url {
        self.settings
            .url
            .clone()
            .unwrap_or(Url::of_folder(&self.top))
    }

    /// The place of a channel's index among `indexes`. An index that is not there is started.
    pub fn place_of(&mut self, manager: Manager, channel: &Channel) -> usize {
        let place = self.indexes.iter().position(|it| it.is(manager, channel));
        place.unwrap_or_else(|| {
            self.indexes
                .push(ChannelIndex::empty(manager, channel.clone()));
            self.indexes.len() - 1
        })
    }

    /// Copies a package into an index's pool, unless it is there. Returns its path from the top.
    pub fn store(&mut self, place: usize, listing: &Listing, source: Utf8PathBuf) -> Utf8PathBuf {
        let path = self.indexes[place].base().join(&listing.file.path);
        let target = self.top.join(&path);
        if source != target && !has_bytes_of(&target, listing) {
            self.copies.push((source, target));
        }
        path
    }

    pub fn add(&mut self, place: usize, listing: Listing) {
        let catalogue = &mut self.indexes[place].catalogue;
        catalogue
            .removed
            .retain(|it| it.listing.file.path != listing.file.path);
        catalogue.packages.push(listing);
        self.changed.insert(place);
    }

    /// Records that a package with a version of its own belongs to a release.
    pub fn add_to_release(&mut self, place: usize, release: &semver::Version, path: &str) {
        let own_versions = &mut self.indexes[place].catalogue.own_versions;
        if own_versions
            .entry(release.clone())
            .or_default()
            .insert(path.to_owned())
        {
            self.changed.insert(place);
        }
    }

    /// Takes packages out of an index. Their files stay for the grace period.
    pub fn remove(&mut self, place: usize, paths: &HashSet<String>) {
        if !paths.is_empty() {
            let keep_until = self.end_of_grace();
            self.indexes[place].catalogue.remove(paths, keep_until);
            self.changed.insert(place);
        }
    }

    /// The names of the files that set a client up for a channel.
    pub fn client_file_names(&self, channel: &Channel) -> BTreeSet<String> {
        let own = self.indexes.iter().filter(|it| it.channel == *channel);
        let files = own.flat_map(|index| self.client_files(index));
        files.map(|(name, _)| name).collect()
    }

    /// Refuses a repository of which an index is missing, as after a partial download.
    pub fn require_every_index(&self) -> Result<()> {
        self.lost_indexes()?
            .first()
            .map_or(Ok(()), |it| Err(self.lost(it)))
    }

    /// Writes the change. Returns the files that it deleted, whose grace period had ended.
    pub fn commit(mut self, reporter: &dyn Reporter) -> Result<Vec<Utf8PathBuf>> {
        let lost = self.lost_indexes()?;
        let is_started = |lost: &&ChannelIndex| {
            self.indexes
                .iter()
                .any(|it| it.is(lost.manager, &lost.channel))
        };
        if let Some(index) = lost.iter().find(is_started) {
            return Err(self.lost(index));
        }
        self.mark_stale_indexes();
        // An index that cannot be read may list any file.
        let expired = if lost.is_empty() {
            self.expire()
        } else {
            Vec::new()
        };
        if self.dry_run {
            return Ok(expired);
        }

        let top = &self.top;
        atomic::clear(top)?;
        atomic::copy_all(top, &self.copies)?;
        // The files go before the catalogues that remember them change, so a crash leaves none.
        for path in expired.iter().map(|path| top.join(path)) {
            unless_missing(fs::remove_file(&path)).context(|| format!("cannot remove {path}"))?;
            // This fails while the package has other files.
            let _ = fs::remove_dir(path.with_file_name(""));
        }
        for &place in &self.changed {
            let index = &mut self.indexes[place];
            let count = index.catalogue.packages.len();
            reporter.status("Indexing", format!("{} ({count})", index.folder()));
            index.catalogue.settings = self.settings.clone();
            index.write(top, self.terms.index_time, self.terms.signer.as_ref())?;
        }
        let files = self.indexes.iter().flat_map(|it| self.client_files(it));
        for (name, text) in files.collect::<BTreeMap<_, _>>() {
            if !fs::read(top.join(&name)).is_ok_and(|old| old == text.as_bytes()) {
                files::replace(&top.join(name), text.as_bytes())?;
            }
        }
        Ok(expired)
    }

    fn end_of_grace(&self) -> u32 {
        self.terms.now.saturating_add(GRACE_SECONDS)
    }

    fn client_files(&self, index: &ChannelIndex) -> Vec<(String, String)> {
        clients::files(index, &self.settings, &self.url())
    }

    fn mark_stale_indexes(&mut self) {
        let end_of_grace = self.end_of_grace();
        for (place, index) in self.indexes.iter_mut().enumerate() {
            let is_intact = index.is_intact(&self.top);
            if !is_intact {
                // The index that is being served may still list the removed packages.
                for removed in &mut index.catalogue.removed {
                    removed.keep_until = removed.keep_until.map(|_| end_of_grace);
                }
            }
            if !is_intact || index.catalogue.settings != self.settings {
                self.changed.insert(place);
            }
        }
    }

    /// Ends the grace periods that are over, and returns the files that no channel has a use for.
    fn expire(&mut self) -> Vec<Utf8PathBuf> {
        let mut expired = BTreeSet::new();
        for (place, index) in self.indexes.iter_mut().enumerate() {
            let base = index.base();
            for removed in &mut index.catalogue.removed {
                if removed
                    .keep_until
                    .take_if(|end| *end < self.terms.now)
                    .is_some()
                {
                    expired.insert(base.join(&removed.listing.file.path));
                    self.changed.insert(place);
                }
            }
        }
        // Channels may share a pool.
        for index in &self.indexes {
            let (base, catalogue) = (index.base(), &index.catalogue);
            let kept = catalogue
                .removed
                .iter()
                .filter(|it| it.keep_until.is_some());
            for listing in catalogue.packages.iter().chain(kept.map(|it| &it.listing)) {
                expired.remove(&base.join(&listing.file.path));
            }
        }
        expired.into_iter().collect()
    }

    /// A client's file is written after its index, so one that stands alone shows a lost index.
    fn lost_indexes(&self) -> Result<Vec<ChannelIndex>> {
        let mut lost = Vec::new();
        if !self.top.exists() {
            return Ok(lost);
        }
        let prefix = format!("{}-", self.settings.name);
        let unreadable = || format!("cannot read {}", self.top);
        for entry in self.top.read_dir().context(unreadable)? {
            let name = entry.context(unreadable)?.file_name();
            let name = name.to_string_lossy();
            let stem = name
                .strip_prefix(&prefix)
                .and_then(|it| it.rsplit_once('.'));
            let Some(Ok(channel)) = stem.map(|(stem, _)| stem.parse::<Channel>()) else {
                continue;
            };
            for manager in MANAGERS {
                let index = ChannelIndex::empty(manager, channel.clone());
                let channels = self.top.join(manager.channels_folder());
                let mut existing = self.indexes[..self.existing].iter();
                if self.client_files(&index)[0].0 == name
                    && !existing.any(|it| it.is(manager, &channel))
                    && !channels.join(channel.as_str()).is_symlink()
                {
                    lost.push(index);
                }
            }
        }
        Ok(lost)
    }

    fn lost(&self, index: &ChannelIndex) -> Error {
        let (top, file) = (&self.top, &self.client_files(index)[0].0);
        Error::new(format!(
            "{top} has {file} but no index in {}, so a new one would lose its packages",
            index.folder()
        ))
        .help(format!(
            "fetch that folder from the server; to start the channel afresh, remove {file}"
        ))
    }
}

pub fn has_bytes_of(path: &Utf8Path, listing: &Listing) -> bool {
    hash_file(path).is_ok_and(|(sha256, _)| sha256 == listing.file.sha256)
}

/// The repository keeps its address, and its name, because apt stops at a change of Origin.
fn settings(indexes: &[ChannelIndex], name: &str, signer: Option<&Signer>) -> Result<Settings> {
    let earlier = || indexes.iter().map(|index| &index.catalogue.settings);
    let name = earlier().next().map_or(name, |it| &it.name);
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let name = words.join("-").parse::<PackageName>();
    let key = |signer: &Signer| {
        let fingerprint = signer.fingerprint();
        signer.public_key().map(|public| Key {
            fingerprint,
            public,
        })
    };
    Ok(Settings {
        name: name.map_or("packages".to_owned(), |it| it.to_string()),
        url: earlier().find_map(|settings| settings.url.clone()),
        key: signer.map(key).transpose()?,
    })
}
