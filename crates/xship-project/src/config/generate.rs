//! The `[translations]` and `[codegen]` tables.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Text;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Domain {
    /// Folders, files or globs of Rust source to extract messages from. With none, the catalogues
    /// are only read.
    #[serde(default)]
    pub sources: Vec<Text>,
    /// More functions and macros that take a message, as xgettext spells them: `t`, `tn:1,2`,
    /// `tc:1c,2`.
    #[serde(default)]
    pub keywords: Vec<Text>,
    /// The Rust module to compile the catalogues into.
    pub bindata: Option<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Generator {
    /// A program and its arguments, run in the workspace root. `{{ out }}` is an empty folder to
    /// write into.
    pub run: Vec<Text>,
    /// Folders, files or globs that the generator reads. With none, it is never skipped.
    #[serde(default)]
    pub inputs: Vec<Text>,
    /// The folder that receives what was written to `{{ out }}`.
    /// Any other committed file in it is removed.
    pub output: Option<Text>,
    /// The file that receives what the generator prints.
    pub stdout: Option<Text>,
}
