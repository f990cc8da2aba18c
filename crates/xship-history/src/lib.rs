//! The release manager's git work: notes, cherry-picks, version bumps and release branches.
//!
//! History is read in stages. `body` splits a message, `statement` and `message` interpret it,
//! `changes` groups commits by pull request, and `entries` and `reverts` decide which still count.

mod body;
pub mod branch;
pub mod bump;
mod changes;
mod checkout;
mod config_check;
mod contents;
mod entries;
pub mod forge;
mod github;
mod index;
mod locks;
mod markdown;
mod message;
pub mod notes;
pub mod pick;
mod preconditions;
mod repo;
mod reverts;
pub mod series;
mod statement;
mod templates;
mod transaction;
mod worktree;

pub use github::Lookup;
pub use repo::Repo;
