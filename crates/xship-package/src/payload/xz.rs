//! One xz stream out of blocks compressed apart. dpkg and rpm refuse joined streams, but the blocks
//! of one stream are independent, so only the index has to be written here.

use std::io::{self, Write};

use liblzma::stream::{Check, Filters, LzmaOptions, Stream};

use super::chunker::{Piece, Splicer};

/// The stream's flags: CRC32 checks.
const FLAGS: [u8; 2] = [0, 1];
const HEADER_LENGTH: usize = 12;
const FOOTER_LENGTH: usize = 12;

pub struct Xz;

/// Each preset's dictionary, as xz(1) lists them.
fn dictionary(level: u32) -> u64 {
    [256, 1024, 2048, 4096, 4096, 8192, 8192, 16384, 32768, 65536][level as usize] << 10
}

impl Splicer for Xz {
    fn worth_splicing(&self, level: u32, size: u64) -> bool {
        size >= dictionary(level) / 4
    }

    /// At most xz's own block size. A large body is cut evenly, so that no core is left idle at the
    /// end.
    fn chunk_length(&self, level: u32, size: Option<u64>) -> usize {
        let most = 3 * dictionary(level);
        match size {
            Some(size) if size > 2 * dictionary(level) => {
                size.div_ceil(size.div_ceil(most).next_multiple_of(2)) as usize
            }
            _ => most as usize,
        }
    }

    fn most_in_flight(&self, threads: usize) -> usize {
        threads.min(8)
    }

    fn compress(&self, level: u32, chunk: &[u8]) -> io::Result<(Vec<u8>, u64)> {
        let mut options = LzmaOptions::new_preset(level)?;
        options.dict_size(
            dictionary(level).min(chunk.len().next_power_of_two().max(4096) as u64) as u32,
        );
        let stream = Stream::new_stream_encoder(Filters::new().lzma2(&options), Check::Crc32)?;
        let mut encoder = liblzma::write::XzEncoder::new_stream(Vec::new(), stream);
        encoder.write_all(chunk)?;
        let mut bytes = encoder.finish()?;

        // Keep the one block, and the size that the index gives for it.
        let footer = bytes.len() - FOOTER_LENGTH;
        let index_words = u32::from_le_bytes([
            bytes[footer + 4],
            bytes[footer + 5],
            bytes[footer + 6],
            bytes[footer + 7],
        ]);
        let index = footer - (index_words as usize + 1) * 4;
        let unpadded_size = read_number(&bytes[index + 2..]);
        bytes.truncate(index);
        bytes.drain(..HEADER_LENGTH);
        Ok((bytes, unpadded_size))
    }

    fn header(&self) -> Vec<u8> {
        [
            b"\xfd7zXZ\0",
            &FLAGS[..],
            &crc32fast::hash(&FLAGS).to_le_bytes(),
        ]
        .concat()
    }

    fn trailer(&self, pieces: &[Piece]) -> Vec<u8> {
        let mut index = vec![0];
        write_number(&mut index, pieces.len() as u64);
        for piece in pieces {
            write_number(&mut index, piece.note);
            write_number(&mut index, piece.plain_size);
        }
        index.resize(index.len().next_multiple_of(4), 0);
        let footer = [&(index.len() as u32 / 4).to_le_bytes()[..], &FLAGS].concat();
        [
            &index[..],
            &crc32fast::hash(&index).to_le_bytes(),
            &crc32fast::hash(&footer).to_le_bytes(),
            &footer,
            b"YZ",
        ]
        .concat()
    }
}

/// xz's numbers hold seven bits to a byte, lowest first.
fn write_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn read_number(bytes: &[u8]) -> u64 {
    let length = bytes.iter().take_while(|&&byte| byte >= 0x80).count() + 1;
    bytes[..length]
        .iter()
        .rev()
        .fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f))
}
