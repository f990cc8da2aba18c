//! The `[git]`, `[bump]` and `[notes]` tables.

use schemars::JsonSchema;
use serde::Deserialize;

use super::document::Text;
use super::pins::Ref;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct GitSettings {
    /// The remote that holds the project's own branches. Default: `origin`.
    pub remote: Option<Text>,
    /// The remote that cherry-picks are pushed to. Default: `remote`.
    pub fork: Option<Text>,
    /// The branch where changes land first. Default: the remote's HEAD, else main, master or trunk.
    pub main: Option<Text>,
    /// How release branches are spelled, with or without the minor version.
    /// Default: `release-{{ major }}.{{ minor }}`.
    pub branch: Option<Text>,
    /// The GitHub repository, as `[HOST/]OWNER/NAME`. Default: from the remote's address.
    pub repository: Option<Text>,
    /// The branches that `backports` shows: their names, or how many of the newest. Default: 3.
    pub supported: Option<Supported>,
    /// The title of a pick's pull request, with `{{ branch }}`, `{{ changes }}` and `{{ title }}`.
    pub pr_title: Option<Text>,
    /// Its body, which also takes `{{ list }}` and `{{ notes }}`.
    pub pr_body: Option<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a list of branches, or a number of them"
)]
#[schemars(inline)]
pub enum Supported {
    Named(Vec<String>),
    Newest(usize),
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct BumpSettings {
    /// The message of `bump`'s commit, with `{{ version }}`, `{{ previous }}` and `{{ tag }}`.
    /// Default: `Release {{ version }}`.
    pub message: Option<Text>,
    /// The message of the commits that `branch` makes. Default: `Start {{ version }}`.
    pub branch_message: Option<Text>,
    /// The other places that name the release's version.
    #[serde(default)]
    pub refs: Vec<Ref>,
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
