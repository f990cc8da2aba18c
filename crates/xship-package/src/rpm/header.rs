//! The tags of an rpm's main header.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use rpm::FileFlags;
use rpm::IndexTag::*;

use super::tags::Tags;
use super::{cpio, dependencies, version};
use crate::model::{Codec, Compression, Entry, Kind, PackageArch, Role, Slot, Version};
use crate::package::Package;
use crate::payload::{Body, Packed};

/// OpenPGP's number for the algorithm.
const SHA256: u32 = 8;

pub fn arch_name(arch: PackageArch) -> &'static str {
    arch.one().map_or("noarch", |arch| arch.row().rpm)
}

pub fn build(package: &Package, compression: Compression, payload: &Packed) -> io::Result<Vec<u8>> {
    let mut tags = Tags::default();
    describe(&mut tags, package);
    if !package.entries.is_empty() {
        files(&mut tags, package);
    }
    scripts(&mut tags, package);
    changelog(&mut tags, package);
    for ([names, versions, flags], list) in dependencies::lists(package, compression.codec) {
        if !list.is_empty() {
            tags.texts(names, list.iter().map(|(name, ..)| name));
            tags.texts(versions, list.iter().map(|(_, version, _)| version));
            tags.numbers(flags, list.iter().map(|(.., flags)| *flags));
        }
    }
    tags.text(RPMTAG_PAYLOADFORMAT, "cpio");
    if compression.codec != Codec::None {
        tags.text(RPMTAG_PAYLOADCOMPRESSOR, compression.codec.name());
        tags.text(RPMTAG_PAYLOADFLAGS, compression.level);
    }
    if let Ok(size) = u32::try_from(payload.plain_size) {
        tags.numbers(RPMTAG_ARCHIVESIZE, [size]);
    }
    tags.texts(RPMTAG_PAYLOADSHA256, [payload.sha256()?]);
    tags.numbers(RPMTAG_PAYLOADSHA256ALGO, [SHA256]);
    tags.into_header()
}

fn describe(tags: &mut Tags, package: &Package) {
    let Package { id, meta, .. } = package;
    let (version, revision) = (version::text(&id.version).upstream, &id.version.revision);
    tags.texts(RPMTAG_HEADERI18NTABLE, ["C"]);
    tags.text(RPMTAG_NAME, id.listed_name());
    tags.text(RPMTAG_VERSION, &version);
    tags.text(RPMTAG_RELEASE, revision);
    if id.version.epoch > 0 {
        tags.numbers(RPMTAG_EPOCH, [id.version.epoch]);
    }
    for (tag, text) in [
        (RPMTAG_SUMMARY, &meta.summary),
        (RPMTAG_DESCRIPTION, &meta.description),
        (RPMTAG_GROUP, &meta.section),
    ] {
        tags.translated(tag, text);
    }
    tags.numbers(RPMTAG_BUILDTIME, [package.time]);
    // The real host's name would make the bytes differ from machine to machine.
    tags.text(RPMTAG_BUILDHOST, "reproducible");
    tags.size(
        [RPMTAG_SIZE, RPMTAG_LONGSIZE],
        package.entries.iter().map(cpio::size).sum(),
    );
    tags.text(RPMTAG_LICENSE, &meta.license);
    tags.text(RPMTAG_PACKAGER, &meta.maintainer);
    let maintainer = meta.maintainer.split(" <").next().unwrap_or_default();
    tags.text(RPMTAG_VENDOR, meta.vendor.as_deref().unwrap_or(maintainer));
    if let Some(homepage) = &meta.homepage {
        tags.text(RPMTAG_URL, homepage);
    }
    tags.text(RPMTAG_OS, "linux");
    tags.text(RPMTAG_ARCH, arch_name(id.arch));
    // Without it, rpm takes the file for a source package.
    tags.text(
        RPMTAG_SOURCERPM,
        format!(
            "{}-{version}-{revision}.src.rpm",
            meta.source.as_ref().unwrap_or(&id.name)
        ),
    );
    tags.text(RPMTAG_ENCODING, "utf-8");
}

