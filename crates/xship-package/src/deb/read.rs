//! Reads a deb.

use std::fs::File;
use std::io::{self, Read};

use camino::Utf8Path;
use flate2::read::GzDecoder;
use xship_base::digest::Hashing;
use xship_base::error::{Context, Result};
use xship_base::files::TEXT_LIMIT;

use super::index::PACKAGES;
use crate::archive::add_to_digest;
use crate::index::{Listing, Stored};

/// Hands each tar archive in the deb to `visit`, unpacked, until that returns a value.
fn each_archive<T>(
    deb: &Utf8Path,
    mut visit: impl FnMut(&mut dyn Read) -> io::Result<Option<T>>,
) -> io::Result<Option<T>> {
    let mut archive = ar::Archive::new(File::open(deb)?);
    while let Some(mut member) = archive.next_entry().transpose()? {
        let name = String::from_utf8_lossy(member.header().identifier()).into_owned();
        let found = match name.split_once(".tar").map(|(_, suffix)| suffix) {
            Some(".gz") => visit(&mut GzDecoder::new(member))?,
            Some(".xz") => visit(&mut liblzma::read::XzDecoder::new(member))?,
            Some(".zst") => visit(&mut zstd::Decoder::new(member)?)?,
            Some(_) => visit(&mut member)?,
            None => None,
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

fn control(deb: &Utf8Path) -> io::Result<String> {
    let found = each_archive(deb, |tar| {
        for entry in tar::Archive::new(tar).entries()? {
            let entry = entry?;
            if *entry.path_bytes() == *b"./control" {
                return io::read_to_string(entry.take(TEXT_LIMIT)).map(Some);
            }
        }
        Ok(None)
    });
    found?.ok_or_else(|| io::Error::other("it has no control file"))
}

pub fn listing(deb: &Utf8Path, file: Stored) -> Result<Listing> {
    let read = || {
        let control = control(deb)?;
        let field = |name: &str| {
            let value =
                |line: &str| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().into());
            control
                .lines()
                .find_map(value)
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
            contents: Some(digest(deb)?),
            entries: [(PACKAGES.to_owned(), stanza)].into(),
            file,
        })
    };
    read().context(|| format!("cannot read {deb} as a deb"))
}

pub fn contents_digest(deb: &Utf8Path) -> Result<String> {
    digest(deb).context(|| format!("cannot read {deb} as a deb"))
}

fn digest(deb: &Utf8Path) -> io::Result<String> {
    let mut digest = Hashing::new(io::sink());
    each_archive(deb, |tar| {
        add_to_digest(tar, &mut digest).map(|()| None::<()>)
    })?;
    digest.finish().map(|(sha256, _)| sha256)
}
