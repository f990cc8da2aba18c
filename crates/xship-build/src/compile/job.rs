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

impl Job<'_> {
    /// The arguments that choose crates and features.
    pub(super) fn selection(&self) -> impl Iterator<Item = String> {
        let Build {
            crates, options, ..
        } = self.build;
        let crates = crates.iter().map(|name| format!("--package={name}"));
        let features = options
            .features
            .iter()
            .map(|name| format!("--features={name}"));
        crates
            .chain(features)
            .chain((!options.default_features).then(|| "--no-default-features".to_owned()))
    }
}
