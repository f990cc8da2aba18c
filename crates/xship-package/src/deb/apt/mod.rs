//! Other people's apt repositories: their indexes, and what their packages need.

mod packages;
mod release;
mod resolve;
mod stanza;

pub use packages::{Candidate, Index, Origin};
pub use release::{IndexFile, Release};
pub use resolve::{Preferences, Solution, parse_request, resolve};
pub use stanza::Stanza;

pub use super::read::{control_files, members};
pub use super::relations::{satisfies, spell};

/// Whether a path from an index or a lock stays below the folder that it starts from.
pub fn is_inner_path(path: &str) -> bool {
    !path.is_empty()
        && !path.starts_with('/')
        && !path.contains(char::is_control)
        && path.split('/').all(|part| part != "..")
}
