//! Toolchains, compiling, and assembling packages and images.

pub mod assemble;
pub mod compile;
pub mod image;
pub mod skopeo;
pub mod toolchain;
