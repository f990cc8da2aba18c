//! The release manager's git work: notes, cherry-picks, version bumps and release branches.

pub mod branch;
pub mod bump;
mod changes;
mod checkout;
mod config_check;
mod contents;
pub mod forge;
mod github;
mod index;
mod locks;
pub mod notes;
mod originals;
pub mod pick;
mod preconditions;
mod repo;
pub mod series;
mod templates;
mod transaction;
mod worktree;

pub use github::Lookup;
pub use repo::Repo;
