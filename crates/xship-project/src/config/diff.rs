//! The `[diff]` table.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Text;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Diff {
    /// The breaking changes that are meant.
    #[serde(default)]
    pub accept: Vec<Accept>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Accept {
    /// The change's id, as `diff` prints it.
    pub id: Text,
    /// The version of the one release that may make the change.
    #[serde(rename = "in")]
    pub release: Text,
    /// The reason, which `diff` shows beside the change.
    pub why: Text,
}
