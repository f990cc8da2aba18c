//! Cuts a stream into chunks, and compresses them on all cores.
//!
//! The cuts depend on the data alone, so the bytes are the same for any number of cores.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, OnceLock};

use super::chunk::Chunk;
use super::{Body, Store};
use crate::model::Compression;

/// A codec whose streams can be spliced together from pieces compressed apart.
pub trait Splicer: Sync {
    /// Smaller bodies compress better together with their neighbours.
    fn worth_splicing(&self, level: u32, size: u64) -> bool;
    /// The greatest length of a chunk, in a stream whose size may be known.
    fn chunk_length(&self, level: u32, size: Option<u64>) -> usize;
    /// How many chunks may be in memory at once.
    fn most_in_flight(&self, threads: usize) -> usize;
    /// The compressed bytes, and what the trailer needs to know of them.
    fn compress(&self, level: u32, chunk: &[u8]) -> io::Result<(Vec<u8>, u64)>;
    fn header(&self) -> Vec<u8>;
    fn trailer(&self, pieces: &[Piece]) -> Vec<u8>;
}

#[derive(Clone)]
pub struct Piece {
    pub spooled: Range<u64>,
    pub plain_size: u64,
    pub note: u64,
}

/// A piece that a worker has yet to finish.
#[derive(Clone, Default)]
pub struct Pending(Arc<OnceLock<io::Result<Piece>>>);

impl Pending {
    pub fn wait(&self) -> io::Result<Piece> {
        self.0
            .wait()
            .as_ref()
            .cloned()
            .map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }
}

/// Chunks handed to workers and not yet spooled, over all streams. This is what bounds memory.
static IN_FLIGHT: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

pub struct Chunker<'a> {
    store: &'a Store,
    pub splicer: &'static dyn Splicer,
    compression: Compression,
    /// Whether to look for each chunk among other archives'. A large body is looked for as a whole.
    shares_chunks: bool,
    length: usize,
    chunk: Chunk,
    pieces: Vec<Pending>,
}

impl<'a> Chunker<'a> {
    pub fn new(store: &'a Store, splicer: &'static dyn Splicer, compression: Compression) -> Self {
        Self {
            store,
            splicer,
            compression,
            shares_chunks: true,
            length: splicer.chunk_length(compression.level, None),
            chunk: Chunk::default(),
            pieces: Vec::new(),
        }
    }

    pub fn body(&mut self, body: &Arc<Body>) -> io::Result<()> {
        let level = self.compression.level;
        if !self.splicer.worth_splicing(level, body.size) {
            self.take(body.size as usize, |chunk, part| chunk.push_gap(body, part));
            if self.is_cut_after(body) {
                self.cut();
            }
            return Ok(());
        }
        let compress = || {
            let mut own = Self {
                shares_chunks: false,
                length: self.splicer.chunk_length(level, Some(body.size)),
                ..Self::new(self.store, self.splicer, self.compression)
            };
            body.copy_to(&mut own).map_err(|error| error.to_string())?;
            Ok(own.finish())
        };
        let key = (body.sha256, self.compression);
        let pieces = self.store.bodies.get(key, compress);
        self.cut();
        self.pieces.extend(pieces.map_err(io::Error::other)?);
        Ok(())
    }

    pub fn finish(mut self) -> Vec<Pending> {
        self.cut();
        self.pieces
    }

    /// A nearly full chunk ends after a file that its digest picks, about one in each sixteenth of
    /// a chunk. So two archives that differ early on soon have the same chunks again.
    fn is_cut_after(&self, body: &Body) -> bool {
        /// About what a file's header takes.
        const HEADER: u64 = 256;
        let lot = u64::from_le_bytes(*body.sha256.first_chunk().expect("a digest has 32 bytes"));
        self.chunk.length() >= self.length / 4 * 3
            && lot % (self.length as u64 / 16) < body.size + HEADER
    }

    /// Has `push` add `size` bytes, as many at a time as the chunk has room for.
    fn take(&mut self, size: usize, push: impl Fn(&mut Chunk, Range<usize>)) {
        let mut done = 0;
        while done < size {
            let room = self.length - self.chunk.length();
            let part = done..size.min(done + room);
            done = part.end;
            self.chunk.reserve(room);
            push(&mut self.chunk, part);
            if self.chunk.length() == self.length {
                self.cut();
            }
        }
    }

    fn cut(&mut self) {
        if self.chunk.length() == 0 {
            return;
        }
        let chunk = std::mem::take(&mut self.chunk);
        let pending = if self.shares_chunks {
            let key = (chunk.digest(), self.compression);
            self.store.chunks.get(key, || self.start(chunk))
        } else {
            self.start(chunk)
        };
        self.pieces.push(pending);
    }

    /// Hands a chunk to a worker, as soon as there is room for it.
    fn start(&self, chunk: Chunk) -> Pending {
        let most = self.splicer.most_in_flight(rayon::current_num_threads());
        *IN_FLIGHT
            .1
            .wait_while(IN_FLIGHT.0.lock().unwrap(), |count| *count >= most)
            .unwrap() += 1;

        let (splicer, level) = (self.splicer, self.compression.level);
        let (spool, pending) = (self.store.spool.clone(), Pending::default());
        let result = pending.0.clone();
        rayon::spawn_fifo(move || {
            let piece = chunk.fill().and_then(|own| {
                let (bytes, note) = splicer.compress(level, &own)?;
                Ok(Piece {
                    spooled: spool.append(&bytes)?,
                    plain_size: own.len() as u64,
                    note,
                })
            });
            let _ = result.set(piece);
            *IN_FLIGHT.0.lock().unwrap() -= 1;
            IN_FLIGHT.1.notify_all();
        });
        pending
    }
}

impl Write for Chunker<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.take(bytes.len(), |chunk, part| chunk.push(&bytes[part]));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
