//! What a package's programs need, and which crates they were built from.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Seek, Write};

use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::elf::Elf;
use crate::elf_section;
use crate::model::Glibc;

/// cargo-auditable's own reader has the same limit.
const CRATE_LIST_LIMIT: u64 = 8 << 20;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Programs {
    /// How many ELF programs and libraries there are.
    #[serde(rename = "programs")]
    pub count: usize,
    /// The oldest glibc that all of them run on.
    pub glibc: Option<Glibc>,
    /// The libraries that they load, apart from the package's own.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub libraries: BTreeSet<String>,
    /// The versions of each crate, from cargo-auditable's lists.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub crates: BTreeMap<String, BTreeSet<String>>,
    /// The names under which the package's own libraries are loaded.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub sonames: BTreeSet<String>,
}

/// Holds one program at a time on disk, because ELF cannot be read in one pass.
#[derive(Default)]
pub struct Spool(Option<NamedTempFile>);

impl Spool {
    pub fn empty(&mut self) -> io::Result<&mut dyn Write> {
        let file = match self.0.take() {
            Some(file) => file,
            None => NamedTempFile::new()?,
        };
        let file = self.0.insert(file);
        file.as_file().set_len(0)?;
        file.rewind()?;
        Ok(file)
    }
}

impl Programs {
    /// A file that only starts like a program, as firmware and test data may, adds nothing.
    pub(super) fn add(&mut self, spool: &Spool) {
        let Some(file) = &spool.0 else { return };
        let path = Utf8Path::from_path(file.path());
        let Some(Ok(Some(elf))) = path.map(Elf::read) else {
            return;
        };
        self.count += 1;
        self.glibc = self.glibc.max(elf.glibc().map(|(glibc, _)| glibc));
        self.libraries.extend(elf.needs.into_keys());
        self.sonames.extend(elf.soname);
        for Crate { name, version } in crate_list(file.as_file()).unwrap_or_default() {
            self.crates.entry(name).or_default().insert(version);
        }
    }

    pub(super) fn leave_out_own_libraries(&mut self) {
        self.libraries.retain(|name| !self.sonames.contains(name));
    }
}

#[derive(Deserialize)]
struct Crate {
    name: String,
    version: String,
}

fn crate_list(file: &std::fs::File) -> Option<Vec<Crate>> {
    #[derive(Deserialize)]
    struct List {
        packages: Vec<Crate>,
    }

    let packed = elf_section::read(file, ".dep-v0", CRATE_LIST_LIMIT)?;
    let json = flate2::read::ZlibDecoder::new(&packed[..]).take(CRATE_LIST_LIMIT);
    let list: List = serde_json::from_str(&io::read_to_string(json).ok()?).ok()?;
    Some(list.packages)
}
