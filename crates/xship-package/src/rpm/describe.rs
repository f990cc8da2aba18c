//! What any rpm's header says of the package.

use std::collections::{BTreeMap, HashSet};
use std::io;

use rpm::IndexTag::{self, *};
use rpm::{DependencyFlags as Sense, FileFlags, PackageMetadata};

use super::members::files;
use super::open::{numbers, texts};
use crate::model::RelationKind::{self, *};
use crate::read::{Conffile, Description, ScriptText, damaged};

const FIELDS: [(&str, IndexTag); 13] = [
    ("Name", RPMTAG_NAME),
    ("Version", RPMTAG_VERSION),
    ("Release", RPMTAG_RELEASE),
    ("Architecture", RPMTAG_ARCH),
    ("Summary", RPMTAG_SUMMARY),
    ("Description", RPMTAG_DESCRIPTION),
    ("Group", RPMTAG_GROUP),
    ("License", RPMTAG_LICENSE),
    ("Packager", RPMTAG_PACKAGER),
    ("Vendor", RPMTAG_VENDOR),
    ("URL", RPMTAG_URL),
    ("Source RPM", RPMTAG_SOURCERPM),
    ("Prefix", RPMTAG_PREFIXES),
];

#[rustfmt::skip]
const RELATIONS: [(RelationKind, [IndexTag; 3]); 8] = [
    (Depends, [RPMTAG_REQUIRENAME, RPMTAG_REQUIREFLAGS, RPMTAG_REQUIREVERSION]),
    (Recommends, [RPMTAG_RECOMMENDNAME, RPMTAG_RECOMMENDFLAGS, RPMTAG_RECOMMENDVERSION]),
    (Suggests, [RPMTAG_SUGGESTNAME, RPMTAG_SUGGESTFLAGS, RPMTAG_SUGGESTVERSION]),
    (Enhances, [RPMTAG_ENHANCENAME, RPMTAG_ENHANCEFLAGS, RPMTAG_ENHANCEVERSION]),
    (Supplements, [RPMTAG_SUPPLEMENTNAME, RPMTAG_SUPPLEMENTFLAGS, RPMTAG_SUPPLEMENTVERSION]),
    (Conflicts, [RPMTAG_CONFLICTNAME, RPMTAG_CONFLICTFLAGS, RPMTAG_CONFLICTVERSION]),
    (Replaces, [RPMTAG_OBSOLETENAME, RPMTAG_OBSOLETEFLAGS, RPMTAG_OBSOLETEVERSION]),
    (Provides, [RPMTAG_PROVIDENAME, RPMTAG_PROVIDEFLAGS, RPMTAG_PROVIDEVERSION]),
];

/// Each script's name, text and interpreter. Triggers have a list of each.
#[rustfmt::skip]
const SCRIPTS: [(&str, IndexTag, IndexTag); 12] = [
    ("pretrans", RPMTAG_PRETRANS, RPMTAG_PRETRANSPROG),
    ("pre", RPMTAG_PREIN, RPMTAG_PREINPROG),
    ("post", RPMTAG_POSTIN, RPMTAG_POSTINPROG),
    ("preun", RPMTAG_PREUN, RPMTAG_PREUNPROG),
    ("postun", RPMTAG_POSTUN, RPMTAG_POSTUNPROG),
    ("posttrans", RPMTAG_POSTTRANS, RPMTAG_POSTTRANSPROG),
    ("preuntrans", RPMTAG_PREUNTRANS, RPMTAG_PREUNTRANSPROG),
    ("postuntrans", RPMTAG_POSTUNTRANS, RPMTAG_POSTUNTRANSPROG),
    ("verifyscript", RPMTAG_VERIFYSCRIPT, RPMTAG_VERIFYSCRIPTPROG),
    ("trigger", RPMTAG_TRIGGERSCRIPTS, RPMTAG_TRIGGERSCRIPTPROG),
    ("filetrigger", RPMTAG_FILETRIGGERSCRIPTS, RPMTAG_FILETRIGGERSCRIPTPROG),
    ("transfiletrigger", RPMTAG_TRANSFILETRIGGERSCRIPTS, RPMTAG_TRANSFILETRIGGERSCRIPTPROG),
];

pub fn describe(rpm: &PackageMetadata) -> io::Result<Description> {
    let mut fields = BTreeMap::new();
    for (name, tag) in FIELDS {
        if let Some(text) = texts(rpm, tag)?.into_iter().next() {
            fields.insert(name.to_owned(), text);
        }
    }
    let required = |name: &str| {
        let value = fields.get(name).cloned();
        value.ok_or_else(|| damaged(format!("it has no {name} field")))
    };
    let epoch = match numbers(rpm, RPMTAG_EPOCH)?[..] {
        [] | [0, ..] => String::new(),
        [epoch, ..] => format!("{epoch}:"),
    };
    let mut conffiles = BTreeMap::new();
    for file in files(rpm)? {
        if file
            .flags
            .contains(FileFlags::CONFIG | FileFlags::NOREPLACE)
        {
            conffiles.insert(file.member.path, Conffile::Kept);
        } else if file.flags.contains(FileFlags::CONFIG) {
            conffiles.insert(file.member.path, Conffile::Replaced);
        }
    }
    Ok(Description {
        name: required("Name")?,
        version: format!("{epoch}{}-{}", required("Version")?, required("Release")?),
        arch: required("Architecture")?,
        license: fields.get("License").cloned(),
        relations: relations(rpm)?,
        scripts: scripts(rpm)?,
        conffiles,
        fields,
    })
}

/// As `rpm -q` prints them, each once.
fn relations(rpm: &PackageMetadata) -> io::Result<BTreeMap<RelationKind, Vec<String>>> {
    let mut relations = BTreeMap::new();
    for (kind, [names, flags, versions]) in RELATIONS {
        let (flags, versions) = (numbers(rpm, flags)?, texts(rpm, versions)?);
        let spell = |(place, name): (usize, String)| {
            let sense = Sense::from_bits_retain(flags.get(place).map_or(0, |it| *it as u32));
            let signs = [
                (Sense::LESS, '<'),
                (Sense::GREATER, '>'),
                (Sense::EQUAL, '='),
            ];
            let signs = signs.into_iter().filter(|(bit, _)| sense.contains(*bit));
            let operator: String = signs.map(|(_, sign)| sign).collect();
            match versions.get(place).filter(|version| !version.is_empty()) {
                Some(version) => format!("{name} {operator} {version}"),
                None => name,
            }
        };
        let mut seen = HashSet::new();
        let list = texts(rpm, names)?.into_iter().enumerate().map(spell);
        let list: Vec<_> = list.filter(|it| seen.insert(it.clone())).collect();
        if !list.is_empty() {
            relations.insert(kind, list);
        }
    }
    Ok(relations)
}

fn scripts(rpm: &PackageMetadata) -> io::Result<BTreeMap<String, ScriptText>> {
    let mut scripts = BTreeMap::new();
    for (name, text, program) in SCRIPTS {
        let (bodies, words) = (texts(rpm, text)?, texts(rpm, program)?);
        if name.ends_with("trigger") {
            for (place, text) in bodies.into_iter().enumerate() {
                let interpreter = words.get(place).cloned();
                let script = ScriptText { interpreter, text };
                scripts.insert(format!("{name}-{}", place + 1), script);
            }
        } else if !bodies.is_empty() || !words.is_empty() {
            let script = ScriptText {
                interpreter: (!words.is_empty()).then(|| words.join(" ")),
                text: bodies.concat(),
            };
            scripts.insert(name.to_owned(), script);
        }
    }
    Ok(scripts)
}
