//! All that a deb, an rpm, a tarball or an image holds, gathered in one pass over it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Write};

use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use xship_base::digest::Hashing;
use xship_base::error::Result;

use super::programs::{Programs, Spool};
use super::unreadable;
use super::{Allowance, Description, Member, MemberKind, decompress, each_in_tar, effects};
use crate::elf;
use crate::oci::capabilities;

const UNIT_KINDS: [&str; 9] = [
    "service",
    "socket",
    "timer",
    "path",
    "mount",
    "automount",
    "target",
    "slice",
    "swap",
];
/// The most of a package's units, lists of users and copyright files that is read as text.
const TEXT_LIMIT: u64 = 16 << 20;

/// Catalogues store a part of this, so every field has a default.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Contents {
    #[serde(flatten)]
    pub description: Description,
    /// In the order of the archive.
    pub files: Vec<Found>,
    /// The users that its scripts or its sysusers.d files create.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub users: BTreeSet<String>,
    /// Each conffile whose edits its scripts carry to a new path, and that path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub moves: BTreeMap<String, String>,
    /// The text of each systemd unit, by its path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub units: BTreeMap<String, String>,
    #[serde(flatten)]
    pub programs: Programs,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Found {
    #[serde(flatten)]
    pub member: Member,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

impl Contents {
    /// The paths start below the tarball's top folder, whose name changes with each version.
    pub fn of_tarball(path: &Utf8Path) -> Result<Self> {
        let mut gatherer = Gatherer::default();
        let walked = File::open(path).and_then(|file| {
            let mut allowance = Allowance::new(file.metadata()?.len(), None);
            each_in_tar(decompress(file)?, &mut allowance, &mut |member, content| {
                gatherer.add(member, content)
            })
        });
        walked.map_err(|cause| unreadable(path, "a tarball", cause))?;
        gatherer.contents.leave_top_folder();
        Ok(gatherer.finish(Description::default()))
    }

    pub fn installed_size(&self) -> u64 {
        self.files.iter().map(|file| file.member.size).sum()
    }

    fn leave_top_folder(&mut self) {
        let first = self.files.first().map_or("", |file| &file.member.path);
        let top = format!("/{}", first.split('/').nth(1).unwrap_or_default());
        let is_inside = |Found { member, .. }: &Found| match member.path.strip_prefix(&top) {
            Some("") => member.kind == MemberKind::Folder,
            rest => rest.is_some_and(|rest| rest.starts_with('/')),
        };
        if ["/usr", "/etc", "/opt", "/bin"].contains(&&*top) || !self.files.iter().all(is_inside) {
            return;
        }
        let shorten = |path: &str| path.strip_prefix(&top).unwrap_or(path).to_owned();
        for Found { member, .. } in &mut self.files {
            member.path = shorten(&member.path);
            if let MemberKind::HardLink(target) = &mut member.kind {
                *target = shorten(target);
            }
        }
        self.files.retain(|file| !file.member.path.is_empty());
        let units = std::mem::take(&mut self.units).into_iter();
        self.units = units.map(|(path, text)| (shorten(&path), text)).collect();
    }
}

/// Whether systemd takes a file at this path for a unit.
pub fn is_unit(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    let (_, kind) = name.rsplit_once('.').unwrap_or_default();
    (folder.ends_with("/systemd/system") || folder.ends_with("/systemd/user"))
        && UNIT_KINDS.contains(&kind)
}

#[derive(Default)]
pub(crate) struct Gatherer {
    pub contents: Contents,
    /// The licences that Debian's copyright files name.
    licenses: BTreeSet<String>,
    text_read: u64,
    spool: Spool,
    buffer: Vec<u8>,
}

impl Gatherer {
    pub fn add(&mut self, member: Member, content: &mut dyn Read) -> io::Result<()> {
        let is_file = member.kind == MemberKind::File;
        let sha256 = is_file.then(|| self.read(&member, content)).transpose()?;
        self.contents.files.push(Found { member, sha256 });
        Ok(())
    }

    /// Takes note of what a file says, and returns its digest.
    fn read(&mut self, member: &Member, content: &mut dyn Read) -> io::Result<String> {
        let path = &member.path;
        let lists_users = path.contains("/sysusers.d/");
        let is_copyright = path.starts_with("/usr/share/doc/") && path.ends_with("/copyright");
        let is_text = (is_unit(path) || lists_users || is_copyright)
            && self.text_read + member.size <= TEXT_LIMIT;
        let mut start = Vec::new();
        let wanted = if is_text { member.size } else { 4 };
        content.take(wanted).read_to_end(&mut start)?;
        let is_program = start.starts_with(elf::MAGIC) && !path.contains("/usr/lib/debug/");
        let mut sink = io::sink();
        let copy: &mut dyn Write = if is_program {
            self.spool.empty()?
        } else {
            &mut sink
        };
        let mut hashing = Hashing::new(copy);
        hashing.write_all(&start)?;
        self.buffer.resize(128 << 10, 0);
        while let count @ 1.. = content.read(&mut self.buffer)? {
            hashing.write_all(&self.buffer[..count])?;
        }
        let (sha256, _) = hashing.finish()?;
        if is_program {
            self.contents.programs.add(&self.spool);
        } else if is_text {
            self.text_read += member.size;
            let text = String::from_utf8_lossy(&start);
            if lists_users {
                self.contents.users.extend(effects::listed_users(&text));
            } else if is_copyright {
                let names = text.lines().filter_map(|it| it.strip_prefix("License:"));
                self.licenses.extend(names.map(|it| it.trim().to_owned()));
            } else {
                self.contents.units.insert(path.clone(), text.into_owned());
            }
        }
        Ok(sha256)
    }

    pub fn finish(self, mut description: Description) -> Contents {
        let mut contents = self.contents;
        let mut given = BTreeMap::new();
        for script in description.scripts.values() {
            let effects = effects::of(&script.text);
            contents.users.extend(effects.users);
            contents.moves.extend(effects.moves);
            given.extend(effects.capabilities);
        }
        for Found { member, .. } in &mut contents.files {
            let caps = member.caps.take().or_else(|| given.remove(&member.path));
            member.caps = caps.map(|it| capabilities::normalise(&it));
            member.caps.take_if(|it| it.is_empty());
        }
        if description.license.is_none() && !self.licenses.is_empty() {
            let names: Vec<_> = self.licenses.into_iter().collect();
            description.license = Some(names.join(", "));
        }
        contents.programs.leave_out_own_libraries();
        Contents {
            description,
            ..contents
        }
    }
}
