//! What one run asks of the plan.

use std::sync::Arc;

use camino::Utf8PathBuf;
use semver::Version;
use xship_base::worktree::Worktree;
use xship_package::model::{Arch, Compression, Format, Variant};

/// What the command line asks for. An empty list leaves the choice to the config.
#[derive(Clone, Default)]
pub struct Request {
    pub arches: Vec<Arch>,
    /// If empty, those of the project's `--variant`.
    pub variants: Vec<Variant>,
    pub formats: Vec<Format>,
    pub packages: Vec<String>,
    pub version: Option<Version>,
    /// Whether `version` is a snapshot's, which no tag has to agree with.
    pub snapshot: bool,
    pub compression: Option<Compression>,
    /// Whether `release.prepare` has run, so that a missing source is a mistake.
    pub prepared: bool,
    /// Whether every `env.*` must be set. A mere check passes over the values that use an unset
    /// one.
    pub needs_env: bool,
    /// A variable to take for unset, to see what depends on it.
    pub withheld: Option<String>,
    /// The output folder, if it is not the default. No tree or glob includes it.
    pub out: Option<Utf8PathBuf>,
    /// What git says of the files. `None` outside git.
    pub worktree: Option<Arc<Worktree>>,
}
