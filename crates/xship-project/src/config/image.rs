//! The `[image.NAME]` tables.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Scalar, Text};

/// One container image, for every architecture.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Image {
    /// The repository to push to, with its registry and without a tag. Default: the table's name.
    pub name: Option<Text>,
    /// The packages whose files it holds, with those of the release that they depend on.
    /// The first describes it. Default: the table's namesake.
    pub packages: Option<Vec<Text>>,
    /// `scratch` (the default), `oci:FOLDER[:TAG]`, `oci-archive:FILE[:TAG]` or
    /// `NAME@sha256:DIGEST`.
    pub base: Option<Text>,
    /// The distro's packages to add, with all that they need.
    pub install: Vec<Text>,
    /// Where `install` and the programs' libraries come from. Default: the build's.
    pub distro: Option<Text>,
    /// The build that its programs come from. Default: `default`.
    pub variant: Option<Text>,
    /// A subset of that build's.
    pub arches: Option<Vec<Text>>,
    /// The program and its fixed arguments. Default, without `cmd`: the first package's only
    /// binary.
    pub entrypoint: Option<Vec<Text>>,
    /// Default arguments, or the whole command if there is no entrypoint.
    pub cmd: Option<Vec<Text>>,
    /// `USER` or `USER:GROUP`, by name or number. Default: the base's.
    pub user: Option<Scalar>,
    /// The folder to start in, created if missing. Default: the base's.
    pub workdir: Option<Text>,
    /// Environment variables, on top of the base's.
    pub env: BTreeMap<Text, Scalar>,
    /// Ports to expose, as `8080` or `"53/udp"`.
    pub ports: Vec<Scalar>,
    /// Folders to mark as volumes.
    pub volumes: Vec<Text>,
    /// Labels, on top of the standard ones and the base's.
    pub labels: BTreeMap<Text, Scalar>,
    /// Default: the version, and `latest`, which only the newest stable release gets.
    pub tags: Option<Vec<Text>>,
    /// Whether to push each architecture as `NAME-ARCH:TAG` too. Default: false.
    pub arch_tags: bool,
}
