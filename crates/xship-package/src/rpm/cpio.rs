//! An rpm's payload: cpio in the `newc` form, or rpm's own short form where a file is too large for
//! it.

use std::io;
use std::sync::Arc;

use crate::model::{Entry, Kind};
use crate::package::Package;
use crate::payload::{Body, Sink};

pub fn size(entry: &Entry<Arc<Body>>) -> u64 {
    match &entry.kind {
        Kind::File(body, _) => body.size,
        Kind::Link(target) => target.len() as u64,
        Kind::Folder => 0,
    }
}

/// With the bits of the file's type.
pub fn mode(entry: &Entry<Arc<Body>>) -> u32 {
    let kind = match entry.kind {
        Kind::File(..) => 0o100000,
        Kind::Link(_) => 0o120000,
        Kind::Folder => 0o040000,
    };
    kind | entry.access.mode.bits()
}

/// rpm reads the short form exactly when the header has 64-bit sizes.
pub fn has_large_files(package: &Package) -> bool {
    package
        .entries
        .iter()
        .any(|entry| size(entry) >= u32::MAX.into())
}

pub fn write(sink: &mut impl Sink, package: &Package) -> io::Result<()> {
    let (short, mut name) = (has_large_files(package), ".".to_owned());
    for (index, entry) in package.entries.iter().enumerate() {
        if short {
            padded(sink, format!("07070X{index:08x}").as_bytes())?;
        } else {
            name.truncate(1);
            name.push_str(entry.path.as_str());
            header(
                sink,
                &name,
                index + 1,
                mode(entry),
                package.time,
                size(entry),
            )?;
        }
        match &entry.kind {
            Kind::File(body, _) => {
                sink.body(body)?;
                pad(sink, body.size)?;
            }
            Kind::Link(target) => padded(sink, target.as_bytes())?,
            Kind::Folder => {}
        }
    }
    header(sink, "TRAILER!!!", 0, 0, 0, 0)
}

fn header(
    sink: &mut impl Sink,
    name: &str,
    inode: usize,
    mode: u32,
    time: u32,
    size: u64,
) -> io::Result<()> {
    let (inode, size, length) = (inode as u32, size as u32, name.len() as u32 + 1);
    // The zeros are the owner and group, four device numbers, and the checksum.
    let numbers = [inode, mode, 0, 0, 1, time, size, 0, 0, 0, 0, length, 0].map(u32::to_be_bytes);
    let mut bytes = [b'0'; 110];
    bytes[..6].copy_from_slice(b"070701");
    hex::encode_to_slice(numbers.as_flattened(), &mut bytes[6..]).expect("13 numbers fill it");
    for part in [&bytes, name.as_bytes(), b"\0"] {
        sink.write_all(part)?;
    }
    pad(sink, (bytes.len() + name.len() + 1) as u64)
}

fn padded(sink: &mut impl Sink, bytes: &[u8]) -> io::Result<()> {
    sink.write_all(bytes)?;
    pad(sink, bytes.len() as u64)
}

fn pad(sink: &mut impl Sink, size: u64) -> io::Result<()> {
    sink.write_all(&[0; 4][..(size.next_multiple_of(4) - size) as usize])
}
