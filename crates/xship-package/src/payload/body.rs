//! One file's content, with its digests.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use md5::Md5;
use sha2::{Digest as _, Sha256};
use xship_base::digest::read_blocks;

use super::Digest;
use super::chunks::Pending;
use crate::model::Compression;

/// Enough to tell an ELF file or a script by.
const HEAD: usize = 128;

pub struct Body {
    pub size: u64,
    pub sha256: Digest,
    data: Data,
    md5: OnceLock<[u8; 16]>,
    /// The pieces of each compressed form made so far.
    pub(super) compressed: Mutex<Vec<(Compression, Vec<Pending>)>>,
}

enum Data {
    Memory(Arc<[u8]>),
    Disk {
        path: Utf8PathBuf,
        crc32: u32,
        head: Vec<u8>,
    },
}

impl Body {
    pub(super) fn new(bytes: Arc<[u8]>) -> Self {
        Self::of(
            bytes.len() as u64,
            Sha256::digest(&bytes).into(),
            Data::Memory(bytes),
        )
    }

    fn of(size: u64, sha256: Digest, data: Data) -> Self {
        Self {
            size,
            sha256,
            data,
            md5: OnceLock::new(),
            compressed: Mutex::default(),
        }
    }

    pub(super) fn read(path: &Utf8Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let (mut sha256, mut crc32, mut head, mut size) =
            (Sha256::new(), crc32fast::Hasher::new(), Vec::new(), 0);
        read_blocks(file, |block| {
            head.extend(block.iter().take(HEAD - head.len()));
            sha256.update(block);
            crc32.update(block);
            size += block.len() as u64;
            Ok(())
        })?;
        Ok(Self::of(
            size,
            sha256.finalize().into(),
            Data::Disk {
                path: path.to_owned(),
                crc32: crc32.finalize(),
                head,
            },
        ))
    }

    /// The first bytes.
    pub fn head(&self) -> &[u8] {
        match &self.data {
            Data::Memory(bytes) => &bytes[..bytes.len().min(HEAD)],
            Data::Disk { head, .. } => head,
        }
    }

    /// Worked out on first use, since only debs want it.
    pub fn md5(&self) -> io::Result<[u8; 16]> {
        if let Some(known) = self.md5.get() {
            return Ok(*known);
        }
        let mut md5 = Md5::new();
        self.blocks(|block| {
            md5.update(block);
            Ok(())
        })?;
        Ok(*self.md5.get_or_init(|| md5.finalize().into()))
    }

    pub fn copy_to(&self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        self.blocks(|block| out.write_all(block))
    }

    fn blocks(&self, mut each: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let (path, expected) = match &self.data {
            Data::Memory(bytes) => return each(bytes),
            Data::Disk { path, crc32, .. } => (path, *crc32),
        };
        let (mut crc32, mut size) = (crc32fast::Hasher::new(), 0);
        let file = File::open(path)
            .map_err(|error| io::Error::new(error.kind(), format!("{path}: {error}")))?;
        read_blocks(file, |block| {
            crc32.update(block);
            size += block.len() as u64;
            each(block)
        })?;
        // The archive's headers already hold the size and digests from the first reading.
        if (size, crc32.finalize()) != (self.size, expected) {
            return Err(io::Error::other(format!(
                "{path} changed while it was being packaged"
            )));
        }
        Ok(())
    }
}
