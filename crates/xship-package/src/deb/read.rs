//! Reads any deb, as deb(5) and deb-control(5) describe them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use camino::Utf8Path;
use xship_base::digest::Hashing;
use xship_base::error::Result;

use super::index::PACKAGES;
use crate::archive::add_to_digest;
use crate::index::{Listing, Stored};
use crate::model::RelationKind;
use crate::read::{
    Allowance, Conffile, Description, MemberKind, ScriptText, Visit, cut_short, damaged,
    decompress, each_in_tar, unreadable,
};

pub const MAGIC: &[u8] = b"!<arch>\ndebian-binary";
/// The most that the control archive may unpack to.
const CONTROL_LIMIT: u64 = 64 << 20;
const RELATIONS: [(&str, RelationKind); 9] = [
    ("Pre-Depends", RelationKind::PreDepends),
    ("Depends", RelationKind::Depends),
    ("Recommends", RelationKind::Recommends),
    ("Suggests", RelationKind::Suggests),
    ("Enhances", RelationKind::Enhances),
    ("Conflicts", RelationKind::Conflicts),
    ("Breaks", RelationKind::Breaks),
    ("Replaces", RelationKind::Replaces),
    ("Provides", RelationKind::Provides),
];

pub fn description(path: &Utf8Path) -> Result<Description> {
    with(path, DebFile::describe)
}

/// The files of the control archive, by name. `control` is always among them.
pub fn control_files(path: &Utf8Path) -> Result<BTreeMap<String, String>> {
    with(path, |deb| {
        deb.describe().map(|_| deb.control_files.clone())
    })
}

pub fn members(path: &Utf8Path, visit: Visit) -> Result<()> {
    with(path, |deb| deb.members(visit))
}

pub fn listing(path: &Utf8Path, file: Stored) -> Result<Listing> {
    with(path, |deb| {
        let description = deb.describe()?;
        let Stored { path, size, sha256 } = &file;
        let stanza = format!(
            "{}\nFilename: {path}\nSize: {size}\nSHA256: {sha256}\n\n",
            deb.control_file("control").trim_end_matches('\n')
        );
        Ok(Listing {
            name: description.name,
            version: description.version,
            arch: description.arch,
            contents: Some(deb.digest()?),
            interface: None,
            entries: [(PACKAGES.to_owned(), stanza)].into(),
            file,
        })
    })
}

pub fn contents_digest(path: &Utf8Path) -> Result<String> {
    with(path, DebFile::digest)
}

fn with<T>(path: &Utf8Path, work: impl FnOnce(&DebFile) -> io::Result<T>) -> Result<T> {
    let done = DebFile::open(path).and_then(|deb| work(&deb));
    done.map_err(|cause| unreadable(path, "a deb", cause))
}

struct DebFile {
    file: File,
    control: Range<u64>,
    data: Range<u64>,
    control_files: BTreeMap<String, String>,
}

impl DebFile {
    fn open(path: &Utf8Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let [control, data] = find_archives(&mut file)?;
        let mut deb = Self {
            file,
            control,
            data,
            control_files: BTreeMap::new(),
        };
        let mut files = BTreeMap::new();
        each_in_tar(
            deb.archive(&deb.control)?,
            &mut Allowance::at_most(CONTROL_LIMIT),
            &mut |member, content| {
                if member.kind == MemberKind::File && member.path != "/md5sums" {
                    let mut bytes = Vec::new();
                    content.read_to_end(&mut bytes)?;
                    let text = String::from_utf8_lossy(&bytes).into_owned();
                    files.insert(member.path[1..].to_owned(), text);
                }
                Ok(())
            },
        )?;
        deb.control_files = files;
        Ok(deb)
    }

    fn archive(&self, place: &Range<u64>) -> io::Result<impl Read> {
        (&self.file).seek(SeekFrom::Start(place.start))?;
        decompress((&self.file).take(place.end - place.start))
    }

    fn control_file(&self, name: &str) -> &str {
        self.control_files.get(name).map_or("", String::as_str)
    }

