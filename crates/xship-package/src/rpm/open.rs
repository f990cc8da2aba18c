//! Opens an rpm's headers. The rpm crate trusts their sizes and offsets, so those are checked here.

use std::fs::File;
use std::io::{self, BufReader, Read};

use camino::Utf8Path;
use rpm::{IndexSignatureTag, PackageMetadata};
use xship_base::digest::hash_bytes;

use crate::read::{cut_short, damaged};

pub const MAGIC: &[u8] = b"\xed\xab\xee\xdb";
const LEAD: u64 = 96;
const HEADER_LIMIT: u64 = 64 << 20;

/// The headers, and the file at the start of the payload.
pub fn open(path: &Utf8Path) -> io::Result<(PackageMetadata, BufReader<File>)> {
    let mut file = BufReader::new(File::open(path)?);
    let mut bytes = Vec::new();
    if !append(&mut file, &mut bytes, LEAD)?.starts_with(MAGIC) {
        return Err(damaged("it does not start as one does"));
    }
    append_header(&mut file, &mut bytes)?;
    let padding = bytes.len().next_multiple_of(8) - bytes.len();
    append(&mut file, &mut bytes, padding as u64)?;
    let main = bytes.len();
    append_header(&mut file, &mut bytes)?;
    let rpm = PackageMetadata::parse(&mut &bytes[..]).map_err(io::Error::other)?;
    let signature = &rpm.signature;
    let digest = signature.get_entry_data_as_string(IndexSignatureTag::RPMSIGTAG_SHA256);
    if digest.is_ok_and(|digest| digest != hash_bytes(&bytes[main..])) {
        return Err(damaged("its header does not match its digest"));
    }
    Ok((rpm, file))
}

fn append<'a>(file: &mut impl Read, bytes: &'a mut Vec<u8>, count: u64) -> io::Result<&'a [u8]> {
    let start = bytes.len();
    if (file.take(count).read_to_end(bytes)? as u64) < count {
        return Err(cut_short());
    }
    Ok(&bytes[start..])
}

fn number(bytes: &[u8], place: usize) -> u64 {
    u32::from_be_bytes(bytes.as_chunks().0[place]).into()
}

fn append_header(file: &mut impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
    let intro = append(file, bytes, 16)?;
    let (index, store) = (number(intro, 2) * 16, number(intro, 3));
    if index + store > HEADER_LIMIT {
        let limit = HEADER_LIMIT >> 20;
        return Err(damaged(format!(
            "its header is over the limit of {limit} MiB"
        )));
    }
    let (index, store) = append(file, bytes, index + store)?.split_at(index as usize);
    // Entries do not overlap, so together they are no longer than the store.
    let mut left = store.len();
    for entry in index.chunks(16) {
        let rest = length(entry, store).and_then(|length| left.checked_sub(length));
        left = rest.ok_or_else(|| damaged("its header is damaged"))?;
    }
    Ok(())
}

/// How many bytes of the store an entry takes, if they are all there.
fn length(entry: &[u8], store: &[u8]) -> Option<usize> {
    let data = store.get(number(entry, 2) as usize..)?;
    let count = number(entry, 3) as usize;
    let strings = |count: usize| {
        let mut ends = (1..).zip(data).filter(|(_, byte)| **byte == 0);
        Some(ends.nth(count.checked_sub(1)?)?.0)
    };
    let length = match number(entry, 1) {
        0 => 0,
        1 | 2 | 7 => count,
        3 => count.checked_mul(2)?,
        4 => count.checked_mul(4)?,
        5 => count.checked_mul(8)?,
        6 => strings(1)?,
        8 | 9 if count == 0 => 0,
        8 | 9 => strings(count)?,
        _ => return None,
    };
    (length <= data.len()).then_some(length)
}

/// The strings under a tag: none if the header lacks it.
pub fn texts(rpm: &PackageMetadata, tag: rpm::IndexTag) -> io::Result<Vec<String>> {
    use rpm::IndexData::*;
    match rpm.header.entry(tag as u32) {
        Ok(StringTag(text)) => Ok(vec![text]),
        Ok(StringArray(texts) | I18NString(texts)) => Ok(texts),
        Err(rpm::Error::TagNotFound(_)) => Ok(Vec::new()),
        _ => Err(damaged(format!("its {tag:?} is damaged"))),
    }
}

/// The numbers under a tag, of whatever width: none if the header lacks it.
pub fn numbers(rpm: &PackageMetadata, tag: rpm::IndexTag) -> io::Result<Vec<u64>> {
    use rpm::IndexData::*;
    match rpm.header.entry(tag as u32) {
        Ok(Int16(numbers)) => Ok(numbers.into_iter().map(u64::from).collect()),
        Ok(Int32(numbers)) => Ok(numbers.into_iter().map(u64::from).collect()),
        Ok(Int64(numbers)) => Ok(numbers),
        Err(rpm::Error::TagNotFound(_)) => Ok(Vec::new()),
        _ => Err(damaged(format!("its {tag:?} is damaged"))),
    }
}
