//! A Cargo.lock as a graph in which a crate keeps its identity when its version moves.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use semver::Version;
use xship_base::pattern;

use crate::workspace::lock::{Lock, Locked};

/// Cargo locks at most one version for each slot.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub name: String,
    /// The numbers that all compatible versions share. A crate in a folder has none.
    pub series: Option<[u64; 3]>,
    /// The registry or the git reference, without the commit.
    source: Option<String>,
}

#[derive(Clone, PartialEq)]
pub struct Crate {
    pub version: Version,
    pub source: Option<String>,
    pub checksum: Option<String>,
    pub needs: BTreeSet<Slot>,
}

#[derive(Clone)]
pub struct Graph {
    pub crates: BTreeMap<Slot, Crate>,
    /// The text before the first crate.
    header: String,
    /// The text after the last crate, such as `[[patch.unused]]`.
    pub trailer: String,
    uses_crlf: bool,
}

impl Slot {
    fn of(locked: &Locked, version: &Version) -> Self {
        let source = locked.source.as_deref().map(without_commit);
        let series = match (version.major, version.minor) {
            (0, 0) => [0, 0, version.patch],
            (0, minor) => [0, minor, 0],
            (major, _) => [major, 0, 0],
        };
        Self {
            name: locked.name.clone(),
            series: source.filter(|it| !it.starts_with("git+")).map(|_| series),
            source: source.map(str::to_owned),
        }
    }

    pub fn is_local(&self) -> bool {
        self.source.is_none()
    }
}

impl Crate {
    pub fn is_same_release(&self, other: &Self) -> bool {
        (&self.version, &self.source) == (&other.version, &other.source)
    }

    /// What `cargo update --precise` takes.
    pub fn precise(&self) -> String {
        let commit = self.source.as_deref().and_then(|it| it.split_once('#'));
        commit.map_or_else(|| self.version.to_string(), |(_, commit)| commit.to_owned())
    }
}

impl Graph {
    /// Returns `None` for a damaged file, for `[replace]`, and for the format from before 2020.
    pub fn parse(text: &str) -> Option<Self> {
        let uses_crlf = text.contains("\r\n");
        let text = text.replace("\r\n", "\n");
        if pattern!(r#"(?m)^(?:replace =|"checksum )"#).is_match(&text) {
            return None;
        }
        let lock: Lock = Lock::parse(&text).ok()?;
        let mut by_name = HashMap::<&str, Vec<(&Locked, Slot)>>::new();
        for locked in &lock.package {
            let slot = Slot::of(locked, &locked.version.parse().ok()?);
            by_name
                .entry(&locked.name)
                .or_default()
                .push((locked, slot));
        }
        // A dependency is `NAME`, `NAME VERSION` or `NAME VERSION (SOURCE)`.
        let resolve = |dependency: &String| {
            let mut words = dependency.split(' ');
            let named = by_name.get(words.next()?)?;
            let (version, source) = (words.next(), words.next());
            let source = source.map(|it| without_commit(it.trim_matches(['(', ')'])));
            let fitting = named
                .iter()
                .filter(|(it, _)| version.is_none_or(|v| v == it.version));
            let best = fitting.max_by_key(|(_, slot)| slot.source.as_deref() == source)?;
            Some(best.1.clone())
        };
        let mut crates = BTreeMap::new();
        for (locked, slot) in by_name.values().flatten() {
            let krate = Crate {
                version: locked.version.parse().ok()?,
                source: locked.source.clone(),
                checksum: locked.checksum.clone(),
                needs: locked
                    .dependencies
                    .iter()
                    .map(resolve)
                    .collect::<Option<_>>()?,
            };
            if crates.insert(slot.clone(), krate).is_some() {
                return None;
            }
        }
        let trailer = pattern!(r"(?m)^(?:\[\[patch\.|\[metadata\])").find(&text);
        Some(Self {
            crates,
            header: text[..text.find("[[package]]")?].to_owned(),
            trailer: trailer
                .map_or("", |found| &text[found.start()..])
                .to_owned(),
            uses_crlf,
        })
    }

    /// The file as Cargo writes it.
    pub fn to_text(&self) -> String {
        let mut by_name = BTreeMap::<&str, Vec<&Crate>>::new();
        for (slot, krate) in &self.crates {
            by_name.entry(&slot.name).or_default().push(krate);
        }
        let reference = |slot: &Slot| {
            let (named, version) = (&by_name[&*slot.name], &self.crates[slot].version);
            let twins = named.iter().filter(|it| it.version == *version).count();
            match &slot.source {
                _ if named.len() == 1 => slot.name.clone(),
                Some(source) if twins > 1 => format!("{} {version} ({source})", slot.name),
                _ => format!("{} {version}", slot.name),
            }
        };
        let mut tables = Vec::new();
        for (name, named) in &by_name {
            let mut named = named.clone();
            named.sort_by_key(|it| {
                let is_git = it.source.as_ref().map(|source| source.starts_with("git+"));
                (&it.version, is_git, &it.source)
            });
            for krate in named {
                let mut table = format!("[[package]]\nname = \"{name}\"\n");
                table += &format!("version = \"{}\"\n", krate.version);
                for (key, value) in [("source", &krate.source), ("checksum", &krate.checksum)] {
                    table.extend(value.iter().map(|value| format!("{key} = \"{value}\"\n")));
                }
                let needs: BTreeSet<_> = krate.needs.iter().map(reference).collect();
                if !needs.is_empty() {
                    let lines: String = needs.iter().map(|it| format!(" \"{it}\",\n")).collect();
                    table += &format!("dependencies = [\n{lines}]\n");
                }
                tables.push(table);
            }
        }
        tables.extend((!self.trailer.is_empty()).then(|| self.trailer.clone()));
        let text = self.header.clone() + &tables.join("\n");
        if self.uses_crlf {
            text.replace('\n', "\r\n")
        } else {
            text
        }
    }
}

fn without_commit(source: &str) -> &str {
    source
        .split_once('#')
        .map_or(source, |(reference, _)| reference)
}
