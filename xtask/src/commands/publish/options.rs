//! What `publish` is asked to do.

use std::str::FromStr;

use camino::Utf8PathBuf;
use xship_base::error::{Error, Result};
use xship_history::Lookup;
use xship_package::model::{Arch, keyword};

#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    Images,
    GitHub,
}

impl FromStr for Destination {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let names = [("images", Self::Images), ("github", Self::GitHub)];
        keyword("destination", text, &names)
    }
}

pub struct Options {
    pub out: Option<Utf8PathBuf>,
    pub only: Option<Destination>,
    /// A Markdown file, in place of the notes from the history.
    pub notes: Option<Utf8PathBuf>,
    pub lookup: Lookup,
    pub draft: bool,
    pub overwrite: bool,
    /// Whether a registry that denies a read is taken to lack the image.
    pub first_push: bool,
    pub allow_dirty: bool,
    /// The architectures that must be there. If empty, those of the config.
    pub arches: Vec<Arch>,
    pub dry_run: bool,
}
