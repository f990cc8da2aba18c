//! Merges, by their meaning, the files that git can merge only by their lines.
//!
//! Each merge takes a file before and after one change, and repeats that change on a branch's
//! version of the file. It gives `None` where the right result is not certain.

mod catalogue;
mod lock;
mod lock_graph;

#[cfg(test)]
mod tests;

pub use crate::changelog::merge::merge as changelog;
pub use catalogue::merge as catalogue;
pub use lock::{LockMerge, Proposal, Review};
