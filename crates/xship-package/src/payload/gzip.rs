//! One gzip member (RFC 1952) out of deflate chunks that each end on a byte, by a sync flush.

use std::io;

use flate2::{Compress, FlushCompress};

use super::chunks::{Piece, Splicer};

pub struct Gzip;

impl Splicer for Gzip {
    fn worth_splicing(&self, _level: u32, size: u64) -> bool {
        size >= 128 << 10
    }

    fn chunk_length(&self, _level: u32, _size: Option<u64>) -> usize {
        512 << 10
    }

    fn window(&self) -> usize {
        32 << 10
    }

    fn most_in_flight(&self, threads: usize) -> usize {
        (2 * threads + 2).min(48)
    }

    fn compress(&self, level: u32, before: &[u8], chunk: &[u8]) -> io::Result<(Vec<u8>, u64)> {
        let mut deflate = Compress::new(flate2::Compression::new(level), false);
        if !before.is_empty() {
            deflate.set_dictionary(before)?;
        }
        // Deflate spends at most nine bits on a byte, so one call takes the whole chunk.
        let mut bytes = Vec::with_capacity(chunk.len() + chunk.len() / 4 + 256);
        deflate.compress_vec(chunk, &mut bytes, FlushCompress::Sync)?;
        if deflate.total_in() < chunk.len() as u64 || bytes.len() == bytes.capacity() {
            return Err(io::Error::other("deflate outgrew its buffer"));
        }
        Ok((bytes, crc32fast::hash(chunk).into()))
    }

    fn header(&self) -> Vec<u8> {
        // No name and no time; made on Unix.
        vec![0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3]
    }

    fn trailer(&self, pieces: &[Piece]) -> Vec<u8> {
        const EMPTY_FINAL_BLOCK: [u8; 2] = [3, 0];
        let mut crc32 = crc32fast::Hasher::new();
        for piece in pieces {
            crc32.combine(&crc32fast::Hasher::new_with_initial_len(
                piece.note as u32,
                piece.plain_size,
            ));
        }
        let size: u64 = pieces.iter().map(|piece| piece.plain_size).sum();
        [
            &EMPTY_FINAL_BLOCK[..],
            &crc32.finalize().to_le_bytes(),
            &(size as u32).to_le_bytes(),
        ]
        .concat()
    }
}
