//! The files that build/pins.toml names by address and checksum.

mod record;
mod unpack;
mod zip;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::fs::File;
use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::cache::Cache;
use xship_base::digest::{hash_bytes, hash_file, is_sha256};
use xship_base::download::{Downloader, Request};
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::{files, template};
use xship_package::model::Arch;

pub use record::Recording;

use super::address::Template;
use crate::config::pins::{Checksums, Pin, Pins};
use crate::config::{Short, Text};
use crate::project::{Project, Session};

/// The cache's folder for them. The number is the schema of what it holds.
const FOLDER: &str = "pinned-1";

/// A pin's name, and an architecture if its address names one.
pub type DownloadId = (String, Option<Arch>);

/// One pin's file for one architecture.
#[derive(Clone, Copy)]
pub struct Download<'a> {
    project: &'a Project,
    name: &'a Text,
    pin: &'a Pin,
    arch: Option<Arch>,
    /// A pin that `pins set` is giving another version, with that version.
    moved: Option<(&'a str, &'a str)>,
}

/// The pins that have an address.
pub fn names(project: &Project) -> impl Iterator<Item = &Text> {
    let pins = project.pins.0.iter();
    pins.filter(|(_, pin)| pin.url.is_some()).map(|it| it.0)
}

/// The folder that holds every download which a `src` can name.
pub fn folder() -> Result<Utf8PathBuf> {
    Ok(Cache::locate()?.root.join(FOLDER))
}

/// Fetches those that the cache lacks. It never takes a file that has no recorded checksum.
pub fn provide(session: &Session, project: &Project, ids: &BTreeSet<DownloadId>) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let downloader = Downloader::new(session.offline, session.reporter)?;
    let ids: Vec<_> = ids.iter().collect();
    let results = downloader.each(&ids, |(name, arch)| {
        let download = Download::find(project, name, *arch)?;
        download.provide(Some(download.required_sha256()?), &downloader)
    });
    let mut problems = Problems::default();
    results.into_iter().for_each(|it| drop(problems.record(it)));
    problems.finish()?;
    downloader.commit().map(drop)
}

/// The mistakes in the pins' keys for downloads, and the checksums of `ids` that are missing.
pub fn check(project: &Project, ids: &BTreeSet<DownloadId>) -> Result<()> {
    let mut problems = Problems::default();
    for (name, pin) in &project.pins.0 {
        let has_keys = pin.unpack || pin.sha256.is_some() || !pin.arch_names.is_empty();
        if pin.url.as_ref().map_or(has_keys, |url| url.0.is_empty()) {
            let error = Error::new(format!("the pin `{name}` has no address to download"));
            problems.push(error.at(project.pins.at(name)).help("add its `url`"));
        }
        let by_arch = match &pin.sha256 {
            Some(Short(Checksums::ByArch(table))) => Some(table),
            _ => None,
        };
        for key in by_arch.into_iter().flatten().chain(&pin.arch_names) {
            let arch = key.0.parse::<Arch>();
            problems.record(arch.map_err(|error| error.at(project.pins.at(key.0))));
        }
    }
    for (name, arch) in ids {
        problems.record(Download::find(project, name, *arch).and_then(|it| it.path()));
    }
    problems.finish()
}

impl<'a> Download<'a> {
    /// `arch` is dropped if the address does not name one.
    pub fn find(project: &'a Project, name: &str, arch: Option<Arch>) -> Result<Self> {
        let found = project.pins.0.get_key_value(name);
        let Some((name, pin)) = found.filter(|(_, pin)| pin.url.is_some()) else {
            let error = Error::unknown("download", name, names(project));
            return Err(match found {
                Some(_) => Error::new(format!("the pin `{name}` has no address"))
                    .help(format!("add its `url` to {}", Pins::PATH)),
                None => error,
            });
        };
        let mut urls = pin.url.iter().flat_map(|urls| &urls.0);
        let names_arch = urls.any(|url| template::names(url).any(|name| name == "arch"));
        if names_arch && arch.is_none() {
            let message = format!("the download `{name}` differs by architecture");
            return Err(Error::new(message).help("use it in a package that has architectures"));
        }
        Ok(Self {
            project,
            name,
            pin,
            moved: None,
            arch: arch.filter(|_| names_arch),
        })
    }

    fn version(&self) -> &str {
        match self.moved {
            Some((name, version)) if name == self.name.as_str() => version,
            _ => self.pin.version.trim(),
        }
    }

    /// Whether it becomes another file when a pin, its own or one in its address, gets this version.
    pub fn follows(&self, pin: &str, version: &str) -> Result<bool> {
        let moved = Download {
            moved: Some((pin, version)),
            ..*self
        };
        Ok(moved.entry("")? != self.entry("")?)
    }

    pub fn id(&self) -> DownloadId {
        (self.name.to_string(), self.arch)
    }

    /// Where the file, or its unpacked folder, is or will be.
    pub fn path(&self) -> Result<Utf8PathBuf> {
        let entry = self.entry(&self.required_sha256()?)?;
        Ok(Cache::locate()?.root.join(entry))
    }

