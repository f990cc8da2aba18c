//! The packages that one architecture can choose from, kept small: an index has tens of thousands.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use super::stanza::Stanza;

/// Twenty times the size of Debian's.
const UNPACKED_LIMIT: u64 = 1 << 30;

/// Where an index came from.
#[derive(Clone, Copy)]
pub struct Origin {
    /// The source's place in the config.
    pub source: usize,
    pub is_last_resort: bool,
}

/// One version of a package.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub name: &'a str,
    pub version: &'a str,
    pub fields: Stanza<'a>,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Index {
    stanzas: Vec<(Box<str>, Origin)>,
    by_name: HashMap<Box<str>, Vec<usize>>,
    by_provided: HashMap<Box<str>, Vec<usize>>,
}

impl Index {
    /// Adds the entries of a Packages file that are for `arch` or for all architectures.
    ///
    /// It takes no type parameter, so that it is compiled with this crate's optimisation.
    pub fn read(&mut self, file: &mut dyn Read, arch: &str, origin: Origin) -> io::Result<()> {
        let mut file = BufReader::with_capacity(64 << 10, file.take(UNPACKED_LIMIT));
        let (mut entry, mut field) = (Entry::default(), Field::Dropped);
        loop {
            let start = entry.text.len();
            let length = file.read_until(b'\n', &mut entry.text)?;
            let end = start + length;
            let line = &entry.text[start..];
            let is_blank = match line {
                [b'!'..=u8::MAX, ..] => {
                    field = Field::of(line);
                    false
                }
                _ => line.trim_ascii_start().is_empty(),
            };
            if is_blank {
                entry.text.truncate(start);
                self.add(&mut entry, arch, origin);
                field = Field::Dropped;
                match (length, file.get_ref().limit()) {
                    (_, 0) => return Err(io::Error::other("it is over the limit of 1 GiB")),
                    (0, _) => return Ok(()),
                    _ => continue,
                }
            }
            match field {
                Field::Dropped => entry.text.truncate(start),
                Field::Kept => {}
                Field::Package => entry.package = start..end,
                Field::Architecture => entry.architecture = start..end,
                Field::Provides => entry.has_provides = true,
            }
        }
    }

    fn add(&mut self, entry: &mut Entry, arch: &str, origin: Origin) {
        let value = |line: &Range<usize>, name: &str| {
            let value = entry.text[line.clone()].get(name.len() + 1..);
            str::from_utf8(value.unwrap_or_default().trim_ascii()).unwrap_or_default()
        };
        if [arch, "all"].contains(&value(&entry.architecture, "Architecture")) {
            let (text, number) = (String::from_utf8_lossy(&entry.text), self.stanzas.len());
            let versions = self.by_name.entry(value(&entry.package, "Package").into());
            versions.or_default().push(number);
            if entry.has_provides {
                for provided in Stanza(&text).get("Provides").split_terminator(',') {
                    let name = provided.split(['(', ':']).next().unwrap_or_default();
                    let providers = self.by_provided.entry(name.trim().into());
                    providers.or_default().push(number);
                }
            }
            self.stanzas.push((text.into(), origin));
        }
        entry.text.clear();
        (entry.package, entry.architecture, entry.has_provides) = (0..0, 0..0, false);
    }

    /// Every version of a package.
    pub fn named(&self, name: &str) -> impl Iterator<Item = Candidate<'_>> + use<'_> {
        self.candidates(self.by_name.get(name))
    }

    pub fn providers(&self, name: &str) -> impl Iterator<Item = Candidate<'_>> + use<'_> {
        self.candidates(self.by_provided.get(name))
    }

    /// The names of real and virtual packages, sorted.
    pub fn names(&self) -> Vec<&str> {
        let names = self.by_name.keys().chain(self.by_provided.keys());
        let mut names: Vec<&str> = names.map(|name| &**name).collect();
        names.sort_unstable();
        names
    }

    fn candidates<'a>(
        &'a self,
        numbers: Option<&'a Vec<usize>>,
    ) -> impl Iterator<Item = Candidate<'a>> {
        numbers.into_iter().flatten().map(|&number| {
            let (text, origin) = &self.stanzas[number];
            let fields = Stanza(text);
            Candidate {
                name: fields.get("Package"),
                version: fields.get("Version"),
                fields,
                origin: *origin,
            }
        })
    }
}

/// The entry that is being read, with the lines that it is filed by.
#[derive(Default)]
struct Entry {
    text: Vec<u8>,
    package: Range<usize>,
    architecture: Range<usize>,
    has_provides: bool,
}

#[derive(Clone, Copy)]
enum Field {
    Package,
    Architecture,
    Provides,
    /// Another that resolving or locking reads.
    Kept,
    Dropped,
}

impl Field {
    /// This runs for millions of lines, so the first letter narrows the names to compare.
    fn of(line: &[u8]) -> Self {
        let is = |name: &[u8]| {
            let length = name.len();
            line.len() > length && line[length] == b':' && {
                line[..length] == *name || line[..length].eq_ignore_ascii_case(name)
            }
        };
        match line[0] | 0x20 {
            b'p' if is(b"Package") => Self::Package,
            b'p' if is(b"Provides") => Self::Provides,
            b'a' if is(b"Architecture") => Self::Architecture,
            b'p' if is(b"Priority") || is(b"Pre-Depends") => Self::Kept,
            b's' if is(b"Size") || is(b"SHA256") || is(b"Source") => Self::Kept,
            b'b' if is(b"Breaks") => Self::Kept,
            b'c' if is(b"Conflicts") => Self::Kept,
            b'd' if is(b"Depends") => Self::Kept,
            b'e' if is(b"Essential") => Self::Kept,
            b'f' if is(b"Filename") => Self::Kept,
            b'm' if is(b"Multi-Arch") => Self::Kept,
            b'v' if is(b"Version") => Self::Kept,
            _ => Self::Dropped,
        }
    }
}
