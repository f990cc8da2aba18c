//! The package model, and one folder for each format. Nothing here reads a config or runs a
//! program.

pub mod archive;
mod deb;
pub mod documents;
pub mod elf;
pub mod elf_section;
pub mod formats;
pub mod index;
pub mod installer;
pub mod manager;
pub mod model;
pub mod oci;
mod package;
pub mod payload;
pub mod read;
mod rpm;
pub mod scripts;

pub use deb::{apt, is_common_library};
pub use package::Package;
