//! Debian packages, as deb(5) and deb-control(5) describe them.

use std::fmt::Write as _;
use std::io::{self, Read, Write};
use std::sync::Arc;

use rayon::prelude::*;
use xship_base::process::both;

use super::{relations, scripts, version};
use crate::archive;
use crate::model::{
    Access, Codec, Compression, Entry, Kind, Mode, PackageArch, RelationKind, Role,
};
use crate::package::Package;
use crate::payload::{Body, Packed, Packer, Store};

/// An ar header has ten digits for a member's size.
const LARGEST_MEMBER: u64 = 9_999_999_999;

pub fn arch_name(arch: PackageArch) -> &'static str {
    arch.one().map_or("all", |arch| arch.row().deb)
}

pub fn write(
    package: &Package,
    compression: Compression,
    store: &Store,
    out: &mut dyn Write,
) -> io::Result<()> {
    let pack = |entries: &[Entry<Arc<Body>>], compression| {
        let mut packer = Packer::new(store, compression)?;
        archive::write_tree(&mut packer, "./", entries, package.time)?;
        packer.finish()
    };
    // MD5 cannot be split, so it starts first and runs beside the compression.
    let (control, data) = both(
        || pack(&control_entries(package)?, control_compression(package)),
        || pack(&package.entries, compression),
    );
    let (control, data): (Packed, Packed) = (control?, data?);
    if data.size() > LARGEST_MEMBER {
        return Err(io::Error::other(
            "a deb holds at most 9.3 GiB after compression; split the package",
        ));
    }
    let data_name = match compression.codec {
        Codec::Gzip => "data.tar.gz",
        Codec::Xz => "data.tar.xz",
        Codec::Zstd => "data.tar.zst",
        Codec::None => "data.tar",
    };
    let mut members = ar::Builder::new(out);
    let mut append = |name: &str, size: u64, content: &mut dyn Read| {
        let mut header = ar::Header::new(name.into(), size);
        header.set_mode(0o100644);
        header.set_mtime(package.time.into());
        members.append(&header, content)
    };
    append("debian-binary", 4, &mut &b"2.0\n"[..])?;
    append("control.tar.gz", control.size(), &mut control.reader())?;
    append(data_name, data.size(), &mut data.reader())
}

/// With many files, nearly all of the control archive is digests, where a search for repeats is
/// time wasted.
fn control_compression(package: &Package) -> Compression {
    match package.entries.len() {
        ..2_000 => Compression::GZIP,
        _ => Compression {
            level: 1,
            ..Compression::GZIP
        },
    }
}

fn control_entries(package: &Package) -> io::Result<Vec<Entry<Arc<Body>>>> {
    let configs = package.entries.iter().filter(|entry| entry.is_config());
    let conffiles: String = configs.map(|entry| format!("{}\n", entry.path)).collect();
    let lists = [
        ("control", control(package)),
        ("conffiles", conffiles),
        ("md5sums", md5sums(package)?),
    ];
    let given = package
        .control_files
        .iter()
        .map(|(name, text)| (*name, text.clone()));
    let plain = lists
        .into_iter()
        .chain(given)
        .map(|(name, text)| (name, text, Mode::FILE));
    let scripts = package.scripts.iter().map(|(slot, script)| {
        (
            scripts::RULES.name(*slot),
            script.text.clone(),
            Mode::EXECUTABLE,
        )
    });
    let entries = plain
        .chain(scripts)
        .filter(|(_, text, _)| !text.is_empty())
        .map(|(name, text, mode)| {
            let path = format!("/{name}").parse().map_err(io::Error::other)?;
            Ok(Entry {
                path,
                kind: Kind::File(Body::in_memory(text.into_bytes()), Role::Plain),
                access: Access::root(mode),
            })
        });
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(entries)
}

/// dpkg keeps its own digests of conffiles.
fn md5sums(package: &Package) -> io::Result<String> {
    let plain = package.entries.iter().filter(|entry| !entry.is_config());
    let files = plain.filter_map(|entry| Some((entry.path.relative(), entry.content()?)));
    // Only a large file's digest is still to be worked out.
    let large: Vec<_> = files.clone().filter(|(_, body)| !body.has_md5()).collect();
    large
        .par_iter()
        .try_for_each(|(_, body)| body.md5().map(drop))?;
    let mut text = String::with_capacity(files.clone().map(|(path, _)| path.len() + 35).sum());
    for (path, body) in files {
        let mut digits = hex::Buffer::<16>::new();
        for part in [digits.format(&body.md5()?), "  ", path, "\n"] {
            text.push_str(part);
        }
    }
    Ok(text)
}

fn control(package: &Package) -> String {
    let Package { id, meta, .. } = package;
    let mut text = String::new();
    let mut field = |name: &str, value: &str| {
        let _ = writeln!(text, "{name}: {value}");
    };
    field("Package", id.name.as_str());
    if let Some(source) = &meta.source {
        field("Source", source.as_str());
    }
    field("Version", &version::text(&id.version).full);
    field("Architecture", arch_name(id.arch));
    field("Maintainer", &meta.maintainer);
    // As deb-substvars(5) counts it: whole KiB for each file and link, and one for anything else.
    let kibibytes = package.entries.iter().map(|entry| match &entry.kind {
        Kind::File(body, _) => body.size.div_ceil(1024),
        Kind::Link(target) => (target.len() as u64).div_ceil(1024),
        Kind::Folder => 1,
    });
    field("Installed-Size", &kibibytes.sum::<u64>().to_string());
    for (kind, list) in meta.relations.iter() {
        let name = match kind {
            RelationKind::PreDepends => "Pre-Depends",
            RelationKind::Depends => "Depends",
            RelationKind::Recommends => "Recommends",
            RelationKind::Suggests => "Suggests",
            RelationKind::Enhances => "Enhances",
            RelationKind::Supplements => continue,
            RelationKind::Conflicts => "Conflicts",
            RelationKind::Breaks => "Breaks",
            RelationKind::Replaces => "Replaces",
            RelationKind::Provides => "Provides",
        };
        field(
            name,
            &list
                .iter()
                .map(relations::spell)
                .collect::<Vec<_>>()
                .join(", "),
        );
    }
    field("Section", &meta.section);
    field("Priority", &meta.priority);
    if let Some(homepage) = &meta.homepage {
        field("Homepage", homepage);
    }
    for (name, value) in &meta.fields {
        field(name, value);
    }
    // A line that is one dot stands for a blank line, and others that start with a dot are
    // reserved.
    let lines = meta.description.lines().map(|line| match line {
        "" => "\n .".to_owned(),
        _ if line.starts_with('.') => format!("\n  {line}"),
        _ => format!("\n {line}"),
    });
    field(
        "Description",
        &format!("{}{}", meta.summary, lines.collect::<String>()),
    );
    text
}
