//! The `[git]` and `[notes]` tables.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Text;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct GitSettings {
    /// The remote that holds the project's own branches. Default: `origin`.
    pub remote: Option<Text>,
    /// The remote that cherry-picks are pushed to. Default: `remote`.
    pub fork: Option<Text>,
    /// The branch where changes land first. Default: the remote's HEAD, else main, master or trunk.
    pub main: Option<Text>,
    /// How release branches are spelled. Default: `release-{{ major }}.{{ minor }}`.
    pub branch: Option<Text>,
    /// The GitHub repository, as `[HOST/]OWNER/NAME`. Default: from the remote's address.
    pub repository: Option<Text>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct NotesSettings {
    /// Take notes from Conventional Commits titles where a change gives no other.
    #[serde(default)]
    pub conventional: bool,
    /// The headings of the notes, in order. Kinds that none names follow under their own names.
    pub sections: Option<Vec<Section>>,
    /// The kinds that `cherry-pick --candidates` lists. Default: bug, regression and security.
    pub fixes: Option<Vec<Text>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Section {
    /// The text of the heading.
    pub heading: Text,
    /// The kinds that stand under it.
    pub kinds: Vec<Text>,
}
