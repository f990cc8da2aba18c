//! SHA-256 digests of bytes, files and streams.

use std::fs::File;
use std::io::{self, Write};

use camino::Utf8Path;
use sha2::{Digest, Sha256};

/// Passes bytes on, and takes their SHA-256 and their count.
pub struct Hashing<W> {
    inner: W,
    hasher: Sha256,
    size: u64,
}

impl<W: Write> Hashing<W> {
    pub fn new(inner: W) -> Self {
        Self {
            inner,
            hasher: Sha256::new(),
            size: 0,
        }
    }

    /// The digest in hexadecimal, and the size.
    pub fn finish(mut self) -> io::Result<(String, u64)> {
        self.inner.flush()?;
        Ok((hex::encode(self.hasher.finalize()), self.size))
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        self.size += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

/// A file's SHA-256 in hexadecimal, and its size.
pub fn hash_file(path: &Utf8Path) -> io::Result<(String, u64)> {
    let mut hashing = Hashing::new(io::sink());
    read_blocks(File::open(path)?, |block| hashing.write_all(block))?;
    hashing.finish()
}

pub fn hash_bytes(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Hands a file to `each` in blocks of a size that suits hashing.
pub fn read_blocks(file: File, mut each: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut reader = io::BufReader::with_capacity(128 << 10, file);
    loop {
        let block = io::BufRead::fill_buf(&mut reader)?;
        let length = block.len();
        if length == 0 {
            return Ok(());
        }
        each(block)?;
        io::BufRead::consume(&mut reader, length);
    }
}

/// Whether a text is a SHA-256 in hexadecimal.
pub fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
