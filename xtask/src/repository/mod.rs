//! Static apt and dnf repositories: their layout on disk, and the checks before each change.

pub mod address;
pub mod atomic;
pub mod clients;
pub mod destination;
pub mod incoming;
pub mod index;
pub mod signing_key;
mod version_order;
