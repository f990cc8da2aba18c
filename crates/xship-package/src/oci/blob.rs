//! The pieces of an image, each named by its digest.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use xship_base::digest::{Hashing, hash_bytes};

use crate::model::Arch;
use crate::payload::Packed;

pub type Annotations = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    #[serde(default)]
    pub media_type: String,
    pub digest: String,
    pub size: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub platform: Option<Platform>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: Annotations,
}

impl Descriptor {
    /// Its place in a layout.
    pub fn path(&self) -> String {
        format!("blobs/{}", self.digest.replace(':', "/"))
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Platform {
    pub architecture: String,
    pub os: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
}

impl Platform {
    pub fn of(arch: Arch) -> Self {
        let mut parts = arch.row().oci.split('/').map(str::to_owned);
        Self {
            os: parts.next().unwrap_or_default(),
            architecture: parts.next().unwrap_or_default(),
            variant: parts.next(),
        }
    }

    /// Whether its programs run on every machine of `arch`, and if so how well they suit: 0 is
    /// best.
    pub fn rank(&self, arch: Arch) -> Option<usize> {
        let own = Self::of(arch);
        let variants: &[&str] = match arch {
            Arch::Armhf => &["v7", "", "v6"],
            Arch::Armv6 => &["v6"],
            Arch::Riscv64 => &["", "rva20u64"],
            Arch::Arm64 => &["", "v8"],
            Arch::Amd64 => &["", "v1"],
            _ => &[""],
        };
        let rank = variants
            .iter()
            .position(|variant| *variant == self.variant.as_deref().unwrap_or_default());
        rank.filter(|_| (&own.os, &own.architecture) == (&self.os, &self.architecture))
    }
}

#[derive(Clone)]
pub struct Blob {
    pub descriptor: Descriptor,
    pub(super) data: Data,
}

#[derive(Clone)]
pub(super) enum Data {
    Bytes(Arc<[u8]>),
    Packed(Arc<Packed>),
    /// Someone else's file, which is held to its digest whenever it is read.
    Stored {
        path: Utf8PathBuf,
        offset: u64,
    },
}

impl Blob {
    pub(super) fn new(media_type: &str, sha256: &str, size: u64, data: Data) -> Self {
        let descriptor = Descriptor {
            media_type: media_type.to_owned(),
            digest: format!("sha256:{sha256}"),
            size,
            ..Descriptor::default()
        };
        Self { descriptor, data }
    }

    pub(super) fn json(media_type: &str, value: &serde_json::Value) -> Self {
        let bytes = value.to_string().into_bytes();
        Self::new(
            media_type,
            &hash_bytes(&bytes),
            bytes.len() as u64,
            Data::Bytes(bytes.into()),
        )
    }

    pub fn digest(&self) -> &str {
        &self.descriptor.digest
    }

    /// The bytes, unchecked.
    pub fn reader(&self) -> io::Result<Box<dyn io::BufRead + '_>> {
        Ok(match &self.data {
            Data::Bytes(bytes) => Box::new(&bytes[..]),
            Data::Packed(packed) => Box::new(packed.reader()),
            Data::Stored { path, offset } => {
                let mut file = File::open(path)?;
                file.seek(SeekFrom::Start(*offset))?;
                Box::new(BufReader::with_capacity(
                    128 << 10,
                    file.take(self.descriptor.size),
                ))
            }
        })
    }

    pub fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let Data::Stored { path, .. } = &self.data else {
            return io::copy(&mut self.reader()?, out).map(drop);
        };
        let mut hashing = Hashing::new(out);
        io::copy(&mut self.reader()?, &mut hashing)?;
        let (sha256, size) = hashing.finish()?;
        if (format!("sha256:{sha256}").as_str(), size) != (self.digest(), self.descriptor.size) {
            return Err(io::Error::other(format!(
                "{path} is damaged: it does not hold {}",
                self.digest()
            )));
        }
        Ok(())
    }
}
