//! The index of one channel for one package manager, and the catalogue of the packages in it.
//!
//! The catalogue lies in the index's folder, so that the two change in one step. It holds each
//! package's entries, so that no package is read twice.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use xship_base::digest::{hash_bytes, hash_file};
use xship_base::error::{Context, Error, Result};
use xship_package::formats::{MANAGERS, Manager};
use xship_package::index::{Heading, Listing, is_signature};
use xship_package::sign::{PublicKey, Signer};

use super::address::{Channel, Url};
use super::atomic;

const CATALOGUE: &str = "xship-catalogue.json";
/// A signed catalogue opens with this field, whose value signs the file without it. In a file of
/// its own, the signature could get out of step with the catalogue during an upload.
const SIGNED: &str = r#"{"signature":""#;
const SCHEMA: u32 = 1;
/// How long a superseded index stays, for clients and caches that still refer to it.
const GRACE_SECONDS: u32 = 7 * 24 * 60 * 60;
/// How many superseded indexes stay, however many releases come in that time.
const MOST_RETIRED: usize = 10;

/// The settings that every channel of a repository shares.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Settings {
    pub name: String,
    pub url: Option<Url>,
    pub key: Option<Key>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Key {
    pub fingerprint: String,
    pub public: String,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Catalogue {
    schema: u32,
    #[serde(flatten)]
    pub settings: Settings,
    /// The index's date.
    pub time: u32,
    /// The SHA-256 of each file of the index.
    files: BTreeMap<String, String>,
    /// When each file of an earlier index was superseded.
    retired: BTreeMap<String, u32>,
    pub packages: Vec<Listing>,
    /// The file as it was read.
    #[serde(skip)]
    text: String,
}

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
                        index.catalogue = read_catalogue(&folder)?;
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
        let parts = self
            .catalogue
            .text
            .strip_prefix(SIGNED)
            .and_then(|rest| rest.split_once("\","));
        let holds = |(signature, rest): (&str, &str)| {
            hex::decode(signature)
                .is_ok_and(|signature| key.has_signed(format!("{{{rest}").as_bytes(), &signature))
        };
        if parts.is_some_and(holds) {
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
        catalogue.schema = SCHEMA;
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
        let mut json = serde_json::to_string(catalogue).expect("a catalogue has string keys");
        if let Some(signer) = signer {
            let signature = hex::encode(signer.sign(json.as_bytes())?);
            json = format!("{SIGNED}{signature}\",{}", &json[1..]);
        }
        // The catalogue goes first. Where files move one by one, it shows an unfinished run.
        files.insert(0, (CATALOGUE.to_owned(), json.into_bytes()));
        atomic::replace_folder(top, &folder, &files, &dropped)
    }
}

impl Catalogue {
    /// Records the files of a new index, and returns the old files that may be deleted.
    fn supersede(&mut self, current: BTreeMap<String, String>) -> Vec<String> {
        let previous = std::mem::replace(&mut self.files, current);
        // Each index gets a time of its own, so that those of one second can be counted.
        let after_last = self
            .retired
            .values()
            .max()
            .map_or(0, |last| last.saturating_add(1));
        let now = self.time.max(after_last);
        self.retired
            .extend(previous.into_keys().map(|path| (path, now)));
        self.retired
            .retain(|path, _| !self.files.contains_key(path));
        let times: BTreeSet<u32> = self.retired.values().copied().collect();
        let oldest = times.into_iter().nth_back(MOST_RETIRED - 1).unwrap_or(0);
        let oldest = oldest.max(self.time.saturating_sub(GRACE_SECONDS));
        let expired = |path: &String, since: &mut u32| *since < oldest || is_signature(path);
        let dropped = self.retired.extract_if(.., expired);
        dropped.map(|(path, _)| path).collect()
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

fn read_catalogue(index: &Utf8Path) -> Result<Catalogue> {
    #[derive(Deserialize)]
    struct Versioned {
        schema: u32,
    }

    let path = index.join(CATALOGUE);
    let text = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(Error::new(format!(
                "{index} has no {CATALOGUE}, so a new index would lose the packages that it lists"
            ))
            .help("if xship made it, restore that file; else choose another folder with --to"));
        }
        text => text.context(|| format!("cannot read {path}"))?,
    };
    let damaged = |error| {
        Error::new(format!("{path} is damaged: {error}"))
            .help("restore it from the server, or from a backup")
    };
    let Versioned { schema } = serde_json::from_str(&text).map_err(damaged)?;
    if schema != SCHEMA {
        return Err(Error::new(format!("{path} has the schema {schema}"))
            .help("a later xship wrote it: use that one"));
    }
    let catalogue = serde_json::from_str(&text).map_err(damaged)?;
    Ok(Catalogue { text, ..catalogue })
}
