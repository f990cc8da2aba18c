//! The `[release]` and `[arch]` tables.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Scalar, Text};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Release {
    /// The product's name. Default: the first package's.
    pub name: Option<Text>,
    /// The version of every package that sets none. Default: the workspace's, else each crate's
    /// own.
    pub version: Option<Text>,
    /// How release tags are spelled. Default: `v{{ version }}`.
    pub tag: Option<Text>,
    /// `Name <address>`. Default: the crate's first author.
    pub maintainer: Option<Text>,
    /// Default: amd64, armhf, arm64 and ppc64le.
    pub arches: Option<Vec<Text>>,
    /// Any of deb, rpm, tar, bin, oci and sbom. Default: deb, rpm and tar, and oci if an image is
    /// defined.
    pub formats: Option<Vec<Text>>,
    /// Whether to write provenance.intoto.json. Default: when SBOMs are made.
    pub provenance: Option<bool>,
    /// The Debian revision and rpm release. Default: `1`.
    pub revision: Option<Scalar>,
    /// gzip (the default), xz, zstd or none, with a level if wanted: `zstd:19`.
    pub compression: Option<Text>,
    /// zig (the default), or system: cc, Debian's cross gcc, or the linker in .cargo/config.toml.
    pub linker: Option<Text>,
    /// The oldest glibc to run on. Default: 2.28 with zig, and no limit with the system linker.
    pub glibc: Option<Text>,
    /// Commands that make or fetch files to package, each a program and its arguments.
    #[serde(default)]
    pub prepare: Vec<Vec<Text>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ArchSettings {
    /// Overrides `release.linker`.
    pub linker: Option<Text>,
    /// Overrides `release.glibc`.
    pub glibc: Option<Text>,
    /// The Rust target, or `musl` for this architecture's static one.
    pub target: Option<Text>,
    /// The rustup toolchain to compile with.
    pub toolchain: Option<Text>,
    /// Environment variables for the compiler and build scripts.
    #[serde(default)]
    pub env: BTreeMap<Text, Scalar>,
    /// Overrides `[vars]`.
    #[serde(default)]
    pub vars: BTreeMap<Text, Scalar>,
}
