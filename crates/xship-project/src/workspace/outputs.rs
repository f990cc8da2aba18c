//! What Cargo can make of a crate for a package to hold, named by its path under target/release.

use cargo_metadata::{CrateType, Package, Target};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    /// `demo`
    Program,
    /// `libdemo.so`
    Library,
    /// `examples/demo`
    Example,
}

impl Output {
    /// No target's own name holds a dot or a slash.
    pub fn of(name: &str) -> Self {
        match name {
            _ if name.contains('/') => Self::Example,
            _ if name.ends_with(".so") => Self::Library,
            _ => Self::Program,
        }
    }

    /// The argument that has Cargo build it.
    pub fn flag(name: &str) -> String {
        match Self::of(name) {
            Self::Program => format!("--bin={name}"),
            Self::Library => "--lib".to_owned(),
            Self::Example => format!("--example={}", file_name(name)),
        }
    }
}

pub fn name_of(target: &Target) -> Option<String> {
    let name = &target.name;
    match target {
        _ if target.is_bin() => Some(name.clone()),
        _ if target.is_cdylib() => Some(format!("lib{name}.so")),
        _ if target.is_example() && target.crate_types.contains(&CrateType::Bin) => {
            Some(format!("examples/{name}"))
        }
        _ => None,
    }
}

pub fn file_name(name: &str) -> &str {
    name.trim_start_matches("examples/")
}

pub fn all(krate: &Package) -> impl Iterator<Item = (String, &Target)> {
    krate
        .targets
        .iter()
        .filter_map(|target| Some((name_of(target)?, target)))
}