fn files(tags: &mut Tags, package: &Package) {
    let each = || package.entries.iter();
    let (mut folders, mut indexes) = (Vec::new(), HashMap::new());
    let mut last = ("", 0);
    let folder_index = |folder| {
        if folder != last.0 {
            let index = indexes.entry(folder).or_insert_with(|| {
                folders.push(folder);
                folders.len() as u32 - 1
            });
            last = (folder, *index);
        }
        last.1
    };
    tags.numbers(
        RPMTAG_DIRINDEXES,
        each().map(|entry| entry.path.split().0).map(folder_index),
    );
    tags.texts(RPMTAG_DIRNAMES, folders);
    tags.texts(RPMTAG_BASENAMES, each().map(|entry| entry.path.name()));
    let sizes = each().map(cpio::size);
    if cpio::has_large_files(package) {
        tags.long_numbers(RPMTAG_LONGFILESIZES, sizes);
    } else {
        tags.numbers(RPMTAG_FILESIZES, sizes.map(|size| size as u32));
    }
    tags.short_numbers(
        RPMTAG_FILEMODES,
        each().map(|entry| cpio::mode(entry) as u16),
    );
    tags.short_numbers(RPMTAG_FILERDEVS, each().map(|_| 0));
    tags.numbers(RPMTAG_FILEMTIMES, each().map(|_| package.time));
    tags.numbers(RPMTAG_FILEDIGESTALGO, [SHA256]);
    tags.texts(
        RPMTAG_FILEDIGESTS,
        each().map(|entry| {
            entry
                .content()
                .map(|body| hex::encode(body.sha256))
                .unwrap_or_default()
        }),
    );
    tags.texts(
        RPMTAG_FILELINKTOS,
        each().map(|entry| {
            if let Kind::Link(target) = &entry.kind {
                target
            } else {
                ""
            }
        }),
    );
    tags.numbers(RPMTAG_FILEFLAGS, each().map(|entry| flags(entry).bits()));
    tags.texts(
        RPMTAG_FILEUSERNAME,
        each().map(|entry| entry.access.owner.as_str()),
    );
    tags.texts(
        RPMTAG_FILEGROUPNAME,
        each().map(|entry| entry.access.group.as_str()),
    );
    tags.numbers(RPMTAG_FILEVERIFYFLAGS, each().map(|_| u32::MAX));
    tags.numbers(RPMTAG_FILEDEVICES, each().map(|_| 1));
    tags.numbers(RPMTAG_FILEINODES, (1..).take(package.entries.len()));
    tags.texts(RPMTAG_FILELANGS, each().map(language));
    if each().any(|entry| entry.access.caps.is_some()) {
        tags.texts(
            RPMTAG_FILECAPS,
            each().map(|entry| entry.access.caps.as_deref().unwrap_or_default()),
        );
    }
}

fn flags(entry: &Entry<Arc<Body>>) -> FileFlags {
    let is_document = ["/usr/share/doc", "/usr/share/man", "/usr/share/info"]
        .iter()
        .any(|folder| entry.path.is_under(folder));
    match entry.kind {
        Kind::File(
            _,
            Role::Config {
                noreplace,
                missingok,
            },
        ) => {
            let mut flags = FileFlags::CONFIG;
            flags.set(FileFlags::NOREPLACE, noreplace);
            flags.set(FileFlags::MISSINGOK, missingok);
            flags
        }
        Kind::File(_, Role::Document) => FileFlags::DOC,
        Kind::File(_, Role::License) => FileFlags::LICENSE,
        Kind::File(..) | Kind::Link(_) if is_document => FileFlags::DOC,
        _ => FileFlags::empty(),
    }
}

/// A catalogue's locale, by which rpm can leave out the languages that a system does not want.
fn language(entry: &Entry<Arc<Body>>) -> &str {
    let rest = entry.path.as_str().strip_prefix("/usr/share/locale/");
    rest.and_then(|rest| rest.split_once("/LC_MESSAGES/"))
        .map_or("", |(locale, _)| locale)
}

fn scripts(tags: &mut Tags, package: &Package) {
    for (slot, script) in &package.scripts {
        let (text, program, flags) = match slot {
            Slot::BeforeTransaction => (RPMTAG_PRETRANS, RPMTAG_PRETRANSPROG, RPMTAG_PRETRANSFLAGS),
            Slot::BeforeUnpack => (RPMTAG_PREIN, RPMTAG_PREINPROG, RPMTAG_PREINFLAGS),
            Slot::AfterUnpack => (RPMTAG_POSTIN, RPMTAG_POSTINPROG, RPMTAG_POSTINFLAGS),
            Slot::BeforeRemoval => (RPMTAG_PREUN, RPMTAG_PREUNPROG, RPMTAG_PREUNFLAGS),
            Slot::AfterRemoval => (RPMTAG_POSTUN, RPMTAG_POSTUNPROG, RPMTAG_POSTUNFLAGS),
            Slot::AfterTransaction => (
                RPMTAG_POSTTRANS,
                RPMTAG_POSTTRANSPROG,
                RPMTAG_POSTTRANSFLAGS,
            ),
            Slot::BeforeRemovalTransaction => (
                RPMTAG_PREUNTRANS,
                RPMTAG_PREUNTRANSPROG,
                RPMTAG_PREUNTRANSFLAGS,
            ),
            Slot::AfterRemovalTransaction => (
                RPMTAG_POSTUNTRANS,
                RPMTAG_POSTUNTRANSPROG,
                RPMTAG_POSTUNTRANSFLAGS,
            ),
            Slot::Questions => continue,
        };
        if !script.flags.is_empty() {
            tags.numbers(
                flags,
                [script
                    .flags
                    .iter()
                    .fold(0, |bits, &flag| bits | flag as u32)],
            );
        }
        tags.text(text, &script.text);
        match &script.interpreter.0[..] {
            [alone] => tags.text(program, alone),
            words => tags.texts(program, words),
        }
    }
}

fn changelog(tags: &mut Tags, package: &Package) {
    let Package { id, meta, .. } = package;
    let version = |semver: &semver::Version| {
        version::text(&Version {
            semver: semver.clone(),
            ..id.version.clone()
        })
        .full
    };
    tags.numbers(
        RPMTAG_CHANGELOGTIME,
        meta.changes.iter().map(|change| change.time as u32),
    );
    tags.texts(
        RPMTAG_CHANGELOGNAME,
        meta.changes
            .iter()
            .map(|change| format!("{} - {}", meta.maintainer, version(&change.version))),
    );
    tags.texts(
        RPMTAG_CHANGELOGTEXT,
        meta.changes
            .iter()
            .map(|change| format!("- {}", change.notes.join("\n- "))),
    );
}
