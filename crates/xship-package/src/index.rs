//! Repository indexes. A package is read once, into a listing; an index is made of listings alone.

use std::collections::BTreeMap;
use std::io::Write;

use serde::{Deserialize, Serialize};

use crate::read::Contents;

/// Where a package lies, from the address that clients are given, and what its bytes are.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Stored {
    pub path: String,
    pub size: u64,
    pub sha256: String,
}

/// All that an index says of one package, under the format's own spellings.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Listing {
    pub name: String,
    /// With epoch and revision.
    pub version: String,
    pub arch: String,
    #[serde(flatten)]
    pub file: Stored,
    /// The digest of what it holds, apart from dates. Older catalogues have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contents: Option<String>,
    /// What a later patch release must keep. Older catalogues have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interface: Option<Box<Contents>>,
    /// Its entry in each file of the index.
    pub entries: BTreeMap<String, String>,
}

impl Listing {
    pub fn entry(&self, file: &str) -> &str {
        self.entries.get(file).map_or("", String::as_str)
    }
}

/// The versions at which a package offers a name that others may depend on.
pub enum Offered {
    Version(String),
    /// It meets every dependency on the name.
    AnyVersion,
    /// It meets only a dependency that asks for no version.
    NoVersion,
}

/// What an index says of itself.
pub struct Heading<'a> {
    pub name: &'a str,
    pub channel: &'a str,
    pub time: u32,
}

/// An index's files, from its folder. Each comes after those that it names.
pub type Files = Vec<(String, Vec<u8>)>;

/// What a client needs to know of a channel.
pub struct Channel<'a> {
    /// The repository's name, which is also that of its key's file, before `.asc`.
    pub repository: &'a str,
    pub name: &'a str,
    /// The address of the repository's top.
    pub url: &'a str,
    /// The public key, armoured.
    pub key: Option<&'a str>,
}

/// Whether a file of an index is a signature of the others.
pub fn is_signature(name: &str) -> bool {
    name == "InRelease" || name.ends_with(".gpg") || name.ends_with(".asc")
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder
        .write_all(text.as_bytes())
        .and_then(|()| encoder.finish())
        .expect("memory takes every write")
}
