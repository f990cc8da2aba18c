//! The image of one architecture.

use std::io;

use serde::de::DeserializeOwned;

use super::blob::{Annotations, Blob};
use super::config::Config;
use crate::model::Arch;

pub const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub const CONFIG: &str = "application/vnd.oci.image.config.v1+json";
pub const LAYER: &str = "application/vnd.oci.image.layer.v1.tar";
pub const REF_NAME: &str = "org.opencontainers.image.ref.name";
/// Registries refuse a larger manifest.
pub const JSON_LIMIT: u64 = 4 << 20;

/// The finished image of one architecture.
#[derive(Clone)]
pub struct Image {
    pub arch: Arch,
    pub manifest: Blob,
    pub(super) config: Blob,
    pub layers: Vec<Blob>,
    pub(super) annotations: Annotations,
}

impl Image {
    pub fn config(&self) -> io::Result<Config> {
        let config: Config = parse(&self.config)?;
        if config.rootfs.diff_ids.iter().flatten().count() == self.layers.len() {
            Ok(config)
        } else {
            Err(io::Error::other(
                "its config and its manifest count the layers differently",
            ))
        }
    }
}

pub fn parse<T: DeserializeOwned>(blob: &Blob) -> io::Result<T> {
    if blob.descriptor.size > JSON_LIMIT {
        return Err(io::Error::other(format!(
            "it is over the limit of {} MiB",
            JSON_LIMIT >> 20
        )));
    }
    let mut bytes = Vec::new();
    blob.copy_to(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes)?)
}
