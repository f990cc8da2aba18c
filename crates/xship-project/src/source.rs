//! What a source tarball records of the checkout that it was made from, so that it builds the same
//! programs with no git and no registry.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use xship_base::error::{Error, Result};
use xship_base::files;
use xship_base::stamp::Stamp;

#[derive(Deserialize, Serialize)]
pub struct SourceRecord {
    pub commit: String,
    /// In seconds since 1970.
    pub time: u32,
    /// The release's version, if `--version` or `--snapshot` gave it.
    pub version: Option<semver::Version>,
    /// Where vendored crates lie, from the workspace's root, and where they lay in Cargo's home.
    /// Programs hold these paths. A longer one outranks a shorter.
    pub vendored: BTreeMap<String, String>,
}

impl SourceRecord {
    /// From the workspace's root.
    pub const PATH: &str = ".xship-source.json";

    pub fn read(root: &Utf8Path) -> Result<Option<Self>> {
        if !root.join(Self::PATH).exists() {
            return Ok(None);
        }
        let source = files::read_source(root, Self::PATH.as_ref(), files::TEXT_LIMIT)?;
        serde_json::from_str(&source.text).map_err(|error| {
            Error::new(format!("{} is damaged: {error}", Self::PATH))
                .help("unpack the source tarball again")
        })
    }

    /// Programs are told their commit and its time, even if this folder lies in another repository.
    pub fn restore(self, stamp: &mut Stamp) {
        stamp.commit = Some(self.commit);
        stamp.tag = None;
        if std::env::var("SOURCE_DATE_EPOCH").is_ok_and(|text| !text.trim().is_empty()) {
            return;
        }
        stamp.time = self.time;
    }

    /// As rustc's `--remap-path-prefix` takes them. The last match wins.
    pub fn remaps(&self, root: &Utf8Path) -> impl Iterator<Item = String> {
        let places = self.vendored.iter();
        places.map(move |(here, there)| format!("{root}/{here}=/cargo/{there}"))
    }
}
