//! Compresses one archive, splicing in the bodies that other archives share.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use xship_base::digest::Hashing;

use super::chunker::{Chunker, Pending};
use super::gzip::Gzip;
use super::spool::Spool;
use super::xz::Xz;
use super::{Body, Sink, Store};
use crate::model::{Codec, Compression};

const BUFFER: usize = 128 << 10;

pub struct Packer<'a> {
    spool: Arc<Spool>,
    method: Method<'a>,
    plain_size: u64,
}

enum Method<'a> {
    Spliced(Chunker<'a>),
    /// One frame for the whole archive: dpkg-deb silently stops after the first of several.
    Zstd(BufWriter<zstd::Encoder<'static, Spooling>>),
    Plain(BufWriter<Spooling>),
}

impl<'a> Packer<'a> {
    pub fn new(store: &'a Store, compression: Compression) -> io::Result<Self> {
        let spool = store.spool.clone();
        let spooling = Spooling {
            spool: spool.clone(),
            ranges: Vec::new(),
        };
        let method = match compression.codec {
            Codec::Gzip => Method::Spliced(Chunker::new(store, &Gzip, compression)),
            Codec::Xz => Method::Spliced(Chunker::new(store, &Xz, compression)),
            Codec::None => Method::Plain(BufWriter::with_capacity(BUFFER, spooling)),
            Codec::Zstd => {
                let mut encoder = zstd::Encoder::new(spooling, compression.level as i32)?;
                // With any number of workers above none, zstd gives the same bytes.
                encoder.multithread(rayon::current_num_threads().min(8) as u32)?;
                // zstd's own 8 MiB for the quick levels keeps cores waiting, at the start and at
                // the end.
                if compression.level <= 4 {
                    encoder.set_parameter(zstd::zstd_safe::CParameter::JobSize(4 << 20))?;
                }
                encoder.include_checksum(true)?;
                Method::Zstd(BufWriter::with_capacity(BUFFER, encoder))
            }
        };
        Ok(Self {
            spool,
            method,
            plain_size: 0,
        })
    }

    pub fn finish(self) -> io::Result<Packed> {
        let Self {
            spool,
            method,
            plain_size,
        } = self;
        let ranges = match method {
            Method::Plain(writer) => {
                writer
                    .into_inner()
                    .map_err(io::IntoInnerError::into_error)?
                    .ranges
            }
            Method::Zstd(writer) => {
                writer
                    .into_inner()
                    .map_err(io::IntoInnerError::into_error)?
                    .finish()?
                    .ranges
            }
            Method::Spliced(chunker) => {
                let splicer = chunker.splicer;
                let pieces = chunker
                    .finish()
                    .iter()
                    .map(Pending::wait)
                    .collect::<io::Result<Vec<_>>>()?;
                let (header, trailer) = (
                    spool.append(&splicer.header())?,
                    spool.append(&splicer.trailer(&pieces))?,
                );
                [header]
                    .into_iter()
                    .chain(pieces.into_iter().map(|piece| piece.spooled))
                    .chain([trailer])
                    .collect()
            }
        };
        Ok(Packed {
            spool,
            ranges,
            plain_size,
        })
    }
}

impl Write for Packer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = match &mut self.method {
            Method::Spliced(chunker) => chunker.write(bytes),
            Method::Zstd(writer) => writer.write(bytes),
            Method::Plain(writer) => writer.write(bytes),
        }?;
        self.plain_size += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for Packer<'_> {
    fn body(&mut self, body: &Arc<Body>) -> io::Result<()> {
        let Method::Spliced(chunker) = &mut self.method else {
            return body.copy_to(self);
        };
        self.plain_size += body.size;
        chunker.body(body)
    }
}

struct Spooling {
    spool: Arc<Spool>,
    ranges: Vec<Range<u64>>,
}

impl Write for Spooling {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let range = self.spool.append(bytes)?;
        match self.ranges.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.ranges.push(range),
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A finished compressed stream, whose size is known before it is written out.
pub struct Packed {
    spool: Arc<Spool>,
    ranges: Vec<Range<u64>>,
    pub plain_size: u64,
}

impl Packed {
    pub fn size(&self) -> u64 {
        self.ranges
            .iter()
            .map(|range| range.end - range.start)
            .sum()
    }

    pub fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        io::copy(&mut self.reader(), out).map(drop)
    }

    pub fn reader(&self) -> BufReader<impl Read> {
        BufReader::with_capacity(
            BUFFER,
            Reading {
                spool: &self.spool,
                current: 0..0,
                rest: self.ranges.iter(),
            },
        )
    }

    /// In hexadecimal.
    pub fn sha256(&self) -> io::Result<String> {
        let mut hashing = Hashing::new(io::sink());
        self.copy_to(&mut hashing)?;
        Ok(hashing.finish()?.0)
    }
}

struct Reading<'a> {
    spool: &'a Spool,
    current: Range<u64>,
    rest: std::slice::Iter<'a, Range<u64>>,
}

impl Read for Reading<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.is_empty() {
            let Some(next) = self.rest.next() else {
                return Ok(0);
            };
            self.current = next.clone();
        }
        self.spool.read(&mut self.current, buffer)
    }
}
