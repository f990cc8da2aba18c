//! Finds an architecture's image in an OCI layout, which is a folder or a tar of one.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use xship_base::error::{Context, Error, Result};

use super::blob::{Annotations, Blob, Data, Descriptor, Platform};
use super::image::{Image, JSON_LIMIT, REF_NAME, parse};
use crate::model::Arch;
use crate::model::image::sha256_of;

const DEEPEST_INDEX: usize = 4;

pub struct Layout {
    path: Utf8PathBuf,
    /// For a tar, the offset and size of each member.
    members: Option<HashMap<String, (u64, u64)>>,
}

#[derive(Deserialize)]
struct Index {
    manifests: Vec<Descriptor>,
}

#[derive(Deserialize)]
struct Manifest {
    config: Descriptor,
    layers: Option<Vec<Descriptor>>,
    #[serde(default)]
    annotations: Annotations,
}

impl Layout {
    pub fn open(path: &Utf8Path) -> Result<Self> {
        let list = || -> io::Result<_> {
            let mut archive = tar::Archive::new(File::open(path)?);
            let place = |entry: io::Result<tar::Entry<File>>| {
                let entry = entry?;
                let name = String::from_utf8_lossy(&entry.path_bytes())
                    .trim_start_matches("./")
                    .to_owned();
                Ok((name, (entry.raw_file_position(), entry.size())))
            };
            archive.entries_with_seek()?.map(place).collect()
        };
        // The tar crate's own message quotes the bytes that it could not read.
        let members = (!path.is_dir())
            .then(list)
            .transpose()
            .map_err(|error| error.kind());
        Ok(Self {
            path: path.to_owned(),
            members: members.context(|| format!("cannot read {path} as an uncompressed tar"))?,
        })
    }

    /// Whether it is a layout at all, and not some other tar or folder.
    pub fn has_index(&self) -> bool {
        self.file("oci-layout").is_ok() && self.file("index.json").is_ok()
    }

    /// The image that suits `arch` best, among those under `tag` if one is given.
    pub fn find(&self, tag: Option<&str>, arch: Arch) -> Result<Option<Image>> {
        let (data, size) = self.file("index.json")?;
        let index = Blob::new("", "", size.min(JSON_LIMIT), data);
        let index = index
            .reader()
            .and_then(|reader| Ok(serde_json::from_reader::<_, Index>(reader)?));
        let mut entries = index
            .context(|| format!("cannot read index.json in {}", self.path))?
            .manifests;
        if let Some(tag) = tag {
            let names: BTreeSet<String> = entries
                .iter()
                .filter_map(|entry| entry.annotations.get(REF_NAME).cloned())
                .collect();
            entries.retain(|entry| {
                entry
                    .annotations
                    .get(REF_NAME)
                    .is_some_and(|name| name == tag || name.rsplit(':').next() == Some(tag))
            });
            if entries.is_empty() {
                return Err(Error::unknown("tag", tag, names));
            }
        }
        let mut ranked = Vec::new();
        for entry in self.flatten(entries)? {
            // A layout may list platforms whose blobs were never copied.
            if entry
                .platform
                .as_ref()
                .is_none_or(|platform| platform.rank(arch).is_some())
            {
                let image = self.image(&entry, arch)?;
                let platform: Platform = self.parse(&image.config)?;
                let rank = platform.rank(arch).map(|own| {
                    entry
                        .platform
                        .and_then(|listed| listed.rank(arch))
                        .unwrap_or(own)
                });
                ranked.extend(rank.map(|rank| (rank, image)));
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        if let [(best, _), (next, _), ..] = ranked[..]
            && best == next
        {
            return Err(Error::new(format!(
                "{} holds several images for {}",
                self.path,
                arch.row().oci
            ))
            .help("choose one by its tag, as in oci:FOLDER:TAG"));
        }
        Ok(ranked.into_iter().next().map(|(_, image)| image))
    }

    /// The image of each architecture that it has.
    pub fn images(&self) -> Result<Vec<Image>> {
        let found = Arch::ALL.into_iter();
        let found = found.filter_map(|arch| self.find(None, arch).transpose());
        let mut images = found.collect::<Result<Vec<Image>>>()?;
        // ARMv7 can run an ARMv6 image, but that image is not its own.
        if let Some(armv6) = images.iter().find(|it| it.arch == Arch::Armv6).cloned() {
            let is_it = |image: &Image| image.manifest.digest() == armv6.manifest.digest();
            images.retain(|image| image.arch == Arch::Armv6 || !is_it(image));
        }
        Ok(images)
    }

    /// The manifests below the entries, each once.
    fn flatten(&self, mut entries: Vec<Descriptor>) -> Result<Vec<Descriptor>> {
        let (mut manifests, mut seen) = (Vec::new(), BTreeSet::new());
        for _ in 0..=DEEPEST_INDEX {
            for entry in std::mem::take(&mut entries)
                .into_iter()
                .filter(|entry| seen.insert(entry.digest.clone()))
            {
                if entry.media_type.contains("image.index")
                    || entry.media_type.contains("manifest.list")
                {
                    entries.extend(self.parse::<Index>(&self.blob(&entry)?)?.manifests);
                } else {
                    manifests.push(entry);
                }
            }
        }
        if entries.is_empty() {
            Ok(manifests)
        } else {
            Err(Error::new(format!(
                "the indexes in {} nest more than {DEEPEST_INDEX} deep",
                self.path
            )))
        }
    }

    fn image(&self, entry: &Descriptor, arch: Arch) -> Result<Image> {
        let manifest = self.blob(entry)?;
        let Manifest {
            config,
            layers,
            annotations,
        } = self.parse(&manifest)?;
        let layers = layers
            .iter()
            .flatten()
            .map(|layer| self.blob(layer))
            .collect::<Result<_>>()?;
        Ok(Image {
            arch,
            manifest,
            config: self.blob(&config)?,
            layers,
            annotations,
        })
    }

    fn blob(&self, descriptor: &Descriptor) -> Result<Blob> {
        let Some(sha256) = sha256_of(&descriptor.digest) else {
            return Err(Error::new(format!(
                "{} names `{}`, which is no SHA-256 digest",
                self.path,
                descriptor.digest.escape_debug()
            )));
        };
        Ok(Blob::new(
            &descriptor.media_type,
            sha256,
            descriptor.size,
            self.file(&descriptor.path())?.0,
        ))
    }

    fn file(&self, name: &str) -> Result<(Data, u64)> {
        let found = match &self.members {
            Some(members) => members
                .get(name)
                .map(|&(offset, size)| (self.path.clone(), offset, size)),
            None => self
                .path
                .join(name)
                .metadata()
                .ok()
                .map(|facts| (self.path.join(name), 0, facts.len())),
        };
        let (path, offset, size) = found.ok_or_else(|| {
            Error::new(format!(
                "{} is not a whole OCI layout: it lacks {name}",
                self.path
            ))
        })?;
        Ok((Data::Stored { path, offset }, size))
    }

    fn parse<T: DeserializeOwned>(&self, blob: &Blob) -> Result<T> {
        parse(blob).context(|| format!("cannot read {} in {}", blob.descriptor.path(), self.path))
    }
}
