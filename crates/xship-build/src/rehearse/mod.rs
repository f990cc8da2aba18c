//! Installs, upgrades and removes packages with the real package managers, in throw-away roots.

mod edits;
pub mod emulation;
pub mod groups;
mod ids;
mod leftovers;
pub mod needs;
mod package;
pub mod roots;
mod sandbox;
mod services;
pub mod steps;
mod tools;

pub use package::Candidate;
