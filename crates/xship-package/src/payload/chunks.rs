//! Cuts a stream at fixed offsets and compresses the chunks on all cores.
//!
//! The cuts depend on the data alone, so the bytes are the same for any number of cores.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, OnceLock};

use super::spool::Spool;
use crate::model::Compression;

/// A codec whose streams can be spliced together from pieces compressed apart.
pub trait Splicer: Sync {
    /// Smaller bodies compress better together with their neighbours.
    fn worth_splicing(&self, level: u32, size: u64) -> bool;
    /// The length of a chunk, in a stream whose size may be known.
    fn chunk_length(&self, level: u32, size: Option<u64>) -> usize;
    /// How much of the data before a chunk it may refer to.
    fn window(&self) -> usize;
    /// How many chunks may be in memory at once.
    fn most_in_flight(&self, threads: usize) -> usize;
    /// The compressed bytes, and what the trailer needs to know of them.
    fn compress(&self, level: u32, before: &[u8], chunk: &[u8]) -> io::Result<(Vec<u8>, u64)>;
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

pub struct Chunker {
    splicer: &'static dyn Splicer,
    pub compression: Compression,
    spool: Arc<Spool>,
    length: usize,
    /// The window, then the chunk so far.
    buffer: Vec<u8>,
    window: usize,
    pieces: Vec<Pending>,
}

impl Chunker {
    pub fn new(
        splicer: &'static dyn Splicer,
        compression: Compression,
        spool: Arc<Spool>,
        size: Option<u64>,
    ) -> Self {
        let length = splicer.chunk_length(compression.level, size);
        Self {
            splicer,
            compression,
            spool,
            length,
            buffer: Vec::new(),
            window: 0,
            pieces: Vec::new(),
        }
    }

    pub fn splicer(&self) -> &'static dyn Splicer {
        self.splicer
    }

    /// Continues the stream with pieces made elsewhere.
    pub fn splice(&mut self, pieces: &[Pending]) {
        self.cut();
        self.buffer.clear();
        self.window = 0;
        self.pieces.extend_from_slice(pieces);
    }

    pub fn finish(mut self) -> Vec<Pending> {
        self.cut();
        self.pieces
    }

    fn cut(&mut self) {
        if self.buffer.len() == self.window {
            return;
        }
        let most = self.splicer.most_in_flight(rayon::current_num_threads());
        *IN_FLIGHT
            .1
            .wait_while(IN_FLIGHT.0.lock().unwrap(), |count| *count >= most)
            .unwrap() += 1;

        let next = self.buffer[self.buffer.len().saturating_sub(self.splicer.window())..].to_vec();
        let window = std::mem::replace(&mut self.window, next.len());
        let buffer = std::mem::replace(&mut self.buffer, next);
        let (splicer, level, spool, pending) = (
            self.splicer,
            self.compression.level,
            self.spool.clone(),
            Pending::default(),
        );
        self.pieces.push(pending.clone());
        rayon::spawn_fifo(move || {
            let (before, chunk) = buffer.split_at(window);
            let piece = splicer
                .compress(level, before, chunk)
                .and_then(|(bytes, note)| {
                    Ok(Piece {
                        spooled: spool.append(&bytes)?,
                        plain_size: chunk.len() as u64,
                        note,
                    })
                });
            let _ = pending.0.set(piece);
            drop(buffer);
            *IN_FLIGHT.0.lock().unwrap() -= 1;
            IN_FLIGHT.1.notify_all();
        });
    }
}

impl Write for Chunker {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = self.window + self.length - self.buffer.len();
        let taken = room.min(bytes.len());
        self.buffer.reserve_exact(room);
        self.buffer.extend_from_slice(&bytes[..taken]);
        if taken == room {
            self.cut();
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
