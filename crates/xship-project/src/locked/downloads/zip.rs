//! Reads a zip archive whose members are stored or deflated. Zip64 and encryption are refused.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use xship_package::read::{Member, MemberKind, Visit, member_path};

const END: &[u8] = b"PK\x05\x06";
/// The record at the end, with the longest comment that it can have.
const LONGEST_END: u64 = 22 + 0xffff;
/// Members may share their data, so the sum of their sizes needs a limit of its own.
const UNPACKED_LIMIT: u64 = 16 << 30;
const LINK: u64 = 0o120000;

pub fn is_zip(file: &mut File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(4).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(start == b"PK\x03\x04" || start == END)
}

pub fn each_member(mut file: &File, visit: Visit) -> io::Result<()> {
    let length = file.metadata()?.len();
    let tail = read_at(
        file,
        length.saturating_sub(LONGEST_END),
        length.min(LONGEST_END),
    )?;
    let end = tail.windows(22).rfind(|record| record.starts_with(END));
    let end = end.ok_or_else(|| io::Error::other("it is cut short"))?;
    let (count, mut next, mut total) = (number(&end[10..12]), number(&end[16..20]), 0);
    for _ in 0..count {
        let header = read_at(file, next, 46)?;
        let field = |at: usize, width: usize| number(&header[at..at + width]);
        let (method, packed, size) = (field(10, 2), field(20, 4), field(24, 4));
        let name = String::from_utf8_lossy(&read_at(file, next + 46, field(28, 2))?).into_owned();
        next += 46 + field(28, 2) + field(30, 2) + field(32, 2);
        total += size;
        let is_encrypted = field(8, 2) & 1 != 0;
        let is_zip64 = count == 0xffff || [packed, size, field(42, 4)].contains(&0xffff_ffff);
        if !header.starts_with(b"PK\x01\x02") || total > UNPACKED_LIMIT {
            return Err(io::Error::other("it is damaged, or unpacks to over 16 GiB"));
        }
        if is_encrypted || is_zip64 || ![0, 8].contains(&method) {
            return Err(io::Error::other(
                "xship reads only zip archives that are deflated, unencrypted and not Zip64",
            ));
        }
        let local = read_at(file, field(42, 4), 30)?;
        let start = field(42, 4) + 30 + number(&local[26..28]) + number(&local[28..30]);
        file.seek(SeekFrom::Start(start))?;
        let stored = BufReader::new(file.take(packed));
        let content: Box<dyn Read> = match method {
            0 => Box::new(stored),
            _ => Box::new(DeflateDecoder::new(stored)),
        };
        let mut content = CrcReader::new(content.take(size));
        let mode = field(40, 2);
        let kind = if name.ends_with('/') {
            MemberKind::Folder
        } else if mode & 0o170000 == LINK {
            MemberKind::Link(io::read_to_string(content.by_ref().take(4096))?)
        } else {
            MemberKind::File
        };
        let member = Member {
            path: member_path(&name)?,
            kind,
            mode: (mode & 0o777) as u32,
            owner: String::new(),
            group: String::new(),
            size,
            caps: None,
        };
        visit(member, &mut content)?;
        io::copy(&mut content, &mut io::sink())?;
        if u64::from(content.crc().sum()) != field(16, 4) {
            return Err(io::Error::other(format!(
                "`{}` is damaged",
                name.escape_debug()
            )));
        }
    }
    Ok(())
}

fn read_at(file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, offset).map(|()| bytes)
}

fn number(little_endian: &[u8]) -> u64 {
    let bytes = little_endian.iter().rev();
    bytes.fold(0, |number, byte| number << 8 | u64::from(*byte))
}
