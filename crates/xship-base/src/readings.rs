//! Remembers what reading a large file found, for as long as nothing touches the file.
//!
//! It is only for what Cargo and xship write. A program that writes through a memory map can
//! change a file and leave its times alone, so users' files are always read.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::Mutex;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::Result;
use crate::files;

/// A smaller file takes under a millisecond to read.
const SMALLEST: u64 = 1 << 20;

/// Only ever a cache: if it is lost, the files are read again.
pub struct Readings {
    path: Utf8PathBuf,
    /// One line of text for each file, by its [`state`].
    earlier: BTreeMap<String, String>,
    used: Mutex<BTreeMap<String, String>>,
}

impl Readings {
    pub fn open(path: Utf8PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap_or_default();
        let lines = text.lines().filter_map(|line| line.split_once('\t'));
        Self {
            path,
            earlier: lines.map(|(a, b)| (a.to_owned(), b.to_owned())).collect(),
            used: Mutex::default(),
        }
    }

    /// The line that `read` gives for the file, or that it gave in an earlier run.
    pub fn get(
        &self,
        file: &Utf8Path,
        read: &dyn Fn() -> io::Result<String>,
    ) -> io::Result<String> {
        let facts = file.metadata()?;
        let known = self.earlier.get(&describe(&facts));
        let found = known.cloned().map_or_else(read, Ok)?;
        self.keep(&facts, &found);
        Ok(found)
    }

    /// For a file that this run has just put in place.
    pub fn note(&self, file: &Utf8Path, found: &str) {
        if let Ok(facts) = file.metadata() {
            self.keep(&facts, found);
        }
    }

    fn keep(&self, facts: &Metadata, found: &str) {
        if facts.len() >= SMALLEST && is_settled(facts) {
            let mut used = self.used.lock().unwrap();
            used.insert(describe(facts), found.to_owned());
        }
    }

    /// Forgets the files that this run has not asked about.
    pub fn save(&self) -> Result<()> {
        let used = self.used.lock().unwrap();
        if *used == self.earlier {
            return Ok(());
        }
        let lines = used.iter().map(|(a, b)| format!("{a}\t{b}\n"));
        files::replace(&self.path, lines.collect::<String>().as_bytes())
    }
}

/// A text that changes when the file is written or replaced, even if its date is then put back.
pub fn state(file: &Utf8Path) -> io::Result<String> {
    file.metadata().map(|facts| describe(&facts))
}

fn describe(facts: &Metadata) -> String {
    format!(
        "{} {} {} {}.{} {}.{}",
        facts.dev(),
        facts.ino(),
        facts.len(),
        facts.mtime(),
        facts.mtime_nsec(),
        facts.ctime(),
        facts.ctime_nsec()
    )
}

/// Whether another write would get another date. Some file systems count in steps of two seconds.
fn is_settled(facts: &Metadata) -> bool {
    let step = Duration::from_millis(if facts.mtime_nsec() == 0 { 2020 } else { 20 });
    let age = facts.modified().ok().and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age > step)
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_file_is_read_again_only_if_it_may_have_changed() {
        let folder = tempfile::tempdir().unwrap();
        let folder: &Utf8Path = folder.path().try_into().unwrap();
        let file = folder.join("program");
        let write = |byte: u8, date: SystemTime| {
            // The kernel's clock must move on.
            std::thread::sleep(Duration::from_millis(25));
            fs::write(&file, vec![byte; SMALLEST as usize]).unwrap();
            File::open(&file).unwrap().set_modified(date).unwrap();
        };
        let run = |now: &str| {
            let readings = Readings::open(folder.join("readings"));
            let found = readings.get(&file, &|| Ok(now.to_owned())).unwrap();
            readings.save().unwrap();
            found
        };
        let hour = Duration::from_secs(3600);
        let past = SystemTime::now() - hour;
        write(1, past);
        assert_eq!([run("first"), run("second")], ["first", "first"]);
        write(2, past);
        assert_eq!([run("third"), run("fourth")], ["third", "third"]);
        write(3, SystemTime::now() + hour);
        assert_eq!([run("fifth"), run("sixth")], ["fifth", "sixth"]);
    }
}
