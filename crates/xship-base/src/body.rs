//! One file's content, with its digests. The bytes of a file on disk are not kept in memory.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::{Arc, OnceLock};

use camino::Utf8Path;
use md5::Md5;
use sha2::{Digest, Sha256};

use crate::digest::read_blocks;
use crate::readings::Readings;

/// Enough for a script's first line.
const HEAD: usize = 128;
/// How an ELF file, a script and a text with a byte-order mark begin.
const PROGRAM_MARKS: [&[u8]; 3] = [b"\x7fELF", b"#!", "\u{feff}".as_bytes()];

#[derive(Debug)]
pub struct Body {
    pub size: u64,
    pub sha256: [u8; 32],
    data: Data,
    md5: OnceLock<[u8; 16]>,
}

#[derive(Debug)]
enum Data {
    Memory(Arc<[u8]>),
    Disk {
        path: Arc<Utf8Path>,
        crc32: u32,
        head: Box<[u8]>,
    },
}

impl Body {
    pub fn in_memory(bytes: impl Into<Arc<[u8]>>) -> Arc<Self> {
        let bytes = bytes.into();
        Arc::new(Self {
            size: bytes.len() as u64,
            sha256: Sha256::digest(&bytes).into(),
            data: Data::Memory(bytes),
            md5: OnceLock::new(),
        })
    }

    /// A file that has just been read whole.
    pub fn of_file(path: Arc<Utf8Path>, bytes: &[u8]) -> Self {
        Self {
            size: bytes.len() as u64,
            sha256: Sha256::digest(bytes).into(),
            data: Data::Disk {
                path,
                crc32: crc32fast::hash(bytes),
                head: program_head(bytes).into(),
            },
            md5: OnceLock::from(<[u8; 16]>::from(Md5::digest(bytes))),
        }
    }

    pub fn read(path: &Utf8Path) -> io::Result<Self> {
        Self::of_summary(path, &summarise(path)?)
    }

    /// Like [`Self::read`], for a file that Cargo or xship has made.
    pub fn recall(path: &Utf8Path, readings: &Readings) -> io::Result<Self> {
        let summary = readings.get(path, &|| summarise(path))?;
        Self::of_summary(path, &summary).or_else(|_| Self::read(path))
    }

    fn of_summary(path: &Utf8Path, summary: &str) -> io::Result<Self> {
        let parse = || {
            let mut words = summary.split(' ');
            Some(Self {
                size: words.next()?.parse().ok()?,
                sha256: hex::decode_to_array(words.next()?).ok()?,
                data: Data::Disk {
                    path: path.into(),
                    crc32: words.next()?.parse().ok()?,
                    head: hex::decode(words.next()?).ok()?.into(),
                },
                md5: OnceLock::new(),
            })
        };
        parse().ok_or_else(|| io::ErrorKind::InvalidData.into())
    }

    /// The first bytes of what may be a program or a script. Other files give none.
    pub fn head(&self) -> &[u8] {
        match &self.data {
            Data::Memory(bytes) => program_head(bytes),
            Data::Disk { head, .. } => head,
        }
    }

    pub fn has_md5(&self) -> bool {
        self.md5.get().is_some()
    }

    /// For a large file it is worked out on first use, since only debs want it.
    pub fn md5(&self) -> io::Result<[u8; 16]> {
        if let Some(known) = self.md5.get() {
            return Ok(*known);
        }
        let mut md5 = Md5::new();
        self.blocks(&mut |block| {
            md5.update(block);
            Ok(())
        })?;
        Ok(*self.md5.get_or_init(|| md5.finalize().into()))
    }

    pub fn copy_to(&self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        self.blocks(&mut |block| out.write_all(block))
    }

    /// All of a small body.
    pub fn bytes(&self) -> io::Result<Vec<u8>> {
        let path = match &self.data {
            Data::Memory(bytes) => return Ok(bytes.to_vec()),
            Data::Disk { path, .. } => path,
        };
        // One byte more shows a file that has grown.
        let mut bytes = Vec::with_capacity(self.size as usize + 1);
        open(path)?.take(self.size + 1).read_to_end(&mut bytes)?;
        self.check(bytes.len() as u64, crc32fast::hash(&bytes))?;
        Ok(bytes)
    }

    fn blocks(&self, each: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let path = match &self.data {
            Data::Memory(bytes) => return each(bytes),
            Data::Disk { path, .. } => path,
        };
        let (mut crc32, mut size) = (crc32fast::Hasher::new(), 0);
        read_blocks(open(path)?, |block| {
            crc32.update(block);
            size += block.len() as u64;
            each(block)
        })?;
        self.check(size, crc32.finalize())
    }

    /// The archive's headers already hold the size and digests from the first reading.
    fn check(&self, size: u64, found: u32) -> io::Result<()> {
        match &self.data {
            Data::Disk { path, crc32, .. } if (size, found) != (self.size, *crc32) => {
                Err(io::Error::other(format!(
                    "{path} changed during the release; run it again, or make the file in \
                     `release.prepare`"
                )))
            }
            _ => Ok(()),
        }
    }
}

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        self.sha256 == other.sha256
    }
}

/// What a body knows of a file, as a line that can be kept between runs.
fn summarise(path: &Utf8Path) -> io::Result<String> {
    let (mut sha256, mut crc32) = (Sha256::new(), crc32fast::Hasher::new());
    let (mut start, mut size) = (Vec::new(), 0);
    read_blocks(File::open(path)?, |block| {
        start.extend(block.iter().take(HEAD - start.len()));
        sha256.update(block);
        crc32.update(block);
        size += block.len() as u64;
        Ok(())
    })?;
    let [sha256, head] = [&sha256.finalize(), program_head(&start)].map(hex::encode);
    Ok(format!("{size} {sha256} {} {head}", crc32.finalize()))
}

fn program_head(bytes: &[u8]) -> &[u8] {
    let is_marked = PROGRAM_MARKS.iter().any(|mark| bytes.starts_with(mark));
    &bytes[..if is_marked { bytes.len().min(HEAD) } else { 0 }]
}

fn open(path: &Utf8Path) -> io::Result<File> {
    File::open(path).map_err(|error| io::Error::new(error.kind(), format!("{path}: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changes_after_it_was_hashed_is_an_error() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path: &Utf8Path = file.path().try_into().unwrap();
        for later in ["other", "fir", "first and more"] {
            std::fs::write(path, "first").unwrap();
            let body = Body::read(path).unwrap();
            std::fs::write(path, later).unwrap();
            for result in [body.copy_to(&mut io::sink()), body.bytes().map(drop)] {
                assert!(result.unwrap_err().to_string().contains("changed"));
            }
        }
    }
}