    fn describe(&self) -> io::Result<Description> {
        let mut description = Description::default();
        for (name, value) in fields(self.control_file("control"))? {
            match RELATIONS.iter().find(|it| it.0.eq_ignore_ascii_case(name)) {
                Some(&(_, kind)) => {
                    let list = value.split(',').map(tidy_relation);
                    let list = list.filter(|relation| !relation.is_empty());
                    description.relations.insert(kind, list.collect());
                }
                None => drop(description.fields.insert(name.to_owned(), value)),
            }
        }
        let required = |name: &str| {
            let value = field(&description, name).map(str::to_owned);
            value.ok_or_else(|| damaged(format!("it has no {name} field")))
        };
        let (name, version) = (required("Package")?, required("Version")?);
        let arch = required("Architecture")?;
        // A line that starts with a flag names a file that the package does not ship.
        let conffiles = self.control_file("conffiles").lines().map(str::trim);
        let conffiles = conffiles.filter(|line| !line.is_empty());
        let conffiles = conffiles.filter(|line| !line.starts_with("remove-on-upgrade"));
        let absolute = |path: &str| format!("/{}", path.trim_start_matches('/'));
        let scripts = self.control_files.iter();
        let scripts = scripts.filter(|(name, _)| !matches!(name.as_str(), "control" | "conffiles"));
        let script = |text: &String| ScriptText {
            interpreter: None,
            text: text.clone(),
        };
        Ok(Description {
            name,
            version,
            arch,
            license: field(&description, "License").map(str::to_owned),
            conffiles: conffiles.map(|it| (absolute(it), Conffile::Kept)).collect(),
            scripts: scripts
                .map(|(name, text)| (name.clone(), script(text)))
                .collect(),
            ..description
        })
    }

    fn members(&self, visit: Visit) -> io::Result<()> {
        let description = self.describe()?;
        let stated = field(&description, "Installed-Size").and_then(|it| it.parse::<u64>().ok());
        let stated = stated.map(|kibibytes| kibibytes.saturating_mul(1024));
        let mut allowance = Allowance::new(self.data.end - self.data.start, stated);
        each_in_tar(self.archive(&self.data)?, &mut allowance, visit)
    }

    fn digest(&self) -> io::Result<String> {
        let mut digest = Hashing::new(io::sink());
        for place in [&self.control, &self.data] {
            add_to_digest(self.archive(place)?, &mut digest)?;
        }
        digest.finish().map(|(sha256, _)| sha256)
    }
}

/// Where the control archive and the data archive lie in the ar file.
fn find_archives(file: &mut File) -> io::Result<[Range<u64>; 2]> {
    let length = file.metadata()?.len();
    let mut start = [0; MAGIC.len()];
    file.read_exact(&mut start)?;
    if start != MAGIC {
        return Err(damaged("it does not start as one does"));
    }
    let (mut next, mut control) = (8, None);
    loop {
        let mut header = [0; 60];
        file.seek(SeekFrom::Start(next))?;
        file.read_exact(&mut header)?;
        let size = str::from_utf8(&header[48..58]).ok();
        let size = size.and_then(|digits| digits.trim().parse::<u64>().ok());
        let size = size.filter(|_| header.ends_with(b"`\n"));
        let size = size.ok_or_else(|| damaged(format!("it is damaged at byte {next}")))?;
        let place = next + 60..next + 60 + size;
        if place.end > length {
            return Err(cut_short());
        }
        next = place.end.next_multiple_of(2);
        if header.starts_with(b"control.tar") {
            control = Some(place);
        } else if header.starts_with(b"data.tar") {
            let control = control.ok_or_else(|| damaged("it has no control archive"))?;
            return Ok([control, place]);
        }
    }
}

fn field<'a>(description: &'a Description, name: &str) -> Option<&'a str> {
    let mut fields = description.fields.iter();
    let (_, value) = fields.find(|(own, _)| own.eq_ignore_ascii_case(name))?;
    Some(value)
}

fn fields(control: &str) -> io::Result<Vec<(&str, String)>> {
    let mut fields: Vec<(&str, String)> = Vec::new();
    for line in control.lines().map(str::trim_end) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        match (fields.last_mut(), line.split_once(':')) {
            (Some((_, value)), _) if line.starts_with([' ', '\t']) => value.extend(["\n", line]),
            (_, Some((name, value))) => fields.push((name.trim(), value.trim().to_owned())),
            _ => return Err(damaged("its control file has a line that is no field")),
        }
    }
    Ok(fields)
}

/// Spaces a relation as dpkg prints it.
fn tidy_relation(text: &str) -> String {
    let choice = |text: &str| {
        let text: String = text.split_whitespace().collect();
        let Some((name, bound)) = text.split_once('(') else {
            return text;
        };
        let version = bound.trim_start_matches(['<', '=', '>']);
        let operator = &bound[..bound.len() - version.len()];
        format!("{name} ({operator} {version}")
    };
    let choices: Vec<_> = text.split('|').map(choice).collect();
    choices.join(" | ")
}
