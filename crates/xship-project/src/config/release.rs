//! The `[release]`, `[arch]` and `[variant]` tables.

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
    /// How release tags are spelled. `v{{ major }}.{{ minor }}` leaves out a patch number of 0.
    /// Default: `v{{ version }}`.
    pub tag: Option<Text>,
    /// `Name <address>`. Default: the crate's first author.
    pub maintainer: Option<Text>,
    /// Default: amd64, armhf, arm64 and ppc64le. The others are s390x, i386, armv6 and riscv64.
    pub arches: Option<Vec<Text>>,
    /// Any of deb, rpm, tar, bin, oci, sbom and src. Default: deb, rpm and tar, and oci if an image
    /// is defined.
    pub formats: Option<Vec<Text>>,
    /// Whether to write provenance.intoto.json. Default: when SBOMs are made.
    pub provenance: Option<bool>,
    /// The Debian revision and rpm release. Default: `1`.
    pub revision: Option<Scalar>,
    /// gzip (the default), xz, zstd or none, with a level if wanted: `zstd:19`.
    pub compression: Option<Text>,
    /// zig (the default), or system: cc, Debian's cross gcc, or the linker in .cargo/config.toml.
    pub linker: Option<Text>,
    /// The oldest glibc to run on. Default: with zig, 2.28 or what the distro's libraries need;
    /// with the system linker, no limit.
    pub glibc: Option<Text>,
    /// The `[distro]` table that C libraries and the packages in images come from.
    pub distro: Option<Text>,
    /// Commands that make or fetch files to package, each a program and its arguments.
    #[serde(default)]
    pub prepare: Vec<Vec<Text>>,
}

/// Defines `[arch.NAME]` and `[variant.NAME]`, which has the same keys and more. `flatten` would
/// lose their spans.
macro_rules! build_tables {
    ({ $($(#[$doc:meta])* $key:ident: $kind:ty,)* } { $($own:tt)* }) => {
        #[derive(Debug, Default, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct ArchSettings {
            $($(#[$doc])* pub $key: $kind,)*
        }

        /// A further build of the same architectures. Its keys override those of `[arch.NAME]`.
        #[derive(Debug, Default, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct VariantSettings {
            $($(#[$doc])* pub $key: $kind,)*
            $($own)*
        }

        impl VariantSettings {
            /// The keys that an architecture's table has too.
            pub fn as_arch_settings(&self) -> ArchSettings {
                ArchSettings { $($key: self.$key.clone(),)* }
            }
        }
    };
}

build_tables! {
    {
        /// Overrides `release.linker`.
        linker: Option<Text>,
        /// Overrides `release.glibc`.
        glibc: Option<Text>,
        /// Overrides `release.distro`. An empty string means none.
        distro: Option<Text>,
        /// The Rust target, or `musl` for this architecture's static one.
        target: Option<Text>,
        /// The rustup toolchain to compile with.
        toolchain: Option<Text>,
        /// Environment variables for the compiler and build scripts.
        env: BTreeMap<Text, Scalar>,
        /// Overrides `[vars]`.
        vars: BTreeMap<Text, Scalar>,
    }
    {
        /// Default: the release's. It may name others.
        pub arches: Option<Vec<Text>>,
        /// Any of deb, rpm, tar, bin and sbom. Default: tar.
        pub formats: Option<Vec<Text>>,
        /// Default: all that have a binary.
        pub packages: Option<Vec<Text>>,
        /// Further Cargo features, for each package whose crate has them.
        pub features: Vec<Text>,
        /// Overrides the packages' `default-features`.
        pub default_features: Option<bool>,
        /// Further flags for rustc, one word each.
        pub rustflags: Vec<Text>,
    }
}
