//! The package model, and the deb, rpm, tar and OCI formats.

pub mod elf;
pub mod formats;
pub mod model;
pub mod payload;
pub mod scripts;
pub mod sign;
