//! One build that is ready to be compiled.

use xship_project::plan::Build;

use crate::toolchain::Toolchain;

/// One of the plan's builds, with what it is compiled by.
pub struct Job<'a> {
    /// Its place in the plan.
    pub index: usize,
    pub build: &'a Build,
    pub toolchain: &'a Toolchain,
}
