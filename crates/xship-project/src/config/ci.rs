//! The `[ci]` table.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Text;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ci {
    /// Where a generated pipeline downloads xship. Default: it builds xship once.
    pub xship: Option<Download>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Download {
    /// xship's tarball for amd64, or the bare program. It may hold `{{ pins.NAME }}`.
    pub url: Text,
    /// The file's SHA-256, as SHA256SUMS lists it.
    pub sha256: Text,
}
