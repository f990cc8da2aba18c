//! The release manager's git work: notes, cherry-picks, version bumps and release branches.
//!
//! Reading goes one way: `body` splits a text, `statement` and `message` say what it means,
//! `changes` groups commits into what landed, and `entries` and `reverts` settle what still counts.

mod body;
pub mod branch;
pub mod bump;
mod changes;
mod checkout;
mod config_check;
mod entries;
mod github;
mod guards;
mod locks;
mod markdown;
mod message;
pub mod notes;
pub mod pick;
mod presence;
mod repo;
mod reverts;
pub mod series;
mod statement;
mod transaction;
mod worktree;

pub use github::Lookup;
pub use repo::Repo;

/// A regular expression, compiled at its first use.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a fixed pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;
