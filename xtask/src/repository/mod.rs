//! Static apt and dnf repositories: their layout on disk, and the checks before each change.

pub mod address;
mod atomic;
pub mod builds;
pub mod catalogue;
mod clients;
pub mod dependencies;
pub mod destination;
pub mod incoming;
pub mod index;
pub mod selection;
mod signing_key;
pub mod update;
mod version_order;
