//! Lays out a header's tags as bytes.
//!
//! The rpm crate can do this too, but keeps a string for each item of a list. With six lists of
//! every file, that took more memory and time than all else about a file.

use std::io;

use rpm::IndexTag;

const MAGIC: [u8; 8] = [0x8e, 0xad, 0xe8, 1, 0, 0, 0, 0];
/// The size of one tag's line in the index.
const LINE: usize = 16;

/// The types of data, with rpm's numbers for them.
#[derive(Clone, Copy)]
enum Type {
    Int16 = 3,
    Int32 = 4,
    Int64 = 5,
    Text = 6,
    Bytes = 7,
    Texts = 8,
    Translated = 9,
}

struct Tag {
    number: u32,
    kind: Type,
    count: u32,
    data: Vec<u8>,
}

#[derive(Default)]
pub struct Tags(Vec<Tag>);

impl Tags {
    pub fn text(&mut self, tag: IndexTag, text: impl ToString) {
        self.strings(tag, Type::Text, [text.to_string()]);
    }

    pub fn translated(&mut self, tag: IndexTag, text: &str) {
        self.strings(tag, Type::Translated, [text]);
    }

    pub fn texts(&mut self, tag: IndexTag, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        self.strings(tag, Type::Texts, texts);
    }

    pub fn short_numbers(&mut self, tag: IndexTag, numbers: impl IntoIterator<Item = u16>) {
        self.list(tag, Type::Int16, numbers, |data, it| {
            data.extend(it.to_be_bytes())
        });
    }

    pub fn numbers(&mut self, tag: IndexTag, numbers: impl IntoIterator<Item = u32>) {
        self.list(tag, Type::Int32, numbers, |data, it| {
            data.extend(it.to_be_bytes())
        });
    }

    pub fn long_numbers(&mut self, tag: IndexTag, numbers: impl IntoIterator<Item = u64>) {
        self.list(tag, Type::Int64, numbers, |data, it| {
            data.extend(it.to_be_bytes())
        });
    }

    /// Under the first tag if it fits in 32 bits, else under the second.
    pub fn size(&mut self, [short, long]: [IndexTag; 2], size: u64) {
        match u32::try_from(size) {
            Ok(size) => self.numbers(short, [size]),
            Err(_) => self.long_numbers(long, [size]),
        }
    }

    fn strings(
        &mut self,
        tag: IndexTag,
        kind: Type,
        all: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        self.list(tag, kind, all, |data, text| {
            data.extend_from_slice(text.as_ref().as_bytes());
            data.push(0);
        });
    }

    fn list<T>(
        &mut self,
        tag: IndexTag,
        kind: Type,
        items: impl IntoIterator<Item = T>,
        add: impl Fn(&mut Vec<u8>, T),
    ) {
        let (mut data, mut count) = (Vec::new(), 0);
        for item in items {
            add(&mut data, item);
            count += 1;
        }
        self.0.push(Tag {
            number: tag as u32,
            kind,
            count,
            data,
        });
    }

    /// The index and then the data, all in one immutable region.
    pub fn into_header(mut self) -> io::Result<Vec<u8>> {
        self.0.sort_by_key(|tag| tag.number);
        let lines = self.0.len() + 1;
        let mut end = 0_usize;
        let place = |tag: &Tag| {
            let start = end.next_multiple_of(match tag.kind {
                Type::Int16 => 2,
                Type::Int32 => 4,
                Type::Int64 => 8,
                _ => 1,
            });
            end = start + tag.data.len();
            start
        };
        let starts: Vec<usize> = self.0.iter().map(place).collect();
        let size = i32::try_from(end + LINE)
            .map_err(|_| io::Error::other("an rpm cannot list so many files"))?;
        let line = |number: u32, kind: Type, start: usize, count: u32| {
            [number, kind as u32, start as u32, count].map(u32::to_be_bytes)
        };
        let region = |start| {
            line(
                IndexTag::RPMTAG_HEADERIMMUTABLE as u32,
                Type::Bytes,
                start,
                LINE as u32,
            )
        };

        let data_start = (lines + 1) * LINE;
        let mut header = Vec::with_capacity(data_start + size as usize);
        header.extend(MAGIC);
        header.extend(
            [lines as u32, size as u32]
                .map(u32::to_be_bytes)
                .as_flattened(),
        );
        header.extend(region(end).as_flattened());
        for (tag, &start) in self.0.iter().zip(&starts) {
            header.extend(line(tag.number, tag.kind, start, tag.count).as_flattened());
        }
        for (tag, start) in self.0.into_iter().zip(starts) {
            header.resize(data_start + start, 0);
            header.extend(tag.data);
        }
        // The region ends with a line that points back at the start of the index.
        header.extend(region((lines * LINE).wrapping_neg()).as_flattened());
        Ok(header)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rpm::IndexTag::*;
    use rpm::{Header, HeaderEntry, IndexData, Lead, PackageMetadata};

    use super::*;

    proptest! {
        #![proptest_config(xship_base::testing::seeded(64))]
        #[test]
        fn the_bytes_are_those_of_the_rpm_crate(
            name in "[a-zé]{0,9}",
            names in prop::collection::vec("[a-zé]{0,9}", 1..5),
            modes in prop::collection::vec(any::<u16>(), 1..4),
            flags in prop::collection::vec(any::<u32>(), 1..4),
            size: u64,
        ) {
            let mut tags = Tags::default();
            tags.long_numbers(RPMTAG_LONGSIZE, [size]);
            tags.texts(RPMTAG_BASENAMES, &names);
            tags.numbers(RPMTAG_FILEFLAGS, flags.clone());
            tags.short_numbers(RPMTAG_FILEMODES, modes.clone());
            tags.translated(RPMTAG_SUMMARY, &name);
            tags.text(RPMTAG_NAME, &name);
            let entries = [
                (RPMTAG_LONGSIZE, IndexData::Int64(vec![size])),
                (RPMTAG_BASENAMES, IndexData::StringArray(names)),
                (RPMTAG_FILEFLAGS, IndexData::Int32(flags)),
                (RPMTAG_FILEMODES, IndexData::Int16(modes)),
                (RPMTAG_SUMMARY, IndexData::I18NString(vec![name.clone()])),
                (RPMTAG_NAME, IndexData::StringTag(name)),
            ];
            let entries = entries.map(|(tag, data)| HeaderEntry::new(tag as u32, data));
            let theirs = PackageMetadata {
                lead: Lead::new(""),
                signature: Header::new_empty(),
                header: Header::from_entries(entries, RPMTAG_HEADERIMMUTABLE),
            };
            prop_assert_eq!(tags.into_header().unwrap(), theirs.header_bytes().unwrap());
        }
    }
}
