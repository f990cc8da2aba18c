//! Checking a release before it ships: what it holds, and how it differs from another.

pub mod accept;
pub mod change;
mod channel;
pub mod compare;
mod files;
pub mod package_file;
pub mod patch;
pub mod release;
pub mod selection;
pub mod survey;
