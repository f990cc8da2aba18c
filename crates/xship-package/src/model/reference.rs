//! A name to push an image under.

use serde::{Deserialize, Serialize};

use super::Arch;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Reference {
    /// `repository:tag`.
    pub name: String,
    /// The one architecture to pick out of the archive; without it, the whole index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arch: Option<Arch>,
    /// Of that index or manifest, as a registry gives it: `sha256:...`.
    pub digest: String,
}
