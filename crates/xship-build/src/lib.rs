//! Toolchains, compiling, and assembling packages and images.
//!
//! This crate carries out a plan. It never decides what a release holds, and never writes to the
//! output folder.

pub mod assemble;
pub mod compile;
pub mod distro;
pub mod image;
pub mod rehearse;
pub mod skopeo;
pub mod source;
pub mod toolchain;
