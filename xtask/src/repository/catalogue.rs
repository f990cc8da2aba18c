//! xship-catalogue.json: the packages that one index lists, and those that it listed once.
//!
//! It lies in the index's folder, so that the two change in one step. It holds each package's
//! entries, so that no package is read twice.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::io::ErrorKind;

use camino::{Utf8Component, Utf8Path};
use serde::{Deserialize, Serialize};
use xship_base::error::{Context, Error, Result};
use xship_package::index::{Listing, is_signature};
use xship_sign::{PublicKey, Signer};

use super::address::Url;

pub const CATALOGUE: &str = "xship-catalogue.json";
/// A signed catalogue opens with this field, whose value signs the file without it. In a file of
/// its own, the signature could get out of step with the catalogue during an upload.
const SIGNED: &str = r#"{"signature":""#;
const SCHEMA: u32 = 1;
/// The schema of a catalogue with removed packages, which a reader of the first would forget.
const SCHEMA_WITH_REMOVED: u32 = 2;
/// How long a superseded index or a removed package stays, for the clients that still refer to it.
pub const GRACE_SECONDS: u32 = 7 * 24 * 60 * 60;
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
    pub files: BTreeMap<String, String>,
    /// When each file of an earlier index was superseded.
    retired: BTreeMap<String, u32>,
    pub packages: Vec<Listing>,
    /// For each release, the paths of its packages that have a version of their own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub own_versions: BTreeMap<semver::Version, BTreeSet<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<Removed>,
    /// The file as it was read, until its signature has been checked.
    #[serde(skip)]
    pub text: String,
}

/// A package that has left the index. It is remembered so that its version keeps its bytes.
#[derive(Deserialize, Serialize)]
pub struct Removed {
    /// It has no entries.
    pub listing: Listing,
    /// Until when the channel's clients may ask for the file. `None` once that time has passed.
    pub keep_until: Option<u32>,
}

impl Catalogue {
    /// Reads the catalogue in an index's folder.
    pub fn read(folder: &Utf8Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            schema: u32,
        }

        let path = folder.join(CATALOGUE);
        let text =
            match fs::read_to_string(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return Err(Error::new(format!(
                    "{folder} has no {CATALOGUE}, so a new index would lose the packages that it \
                     lists"
                ))
                .help("if xship made it, restore that file; else choose another folder with --to"));
                }
                text => text.context(|| format!("cannot read {path}"))?,
            };
        let damaged = |why: String| {
            Error::new(format!("{path} is damaged: {why}"))
                .help("restore it from the server, or from a backup")
        };
        let parsed = serde_json::from_str::<Self>(&text);
        let schema = match &parsed {
            Ok(catalogue) => Ok(catalogue.schema),
            Err(_) => serde_json::from_str(&text).map(|it: Versioned| it.schema),
        };
        if let Ok(schema) = schema
            && ![SCHEMA, SCHEMA_WITH_REMOVED].contains(&schema)
        {
            return Err(Error::new(format!("{path} has the schema {schema}"))
                .help("a later xship wrote it: use that one"));
        }
        let catalogue = parsed.map_err(|error| damaged(error.to_string()))?;
        // These files get copied and deleted.
        let removed = catalogue.removed.iter().map(|it| &it.listing);
        for Listing { file, .. } in catalogue.packages.iter().chain(removed) {
            let mut parts = Utf8Path::new(&file.path).components();
            if !file.path.starts_with("pool/") || parts.any(|it| it == Utf8Component::ParentDir) {
                return Err(damaged(format!("{} lies outside the pool", file.path)));
            }
        }
        Ok(Self { text, ..catalogue })
    }

    pub fn is_signed_by(&self, key: &PublicKey) -> bool {
        let rest = self.text.strip_prefix(SIGNED);
        let parts = rest.and_then(|rest| rest.split_once("\","));
        parts.is_some_and(|(signature, rest)| {
            hex::decode(signature)
                .is_ok_and(|it| key.has_signed(format!("{{{rest}").as_bytes(), &it))
        })
    }

    pub fn signed_json(&mut self, signer: Option<&Signer>) -> Result<String> {
        self.schema = if self.removed.is_empty() {
            SCHEMA
        } else {
            SCHEMA_WITH_REMOVED
        };
        let mut json = serde_json::to_string(self).expect("a catalogue has string keys");
        if let Some(signer) = signer {
            let signature = hex::encode(signer.sign(json.as_bytes())?);
            json.replace_range(..1, &format!("{SIGNED}{signature}\","));
        }
        Ok(json)
    }

    /// Takes the packages at these paths out of the list.
    pub fn remove(&mut self, paths: &HashSet<String>, keep_until: u32) {
        for mut listing in self
            .packages
            .extract_if(.., |it| paths.contains(&it.file.path))
        {
            listing.entries.clear();
            listing.interface = None;
            self.removed.push(Removed {
                listing,
                keep_until: Some(keep_until),
            });
        }
    }

    /// Records the files of a new index, and returns the old files that may be deleted.
    pub fn supersede(&mut self, current: BTreeMap<String, String>) -> Vec<String> {
        let previous = std::mem::replace(&mut self.files, current);
        // Each index gets a time of its own, so that those of one second can be counted.
        let last = self.retired.values().max();
        let now = self.time.max(last.map_or(0, |last| last.saturating_add(1)));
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
