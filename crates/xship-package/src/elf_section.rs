//! Reads a section of a linked ELF file of any architecture, or adds one. Nothing that is loaded
//! moves.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;

use object::elf::{FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, FileKind, ReadCache, ReadRef};

/// `None` if the file is damaged, lacks the section, or has more than `limit` bytes in it.
pub fn read(file: &File, name: &str, limit: u64) -> Option<Vec<u8>> {
    fn find<'data, H: FileHeader<Endian = Endianness>>(
        data: impl ReadRef<'data>,
        name: &str,
    ) -> Option<(u64, u64)> {
        let header = H::parse(data).ok()?;
        let endian = header.endian().ok()?;
        let sections = header.sections(endian, data).ok()?;
        let (_, section) = sections.section_by_name(endian, name.as_bytes())?;
        section.file_range(endian)
    }

    let data = ReadCache::new(file);
    let (start, size) = match FileKind::parse(&data) {
        Ok(FileKind::Elf32) => find::<FileHeader32<Endianness>>(&data, name),
        _ => find::<FileHeader64<Endianness>>(&data, name),
    }?;
    let mut bytes = (size <= limit).then(|| vec![0; size as usize])?;
    file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
}

/// Leaves alone a file that has the section already, or has no table of sections.
pub fn append(file: &File, name: &str, content: &[u8]) -> io::Result<()> {
    let data = ReadCache::new(file);
    let table = match FileKind::parse(&data) {
        Ok(FileKind::Elf32) => Table::read::<FileHeader32<Endianness>>(&data, name),
        _ => Table::read::<FileHeader64<Endianness>>(&data, name),
    };
    match table.map_err(io::Error::other)? {
        Some(table) => table.append(file, name, content),
        None => Ok(()),
    }
}

/// A file's section headers, and their names.
struct Table {
    headers: Vec<Vec<u8>>,
    names: Vec<u8>,
    names_index: usize,
    /// The size of an address, in bytes.
    word: usize,
    big_endian: bool,
}

impl Table {
    fn read<'data, H: FileHeader<Endian = Endianness>>(
        data: impl ReadRef<'data>,
        name: &str,
    ) -> object::Result<Option<Self>> {
        /// From here on, a count is stored in another way.
        const MOST_SECTIONS: usize = 0xfeff;
        let header = H::parse(data)?;
        let endian = header.endian()?;
        let sections = header.sections(endian, data)?;
        if !(1..MOST_SECTIONS).contains(&sections.len())
            || sections.section_by_name(endian, name.as_bytes()).is_some()
        {
            return Ok(None);
        }
        let names = header.section_strings_index(endian, data)?;
        let headers = sections.iter().map(|it| object::bytes_of(it).to_vec());
        Ok(Some(Self {
            headers: headers.collect(),
            names: sections.section(names)?.data(endian, data)?.to_vec(),
            names_index: names.0,
            word: if header.is_class_64() { 8 } else { 4 },
            big_endian: header.is_big_endian(),
        }))
    }

    /// Writes the content, the names and the headers after the file's end, and points at them.
    fn append(mut self, mut file: &File, name: &str, content: &[u8]) -> io::Result<()> {
        const PROGBITS: u64 = 1;
        let (word, big_endian) = (self.word, self.big_endian);
        let number = |value: u64, size: usize| {
            let mut bytes = value.to_le_bytes()[..size].to_vec();
            if big_endian {
                bytes.reverse();
            }
            bytes
        };
        let place = |offset: u64, bytes: &[u8]| {
            [number(offset, word), number(bytes.len() as u64, word)].concat()
        };
        let start = file.seek(SeekFrom::End(0))?;
        let own = [
            number(self.names.len() as u64, 4),
            number(PROGBITS, 4),
            // It has no flags and no address, no link and no info, and no entries to align.
            vec![0; 2 * word],
            place(start, content),
            vec![0; 8],
            number(1, word),
            vec![0; word],
        ];
        self.headers.push(own.concat());
        self.names.extend(name.bytes().chain([0]));
        let names_start = start + content.len() as u64;
        self.headers[self.names_index][8 + 2 * word..][..2 * word]
            .copy_from_slice(&place(names_start, &self.names));
        file.write_all(&[content, &self.names].concat())?;
        let table_start = (names_start + self.names.len() as u64).next_multiple_of(8);
        file.write_all_at(&self.headers.concat(), table_start)?;
        let (e_shoff, e_shnum) = (24 + 2 * word as u64, 36 + 3 * word as u64);
        file.write_all_at(&number(table_start, word), e_shoff)?;
        file.write_all_at(&number(self.headers.len() as u64, 2), e_shnum)
    }
}
