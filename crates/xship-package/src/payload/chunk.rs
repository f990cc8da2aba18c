//! A stretch of an archive that is compressed on its own.
//!
//! Small files stand in it as gaps, which are filled only if no other archive has had the same chunk.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use sha2::{Digest as _, Sha256};

use super::{Body, Digest};

#[derive(Default)]
pub struct Chunk {
    /// All but the gaps.
    bytes: Vec<u8>,
    gaps: Vec<Gap>,
    length: usize,
}

struct Gap {
    /// How many of the chunk's own bytes come before it.
    after: usize,
    body: Arc<Body>,
    /// All of the body, unless a cut goes through it.
    part: Range<usize>,
}

impl Chunk {
    pub fn length(&self) -> usize {
        self.length
    }

    pub fn reserve(&mut self, room: usize) {
        self.bytes.reserve_exact(room);
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.length += bytes.len();
    }

    pub fn push_gap(&mut self, body: &Arc<Body>, part: Range<usize>) {
        self.length += part.end - part.start;
        self.gaps.push(Gap {
            after: self.bytes.len(),
            body: body.clone(),
            part,
        });
    }

    /// Two chunks with the same digest hold the same bytes once they are filled.
    pub fn digest(&self) -> Digest {
        let mut digest = Sha256::new();
        digest.update(self.gaps.len().to_le_bytes());
        for Gap { after, body, part } in &self.gaps {
            for number in [after, &part.start, &part.end] {
                digest.update(number.to_le_bytes());
            }
            digest.update(body.sha256);
        }
        digest.update(&self.bytes);
        digest.finalize().into()
    }

    /// Reads the gaps' files, and returns all of the chunk's bytes.
    pub fn fill(self) -> io::Result<Vec<u8>> {
        if self.gaps.is_empty() {
            return Ok(self.bytes);
        }
        let (mut all, mut taken) = (Vec::with_capacity(self.length), 0);
        for Gap { after, body, part } in self.gaps {
            all.extend_from_slice(&self.bytes[taken..after]);
            all.extend_from_slice(&body.bytes()?[part]);
            taken = after;
        }
        all.extend_from_slice(&self.bytes[taken..]);
        Ok(all)
    }
}
