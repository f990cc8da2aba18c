//! The index of one channel for one package manager.

use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::digest::{hash_bytes, hash_file};
use xship_base::error::{Context, Error, Result};
use xship_package::formats::{MANAGERS, Manager};
use xship_package::index::Heading;
use xship_sign::{PublicKey, Signer};

use super::address::Channel;
use super::atomic;
use super::catalogue::{CATALOGUE, Catalogue};

pub struct ChannelIndex {
    pub manager: Manager,
    pub channel: Channel,
    pub catalogue: Catalogue,
}

impl ChannelIndex {
    pub fn empty(manager: Manager, channel: Channel) -> Self {
        Self {
            manager,
            channel,
            catalogue: Catalogue::default(),
        }
    }

    pub fn is(&self, manager: Manager, channel: &Channel) -> bool {
        self.manager == manager && self.channel == *channel
    }

    /// Every index of the repository at `top`.
    pub fn read_all(top: &Utf8Path) -> Result<Vec<Self>> {
        let mut indexes = Vec::new();
        for manager in MANAGERS {
            let folder = top.join(manager.channels_folder());
            let entries = match folder.read_dir_utf8() {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                entries => entries.and_then(Iterator::collect::<Result<Vec<_>, _>>),
            };
            for entry in entries.context(|| format!("cannot read {folder}"))? {
                // A link is another name for a channel.
                let kind = entry.file_type();
                if let Ok(channel) = entry.file_name().parse()
                    && kind
                        .context(|| format!("cannot read {}", entry.path()))?
                        .is_dir()
                {
                    let mut index = Self::empty(manager, channel);
                    let folder = top.join(index.folder());
                    if has_files(&folder)? {
                        index.catalogue = Catalogue::read(&folder)?;
                        indexes.push(index);
                    }
                }
            }
        }
        indexes.sort_by_key(|index| (index.manager.format(), index.channel.clone()));
        Ok(indexes)
    }

    /// A catalogue may have come back from a server, so it is checked before it is signed again.
    pub fn check_signature(&self, key: &PublicKey) -> Result<()> {
        if self.catalogue.is_signed_by(key) {
            return Ok(());
        }
        Err(Error::new(format!(
            "{} has changed since it was signed",
            self.folder().join(CATALOGUE)
        ))
        .help(
            "restore it from a backup; if the change is yours, vouch for it with --change-key \
             while the key stays the same",
        ))
    }

    /// The folder that clients are pointed at, from the top. Packages' paths start there.
    pub fn base(&self) -> Utf8PathBuf {
        let [base, _] = self.manager.channel_folders(self.channel.as_str());
        base
    }

    pub fn folder(&self) -> Utf8PathBuf {
        let [_, index] = self.manager.channel_folders(self.channel.as_str());
        index
    }

    /// Whether the index on disk is the one that the catalogue describes.
    pub fn is_intact(&self, top: &Utf8Path) -> bool {
        let folder = top.join(self.folder());
        self.catalogue
            .files
            .iter()
            .all(|(path, sha256)| hash_file(&folder.join(path)).is_ok_and(|it| it.0 == *sha256))
    }

    /// Writes the index of the catalogue's packages, and puts it in the old one's place.
    pub fn write(&mut self, top: &Utf8Path, time: u32, signer: Option<&Signer>) -> Result<()> {
        let folder = top.join(self.folder());
        let catalogue = &mut self.catalogue;
        // apt ignores an index that is dated before the one it has.
        catalogue.time = catalogue.time.max(time);
        catalogue
            .packages
            .sort_by(|a, b| a.file.path.cmp(&b.file.path));
        let heading = Heading {
            name: &catalogue.settings.name,
            channel: self.channel.as_str(),
            time: catalogue.time,
        };
        let mut files = self.manager.index(&heading, &catalogue.packages, signer)?;
        let current = files
            .iter()
            .map(|(path, bytes)| (path.clone(), hash_bytes(bytes)));
        let dropped = catalogue.supersede(current.collect());
        let json = catalogue.signed_json(signer)?;
        // The catalogue goes first. Where files move one by one, it shows an unfinished run.
        files.insert(0, (CATALOGUE.to_owned(), json.into_bytes()));
        atomic::replace_folder(top, &folder, &files, &dropped)
    }
}

fn has_files(folder: &Utf8Path) -> Result<bool> {
    match folder.read_dir() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        files => Ok(files
            .context(|| format!("cannot read {folder}"))?
            .next()
            .is_some()),
    }
}
