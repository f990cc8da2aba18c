//! Undoes any compression that packages use.

use std::io::{self, BufReader, Cursor, Read};

use liblzma::stream::{CONCATENATED, Stream};

/// Twice what the strongest preset of xz needs. zstd has a limit of the same size built in.
const WINDOW_LIMIT: u64 = 130 << 20;
const BUFFER: usize = 64 << 10;

/// Tells the compression by the first bytes, as names and headers are not always right about it.
pub fn decompress<'a>(mut packed: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut start = Vec::new();
    packed.by_ref().take(6).read_to_end(&mut start)?;
    let whole = BufReader::with_capacity(BUFFER, Cursor::new(start.clone()).chain(packed));
    let plain: Box<dyn Read> = match start[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(whole)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(whole)?),
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, 0x41 | 0x72] => {
            Box::new(bzip2::bufread::MultiBzDecoder::new(whole))
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0] | [0x5d, 0, ..] => {
            let stream = Stream::new_auto_decoder(WINDOW_LIMIT, CONCATENATED)?;
            Box::new(liblzma::bufread::XzDecoder::new_stream(whole, stream))
        }
        _ => return Ok(Box::new(whole)),
    };
    Ok(Box::new(BufReader::with_capacity(BUFFER, plain)))
}
