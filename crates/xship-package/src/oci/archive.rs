//! One tar for all architectures: an OCI layout that holds one index, and Docker's manifest.json
//! beside it.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::json;

use super::blob::{Blob, Descriptor, Platform};
use super::image::{INDEX, Image, REF_NAME};
use crate::archive;
use crate::model::Reference;
use crate::model::image::{LATEST, Naming, registry_of};

pub struct Archive {
    naming: Naming,
    /// In order of architecture.
    images: Vec<Image>,
    index: Blob,
}

impl Archive {
    /// The bytes follow from the arguments alone, so archives can be taken apart and joined.
    pub fn new(naming: Naming, mut images: Vec<Image>) -> Self {
        images.sort_by_key(|image| image.arch);
        let manifests = images.iter().map(|image| Descriptor {
            platform: Some(Platform::of(image.arch)),
            ..image.manifest.descriptor.clone()
        });
        let mut shared = images
            .first()
            .map(|image| image.annotations.clone())
            .unwrap_or_default();
        shared.retain(|key, value| {
            images
                .iter()
                .all(|image| image.annotations.get(key) == Some(value))
        });
        let manifests: Vec<_> = manifests.collect();
        let index = json!({
            "schemaVersion": 2,
            "mediaType": INDEX,
            "manifests": manifests,
            "annotations": shared,
        });
        Self {
            naming,
            index: Blob::json(INDEX, &index),
            images,
        }
    }

    pub fn digest(&self) -> &str {
        self.index.digest()
    }

    /// The names to push under. `latest` comes last, so that it moves only once all else is there.
    pub fn references(&self, latest: bool) -> Vec<Reference> {
        let singles = self
            .images
            .iter()
            .filter(|_| self.naming.arch_tags)
            .map(|image| (Some(image.arch), image.manifest.digest()));
        let targets: Vec<_> = singles.chain([(None, self.digest())]).collect();
        let tags = self
            .naming
            .tags
            .iter()
            .map(String::as_str)
            .chain(latest.then_some(LATEST));
        tags.flat_map(|tag| {
            targets.iter().map(move |&(arch, digest)| Reference {
                name: self.naming.name(arch, tag),
                arch,
                digest: digest.to_owned(),
            })
        })
        .collect()
    }

    /// What `references` were made from, and whether `latest` is among them.
    pub fn naming_of(references: &[Reference]) -> Option<(Naming, bool)> {
        let whole = references
            .iter()
            .filter(|reference| reference.arch.is_none());
        let (latest, fixed): (Vec<_>, Vec<_>) = whole
            .filter_map(|reference| reference.name.rsplit_once(':'))
            .partition(|(_, tag)| *tag == LATEST);
        let naming = Naming {
            repository: fixed.first()?.0.to_owned(),
            tags: fixed.iter().map(|(_, tag)| tag.to_string()).collect(),
            arch_tags: references.iter().any(|reference| reference.arch.is_some()),
        };
        Some((naming, !latest.is_empty()))
    }

    pub fn write(&self, time: u32, out: &mut dyn Write) -> io::Result<()> {
        let name = self.naming.name(None, &self.naming.tags[0]);
        let mut entry = self.index.descriptor.clone();
        entry
            .annotations
            .insert("io.containerd.image.name".to_owned(), qualified(&name));
        entry.annotations.insert(REF_NAME.to_owned(), name);
        let documents = [
            ("oci-layout", json!({ "imageLayoutVersion": "1.0.0" })),
            (
                "index.json",
                json!({ "schemaVersion": 2, "mediaType": INDEX, "manifests": [entry] }),
            ),
            ("manifest.json", self.for_docker()),
        ];
        let documents = documents.map(|(name, value)| (name.to_owned(), Blob::json("", &value)));
        let blobs = self
            .images
            .iter()
            .flat_map(|image| image.layers.iter().chain([&image.config, &image.manifest]))
            .chain([&self.index]);
        let blobs: BTreeMap<String, Blob> = blobs
            .map(|blob| (blob.descriptor.path(), blob.clone()))
            .collect();
        for folder in ["blobs/", "blobs/sha256/"] {
            archive::write_plain(out, folder, None, time, |_| Ok(()))?;
        }
        for (name, blob) in documents.into_iter().chain(blobs) {
            archive::write_plain(out, &name, Some(blob.descriptor.size), time, |out| {
                blob.copy_to(out)
            })?;
        }
        archive::end(out)
    }

    /// Docker's older image store has no indexes: it loads each architecture under a name of its
    /// own, and the first under the plain name too.
    fn for_docker(&self) -> serde_json::Value {
        let entries = self.images.iter().enumerate().map(|(position, image)| {
            let arches = (position == 0)
                .then_some(None)
                .into_iter()
                .chain([Some(image.arch)]);
            let names = arches.flat_map(|arch| {
                self.naming
                    .tags
                    .iter()
                    .map(move |tag| self.naming.name(arch, tag))
            });
            let layers = image.layers.iter().map(|layer| layer.descriptor.path());
            json!({
                "Config": image.config.descriptor.path(),
                "RepoTags": names.collect::<Vec<_>>(),
                "Layers": layers.collect::<Vec<_>>(),
            })
        });
        entries.collect()
    }
}

/// containerd stores a name as it is given, and looks it up in full.
fn qualified(name: &str) -> String {
    match (registry_of(name), name.contains('/')) {
        (Some(_), _) => name.to_owned(),
        (None, true) => format!("docker.io/{name}"),
        (None, false) => format!("docker.io/library/{name}"),
    }
}
