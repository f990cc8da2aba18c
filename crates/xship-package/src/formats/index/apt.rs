//! One suite of an apt repository: the folder `dists/<channel>`.

use std::fs::File;
use std::io::{self, Read};

use camino::Utf8Path;
use xship_base::digest::hash_bytes;
use xship_base::error::{Context, Result};
use xship_base::files::TEXT_LIMIT;

use super::{Files, Heading, Listing, Stored, gzip};
use crate::model::{Arch, format_time};
use crate::sign::Signer;

pub const COMPONENT: &str = "main";
pub(super) const INLINE: &str = "InRelease";
pub(super) const DETACHED: &str = "Release.gpg";
const PACKAGES: &str = "Packages";
/// Debian's other architectures. apt complains at each update unless Release names every one that
/// the client has added, and takes one that is named but has no list for empty.
const OTHER_ARCHES: &str = "alpha arc armel hppa i386 ia64 loong64 m68k mips mips64el mipsel \
                            powerpc ppc64 riscv64 sh4 sparc64 x32 amd64v3";

pub fn list(deb: &Utf8Path, file: Stored) -> Result<Listing> {
    let read = || {
        let control = control(deb)?;
        let field = |name: &str| {
            let value =
                |line: &str| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().into());
            (control.lines().find_map(value))
                .ok_or_else(|| io::Error::other(format!("it has no {name} field")))
        };
        let Stored { path, size, sha256 } = &file;
        let stanza = format!(
            "{}\nFilename: {path}\nSize: {size}\nSHA256: {sha256}\n\n",
            control.trim_end_matches('\n')
        );
        io::Result::Ok(Listing {
            name: field("Package")?,
            version: field("Version")?,
            arch: field("Architecture")?,
            contents: None,
            entries: [(PACKAGES.to_owned(), stanza)].into(),
            file,
        })
    };
    read().context(|| format!("cannot read {deb} as a deb"))
}

fn control(deb: &Utf8Path) -> io::Result<String> {
    let mut archive = ar::Archive::new(File::open(deb)?);
    while let Some(member) = archive.next_entry().transpose()? {
        if member.header().identifier() != b"control.tar.gz" {
            continue;
        }
        for entry in tar::Archive::new(flate2::read::GzDecoder::new(member)).entries()? {
            let entry = entry?;
            if *entry.path_bytes() == *b"./control" {
                return io::read_to_string(entry.take(TEXT_LIMIT));
            }
        }
    }
    Err(io::Error::other("it has no control file in control.tar.gz"))
}

pub fn index(heading: &Heading, listings: &[Listing], signer: Option<&Signer>) -> Result<Files> {
    // Every architecture has a list, if an empty one, so that no client is told that it lacks support.
    let arches = [&["all"][..], &Arch::ALL.map(|arch| arch.row().deb)].concat();
    let (mut files, mut sums) = (Files::new(), String::new());
    for arch in &arches {
        let folder = format!("{COMPONENT}/binary-{arch}");
        let text: String = (listings.iter())
            .filter(|listing| listing.arch == *arch)
            .map(|listing| listing.entry(PACKAGES))
            .collect();
        for (suffix, bytes) in [(".gz", gzip(&text)), ("", text.into_bytes())] {
            let (path, sha256) = (format!("{folder}/{PACKAGES}{suffix}"), hash_bytes(&bytes));
            sums += &format!(" {sha256} {} {path}\n", bytes.len());
            files.push((format!("{folder}/by-hash/SHA256/{sha256}"), bytes.clone()));
            files.push((path, bytes));
        }
    }
    let Heading {
        name,
        channel,
        time,
    } = heading;
    let release = format!(
        "Origin: {name}\nLabel: {name}\nSuite: {channel}\nCodename: {channel}\nDate: {}\n\
         Acquire-By-Hash: yes\nArchitectures: {} {OTHER_ARCHES}\n\
         Components: {COMPONENT}\nSHA256:\n{sums}",
        format_time((*time).into(), "%a, %d %b %Y %T UTC"),
        arches.join(" "),
    );
    if let Some(signer) = signer {
        files.push((INLINE.into(), signer.sign_inline(&release)?.into()));
        let signature = signer.sign_armored(release.as_bytes())?;
        files.push((DETACHED.into(), signature.into()));
    }
    files.push(("Release".into(), release.into()));
    Ok(files)
}
