//! The `[rehearse]` table.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Text;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rehearse {
    /// The Debian releases to rehearse on, such as `bookworm`. Default: trixie.
    pub suites: Vec<Text>,
    /// The Debian mirror, which may hold `{{ env.NAME }}`. Default: the one that apt uses here.
    pub mirror: Option<Text>,
    /// Further Debian packages for every root, such as those that a smoke test runs.
    pub install: Vec<Text>,
    /// Dependencies that Debian does not have. An empty package stands in for each.
    pub assume: Vec<Text>,
    /// Paths or globs that may be left after a purge, with all that is under them.
    pub leftovers: Vec<Text>,
    /// How many seconds one step may take. Default: 600.
    pub timeout: Option<u32>,
}
