//! The output folder: its manifest and checksums, and how it is written and read back.

pub mod coverage;
mod location;
pub mod manifest;
mod provenance;
pub mod sbom;
mod signing;
pub mod staging;
pub mod tag;
pub mod verified;
mod writer;

pub use location::{create_ignored, folder};
pub use signing::Signing;
pub use writer::OutputWriter;
