//! What `publish` does with one image or one file.

use serde::Serialize;
use xship_base::error::Error;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Upload,
    Replace,
    /// These bytes are there already.
    Present,
    /// A tag such as `latest` stays on the later version that it names.
    KeepNewer,
    /// This version is there with the same contents, from an earlier build, and stays.
    KeepExisting,
}

impl Action {
    pub fn sends(self) -> bool {
        matches!(self, Self::Upload | Self::Replace)
    }
}

/// An image's reference, or a release's asset.
#[derive(Serialize)]
pub struct Item {
    pub name: String,
    /// Its path in the output folder.
    pub path: String,
    pub action: Action,
}

/// The refusal to replace bytes that users may have fetched.
pub fn already_published(what: &str) -> Error {
    Error::new(format!("{what} is published already, with other bytes"))
        .help("release a new version, or replace it with --overwrite")
}
