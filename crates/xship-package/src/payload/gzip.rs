//! One gzip member (RFC 1952) out of deflate streams that are compressed apart.
//!
//! libdeflate is much faster than zlib, but always ends its stream. So each stream is opened again:
//! its last block loses the mark that says so, and an empty block brings it to a whole byte.

use std::io;
use std::ops::Range;

use libdeflater::{CompressionLvl, Compressor};
use libz_rs_sys as zlib;

use super::chunker::{Piece, Splicer};

pub struct Gzip;

impl Splicer for Gzip {
    fn worth_splicing(&self, _level: u32, size: u64) -> bool {
        size >= 128 << 10
    }

    fn chunk_length(&self, _level: u32, size: Option<u64>) -> usize {
        // A chunk of small files mostly ends early.
        size.map_or(768 << 10, |_| 512 << 10)
    }

    fn most_in_flight(&self, threads: usize) -> usize {
        (2 * threads + 2).min(48)
    }

    fn compress(&self, level: u32, chunk: &[u8]) -> io::Result<(Vec<u8>, u64)> {
        let level = CompressionLvl::new(level as i32).expect("gzip's levels are libdeflate's too");
        let mut deflate = Compressor::new(level);
        let mut bytes = vec![0; deflate.deflate_compress_bound(chunk.len())];
        let length = deflate.deflate_compress(chunk, &mut bytes);
        bytes.truncate(length.map_err(io::Error::other)?);

        let last =
            last_block(&bytes, chunk).ok_or_else(|| io::Error::other("deflate went wrong"))?;
        bytes[last.start / 8] &= !(1 << (last.start % 8));
        // An empty stored block is three zero bits, zeros up to a byte's end, and its length twice.
        if let Some(partial) = bytes.get_mut(last.end / 8) {
            *partial &= (1 << (last.end % 8)) - 1;
        }
        bytes.resize((last.end + 3).div_ceil(8), 0);
        bytes.extend([0, 0, 0xff, 0xff]);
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

/// The bits that a deflate stream's last block takes up, if the stream decodes to `plain`.
///
/// Only decoding shows where a block begins, and only zlib's C interface tells the very bit.
fn last_block(stream: &[u8], plain: &[u8]) -> Option<Range<usize>> {
    /// The parts of zlib's `data_type`.
    const UNUSED_BITS: i32 = 63;
    const IN_LAST_BLOCK: i32 = 64;
    const AT_BLOCK_END: i32 = 128;
    const RAW_DEFLATE: i32 = -15;

    let mut decoded = vec![0; plain.len() + 1];
    let mut state = zlib::z_stream {
        next_in: stream.as_ptr(),
        avail_in: stream.len().try_into().ok()?,
        next_out: decoded.as_mut_ptr(),
        avail_out: decoded.len().try_into().ok()?,
        ..Default::default()
    };
    let (mut start, mut found) = (0, None);
    // SAFETY: The state points to two buffers of the sizes that it gives, which outlive it. It stays
    // in place from its start to its end.
    unsafe {
        let (version, size) = (zlib::zlibVersion(), size_of::<zlib::z_stream>() as i32);
        let mut status = zlib::inflateInit2_(&mut state, RAW_DEFLATE, version, size);
        while status == zlib::Z_OK && found.is_none() {
            status = zlib::inflate(&mut state, zlib::Z_BLOCK);
            if state.data_type & AT_BLOCK_END != 0 {
                let end = state.total_in as usize * 8 - (state.data_type & UNUSED_BITS) as usize;
                found = (state.data_type & IN_LAST_BLOCK != 0).then_some(start..end);
                start = end;
            }
        }
        zlib::inflateEnd(&mut state);
    }
    found.filter(|_| decoded[..state.total_out as usize] == *plain)
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(xship_base::testing::seeded(256))]
        /// Short, noisy and repetitive chunks end in each kind of block, and at every bit of a byte.
        #[test]
        fn any_chunks_join_into_one_stream(
            level in 1..=9_u32,
            chunks in prop::collection::vec(
                (prop::collection::vec(any::<u8>(), 1..300), 1..40_usize),
                1..4,
            ),
        ) {
            let (mut joined, mut pieces, mut expected) = (Gzip.header(), Vec::new(), Vec::new());
            for (bytes, times) in chunks {
                let chunk = bytes.repeat(times);
                let (packed, note) = Gzip.compress(level, &chunk).unwrap();
                joined.extend(packed);
                pieces.push(Piece { spooled: 0..0, plain_size: chunk.len() as u64, note });
                expected.extend(chunk);
            }
            joined.extend(Gzip.trailer(&pieces));
            let mut decoded = Vec::new();
            flate2::read::GzDecoder::new(&joined[..]).read_to_end(&mut decoded).unwrap();
            prop_assert!(decoded == expected);
        }
    }
}
