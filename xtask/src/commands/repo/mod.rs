//! Adds a release to static apt and dnf repositories, and looks after what they hold.

pub mod add;
pub mod list;
mod open;
pub mod promote;
pub mod prune;
pub mod remove;
pub mod report;

pub use open::Options;