    fn sha256(&self) -> Result<Option<String>> {
        let text = match (&self.pin.sha256, self.arch) {
            (Some(Short(Checksums::One(text))), None) => Some(text),
            (Some(Short(Checksums::ByArch(table))), Some(arch)) => for_arch(table, arch),
            (Some(Short(Checksums::One(text))), _) if text.trim().is_empty() => None,
            (Some(Short(Checksums::ByArch(table))), _) if table.is_empty() => None,
            (Some(_), arch) => {
                let shape = arch.map_or(
                    "one string, as its address has no",
                    |_| "a table by architecture, as its address has",
                );
                let name = self.name;
                return Err(Error::new(format!(
                    "the `sha256` of `{name}` must be {shape} {{{{ arch }}}}"
                ))
                .at(self.project.pins.at(name))
                .help(format!(
                    "correct it, or run `cargo xtask lock --update {name}`"
                )));
            }
            (None, _) => None,
        };
        let Some(text) = text.filter(|text| !text.trim().is_empty()) else {
            return Ok(None);
        };
        let digest = text.trim().to_ascii_lowercase();
        let digest = digest.trim_start_matches("sha256:");
        if !is_sha256(digest) {
            return Err(Error::new("this is not a SHA-256")
                .at(self.project.pins.at(text))
                .help("write 64 hexadecimal digits, or remove it and run `cargo xtask lock`"));
        }
        Ok(Some(digest.to_owned()))
    }

    fn required_sha256(&self) -> Result<String> {
        self.sha256()?.ok_or_else(|| {
            Error::new(format!("no checksum is recorded for {self}"))
                .at(self.project.pins.at(self.name))
                .help("run `cargo xtask lock`, and commit the result")
        })
    }

    fn each_url<T>(&self, take: impl Fn(&Template) -> Result<T>) -> Result<Vec<T>> {
        let moved = self
            .moved
            .map(|(name, version)| (format!("pins.{name}"), version));
        let mut values = vec![("version", self.version())];
        values.extend(moved.iter().map(|(name, version)| (&**name, *version)));
        if let Some(arch) = self.arch {
            let spelled = for_arch(&self.pin.arch_names, arch).map(|name| name.trim());
            values.push(("arch", spelled.unwrap_or(arch.row().name)));
        }
        let urls = self.pin.url.iter().flat_map(|urls| &urls.0);
        urls.map(|text| {
            take(&Template {
                project: self.project,
                text,
                location: self.project.pins.at(text),
                values: &values,
            })
        })
        .collect()
    }

    /// Its name in the cache. The version and the address count, so that one which was edited
    /// without its checksum fails on every machine, and not only on one with a cold cache.
    fn entry(&self, sha256: &str) -> Result<String> {
        let urls = self.each_url(|url| url.public())?;
        let url = urls.first().map_or("", String::as_str);
        let last = url
            .split(['?', '#'])
            .next()
            .and_then(|it| it.rsplit('/').next());
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-+~".contains(c);
        let file = last.filter(|it| it.len() < 200 && it.chars().all(is_plain));
        let file = file.filter(|it| !it.trim_matches('.').is_empty());
        let key = hash_bytes(format!("{sha256} {} {url}", self.version()).as_bytes());
        Ok(match (self.pin.unpack, file) {
            (true, _) => format!("{FOLDER}/{}-unpacked", &key[..32]),
            (false, file) => format!("{FOLDER}/{}/{}", &key[..32], file.unwrap_or("download")),
        })
    }

    /// Puts it in the cache, and returns its checksum. With none to expect, any file is taken.
    fn provide(&self, expected: Option<String>, downloader: &Downloader) -> Result<String> {
        if let Some(sha256) = &expected {
            let path = downloader.cache.root.join(self.entry(sha256)?);
            if path.is_dir() || hash_file(&path).is_ok_and(|(found, _)| found == *sha256) {
                return Ok(sha256.clone());
            }
        }
        let name = self.name;
        let request = Request {
            what: self.to_string(),
            addresses: self.each_url(|url| url.address())?,
            sha256: expected,
            size: None,
            help: format!(
                "check the pin's `version`, `url` and `arch-names`; if you mean to take another \
                 file, record its checksum with `cargo xtask lock --update {name}`"
            ),
        };
        let at_pin = |error: Error| error.at(self.project.pins.at(name));
        let fetched = downloader.fetch(&request).map_err(|it| at_pin(it.error))?;
        let mut path = fetched.path;
        if self.pin.unpack {
            let folder = downloader.work_path()?;
            files::create_dir(&folder)?;
            unpack::unpack(&path, &folder)
                .context(|| format!("cannot unpack {self}"))
                .map_err(|it| {
                    at_pin(it.help("check that `url` names a sound tar or zip archive"))
                })?;
            path = folder;
        } else {
            mark_if_program(&path).context(|| format!("cannot write {path}"))?;
        }
        downloader.stage(self.entry(&fetched.sha256)?, path);
        Ok(fetched.sha256)
    }
}

impl Display for Download<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version())?;
        self.arch.map_or(Ok(()), |arch| write!(f, " for {arch}"))
    }
}

fn for_arch(table: &BTreeMap<Text, Text>, arch: Arch) -> Option<&Text> {
    let is_for = |key: &Text| key.parse().is_ok_and(|named: Arch| named == arch);
    table.iter().find(|(key, _)| is_for(key)).map(|it| it.1)
}

/// A server sends no mode, so a program or a script is known by its first bytes.
fn mark_if_program(path: &Utf8Path) -> std::io::Result<()> {
    let mut head = Vec::new();
    File::open(path)?.take(4).read_to_end(&mut head)?;
    unpack::set_mode(
        path,
        head == xship_package::elf::MAGIC || head.starts_with(b"#!"),
    )
}
