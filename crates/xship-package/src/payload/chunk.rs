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
    bytes: Vec<u8>,
    gaps: Vec<Gap>,
}

/// The place of some or all of a body.
struct Gap {
    body: Arc<Body>,
    /// How much of the body comes before it.
    skipped: usize,
    place: Range<usize>,
}

impl Chunk {
    pub fn length(&self) -> usize {
        self.bytes.len()
    }

    pub fn reserve(&mut self, room: usize) {
        self.bytes.reserve_exact(room);
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn push_gap(&mut self, body: &Arc<Body>, part: Range<usize>) {
        let place = self.bytes.len()..self.bytes.len() + part.len();
        self.bytes.resize(place.end, 0);
        self.gaps.push(Gap {
            body: body.clone(),
            skipped: part.start,
            place,
        });
    }

    /// Two chunks with the same digest hold the same bytes once they are filled.
    pub fn digest(&self) -> Digest {
        let mut digest = Sha256::new();
        digest.update(self.gaps.len().to_le_bytes());
        let mut done = 0;
        for gap in &self.gaps {
            let numbers = [gap.skipped, gap.place.start, gap.place.end];
            digest.update(numbers.map(usize::to_le_bytes).as_flattened());
            digest.update(gap.body.sha256);
            digest.update(&self.bytes[done..gap.place.start]);
            done = gap.place.end;
        }
        digest.update(&self.bytes[done..]);
        digest.finalize().into()
    }

    /// Reads the gaps' files, and returns all of the chunk's bytes.
    pub fn fill(&mut self) -> io::Result<&[u8]> {
        for gap in self.gaps.drain(..) {
            let place = &mut self.bytes[gap.place];
            if place.len() as u64 == gap.body.size {
                gap.body.fill(place)?;
            } else {
                let mut whole = vec![0; gap.body.size as usize];
                gap.body.fill(&mut whole)?;
                place.copy_from_slice(&whole[gap.skipped..][..place.len()]);
            }
        }
        Ok(&self.bytes)
    }
}
