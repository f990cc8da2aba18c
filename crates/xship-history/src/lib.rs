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
pub mod forge;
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
