//! Container images, as the OCI image specification lays them out.

mod archive;
mod blob;
pub mod capabilities;
pub mod config;
mod digest;
mod image;
mod layer;
mod layout;

use std::io;

use serde_json::json;

pub use crate::archive::Ids;
pub use archive::Archive;
pub use blob::{Annotations, Blob};
pub use digest::contents_digest;
pub use image::Image;
pub use layout::Layout;

use crate::model::{Arch, Compression};
use crate::package::Package;
use crate::payload::Store;
use blob::Platform;
use config::{Config, Process};
use image::{CONFIG, LAYER, MANIFEST};

/// All of an image but its own files.
pub struct Frame<'a> {
    pub arch: Arch,
    pub base: Option<&'a Image>,
    pub process: Process,
    pub annotations: Annotations,
    /// Of each of the package's entries.
    pub owners: Vec<Ids>,
}

impl Image {
    /// Puts one layer, with the package's files, on the base's.
    pub fn build(
        frame: &Frame,
        package: &Package,
        compression: Compression,
        store: &Store,
    ) -> io::Result<Self> {
        let Config {
            rootfs, history, ..
        } = frame
            .base
            .map(Self::config)
            .transpose()?
            .unwrap_or_default();
        let (mut diff_ids, mut history) = (
            rootfs.diff_ids.unwrap_or_default(),
            history.unwrap_or_default(),
        );
        let mut layers = frame
            .base
            .map(|base| base.layers.clone())
            .unwrap_or_default();
        layers.iter_mut().for_each(rename_dockers_type);
        // Tools pair the layers with the history, so a base that has none gets blank steps.
        let told = history
            .iter()
            .filter(|step| step["empty_layer"] != true)
            .count();
        history.extend((told..layers.len()).map(|_| json!({})));

        let (layer, diff_id) = layer::pack(package, &frame.owners, compression, store)?;
        let created = config::timestamp(package.time);
        layers.push(layer);
        diff_ids.push(diff_id);
        history.push(json!({ "created": created, "created_by": "xship" }));
        let mut config = json!(Platform::of(frame.arch));
        config["created"] = json!(created);
        config["config"] = frame.process.to_json();
        config["rootfs"] = json!({ "type": "layers", "diff_ids": diff_ids });
        config["history"] = json!(history);
        let config = Blob::json(CONFIG, &config);
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": config.descriptor,
            "layers": layers.iter().map(|layer| &layer.descriptor).collect::<Vec<_>>(),
            "annotations": frame.annotations,
        });
        Ok(Self {
            arch: frame.arch,
            manifest: Blob::json(MANIFEST, &manifest),
            config,
            layers,
            annotations: frame.annotations.clone(),
        })
    }
}

/// Docker's layers are OCI's under another name, and a manifest must not mix the two.
fn rename_dockers_type(layer: &mut Blob) {
    let media_type = &mut layer.descriptor.media_type;
    if let Some(ending) = media_type.strip_prefix("application/vnd.docker.image.rootfs.diff.tar") {
        *media_type = format!("{LAYER}{}", ending.replace('.', "+"));
    }
}
