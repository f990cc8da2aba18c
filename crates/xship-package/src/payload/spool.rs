//! A nameless file that holds compressed data until the archives are written.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};

use camino::Utf8Path;

pub struct Spool {
    file: File,
    end: AtomicU64,
}

impl Spool {
    pub fn new(folder: &Utf8Path) -> io::Result<Self> {
        Ok(Self {
            file: tempfile::tempfile_in(folder)?,
            end: AtomicU64::new(0),
        })
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<Range<u64>> {
        let start = self.end.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        self.file.write_all_at(bytes, start)?;
        Ok(start..start + bytes.len() as u64)
    }

    /// Reads from the start of `range`, and moves it on.
    pub fn read(&self, range: &mut Range<u64>, buffer: &mut [u8]) -> io::Result<usize> {
        let length = (range.end - range.start).min(buffer.len() as u64) as usize;
        self.file
            .read_exact_at(&mut buffer[..length], range.start)?;
        range.start += length as u64;
        Ok(length)
    }
}
