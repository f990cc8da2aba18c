//! The `[distro.NAME]` tables.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{OneOrMany, Text};

/// Debian, Ubuntu or any other set of apt repositories, from which `xship lock` chooses packages.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Distro {
    /// The repositories.
    pub sources: Vec<AptSource>,
    /// The packages to compile against, such as `libssl-dev`.
    #[serde(default)]
    pub build: Vec<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct AptSource {
    /// The repository's root: `https:`, `http:` or `file:`. A list is tried in order.
    pub url: OneOrMany,
    /// Such as `bookworm`. One that ends in `/` is the folder of a flat repository.
    pub suites: Vec<Text>,
    /// Default: `main`.
    pub components: Option<Vec<Text>>,
    /// The file that holds the repository's public keys, armoured or binary.
    pub keyring: Text,
    /// The architectures that it has. Default: all.
    pub arches: Option<Vec<Text>>,
    /// Whether to refuse an index past its Valid-Until date. Default: true.
    pub check_valid_until: Option<bool>,
}
