//! Digests of what a package or an image holds, by which a rebuild is told from a change.
//!
//! A package with a version of its own is built again at every commit. That changes its dates, the
//! commit that it names, and its copy of the workspace's changelog, so the digests leave those out.

use std::fs::File;
use std::io::{self, Read, Write};

use camino::Utf8Path;
use flate2::read::GzDecoder;
use pgp::composed::{Deserializable, DetachedSignature};
use rpm::{IndexTag, PackageMetadata};
use xship_base::digest::{Hashing, hash_bytes};
use xship_base::error::{Context, Result};
use xship_package::formats::oci::Image;
use xship_package::formats::oci::config::STANDARD;

/// The header has each file's digest, so the payload's own digest and packing add nothing.
/// The requirements name the compression among the rest, and so are read apart.
const INCIDENTAL_TAGS: [IndexTag; 13] = [
    IndexTag::RPMTAG_REQUIRENAME,
    IndexTag::RPMTAG_REQUIREVERSION,
    IndexTag::RPMTAG_REQUIREFLAGS,
    IndexTag::RPMTAG_HEADERIMMUTABLE,
    IndexTag::RPMTAG_BUILDTIME,
    IndexTag::RPMTAG_FILEMTIMES,
    IndexTag::RPMTAG_CHANGELOGTIME,
    IndexTag::RPMTAG_CHANGELOGNAME,
    IndexTag::RPMTAG_CHANGELOGTEXT,
    IndexTag::RPMTAG_PAYLOADSHA256,
    IndexTag::RPMTAG_PAYLOADCOMPRESSOR,
    IndexTag::RPMTAG_PAYLOADFLAGS,
    IndexTag::RPMTAG_ARCHIVESIZE,
];

pub fn of_deb(path: &Utf8Path) -> Result<String> {
    let read = || {
        let mut digest = Hashing::new(io::sink());
        let mut archive = ar::Archive::new(File::open(path)?);
        while let Some(member) = archive.next_entry().transpose()? {
            let name = String::from_utf8_lossy(member.header().identifier()).into_owned();
            match name.split_once(".tar").map(|(_, suffix)| suffix) {
                Some(".gz") => add_tar(GzDecoder::new(member), &mut digest)?,
                Some(".xz") => add_tar(liblzma::read::XzDecoder::new(member), &mut digest)?,
                Some(".zst") => add_tar(zstd::Decoder::new(member)?, &mut digest)?,
                Some(_) => add_tar(member, &mut digest)?,
                None => {}
            }
        }
        digest.finish().map(|(sha256, _)| sha256)
    };
    read().context(|| format!("cannot read {path} as a deb"))
}

/// The key that signed it counts, because dnf accepts an rpm only from a key that it trusts.
pub fn of_rpm(path: &Utf8Path) -> Result<String> {
    let read = || {
        let rpm = PackageMetadata::open(path)?;
        let mut text = String::new();
        for (tag, data) in rpm.header.get_all_entries()? {
            if !INCIDENTAL_TAGS.iter().any(|it| *it as u32 == tag) {
                text += &format!("{tag} {}\n", spell(&data));
            }
        }
        for needed in rpm.get_requires()? {
            if !needed.name.starts_with("rpmlib(") {
                text += &format!(
                    "{} {} {}\n",
                    needed.name,
                    needed.flags.bits(),
                    needed.version
                );
            }
        }
        for bytes in rpm.raw_signatures().unwrap_or_default() {
            if let Ok(parsed) = DetachedSignature::from_bytes(&bytes[..]) {
                let issuers = parsed.signature.issuer_fingerprint();
                text.extend(issuers.iter().map(|it| hex::encode(it.as_bytes())));
            }
        }
        Ok::<_, rpm::Error>(hash_bytes(text.as_bytes()))
    };
    read().context(|| format!("cannot read {path} as an rpm"))
}

/// Catalogues keep the digests, so this must not depend on how a library prints its types.
fn spell(data: &rpm::IndexData) -> serde_json::Value {
    use rpm::IndexData::*;
    match data {
        Null => serde_json::Value::Null,
        Char(bytes) | Int8(bytes) | Bin(bytes) => bytes.as_slice().into(),
        Int16(numbers) => numbers.as_slice().into(),
        Int32(numbers) => numbers.as_slice().into(),
        Int64(numbers) => numbers.as_slice().into(),
        StringTag(text) => text.as_str().into(),
        StringArray(texts) | I18NString(texts) => texts.as_slice().into(),
    }
}

pub fn of_image(image: &Image) -> io::Result<String> {
    let mut digest = Hashing::new(io::sink());
    let config = image.config()?;
    let mut process = serde_json::to_value(&config.config)?;
    if let Some(labels) = process.get_mut("Labels").and_then(|it| it.as_object_mut()) {
        for label in ["created", "revision"] {
            labels.remove(&format!("{STANDARD}{label}"));
        }
    }
    let mut base = config.rootfs.diff_ids.unwrap_or_default();
    base.pop();
    writeln!(digest, "{process} {}", base.join(" "))?;
    match image.layers.last() {
        Some(own) if own.descriptor.media_type.ends_with("gzip") => {
            add_tar(GzDecoder::new(own.reader()?), &mut digest)?;
        }
        // Another tool made this image, so it can only differ.
        other => writeln!(digest, "{}", other.map_or("", |layer| layer.digest()))?,
    }
    digest.finish().map(|(sha256, _)| sha256)
}

fn add_tar(tar: impl Read, digest: &mut impl Write) -> io::Result<()> {
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let document = path.strip_prefix("./usr/share/doc/");
        let document = document.and_then(|rest| Some(rest.split_once('/')?.1));
        if path == "./md5sums" || matches!(document, Some("changelog.gz" | "changelog.Debian.gz")) {
            continue;
        }
        let header = entry.header();
        let (mode, uid, gid) = (header.mode()?, header.uid()?, header.gid()?);
        let kind = header.entry_type().as_byte();
        writeln!(digest, "{path} {kind} {mode} {uid} {gid}")?;
        let target = entry.link_name_bytes();
        for name in [
            header.username_bytes(),
            header.groupname_bytes(),
            target.as_deref(),
        ] {
            writeln!(digest, "{}", hex::encode(name.unwrap_or_default()))?;
        }
        for attribute in entry.pax_extensions()?.into_iter().flatten() {
            let attribute = attribute?;
            let pair = [attribute.key_bytes(), attribute.value_bytes()].map(hex::encode);
            writeln!(digest, "{}", pair.join("="))?;
        }
        let mut body = Hashing::new(io::sink());
        if path == "./control" || document == Some("copyright") {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            for line in bytes.split_inclusive(|byte| *byte == b'\n') {
                body.write_all(&lasting_part(line))?;
            }
        } else {
            io::copy(&mut entry, &mut body)?;
        }
        writeln!(digest, "{}", body.finish()?.0)?;
    }
    Ok(())
}

/// The installed size grows with the changelog, and the default notice has the commit's year.
fn lasting_part(line: &[u8]) -> Vec<u8> {
    let varies = line.starts_with(b"Installed-Size: ") || line.starts_with(b"Copyright: ");
    let mut bytes = line.to_vec();
    if varies {
        let value = bytes.iter().position(|byte| *byte == b' ').unwrap_or(0) + 1;
        let digits = bytes[value..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit());
        bytes.drain(value..value + digits.count());
    }
    bytes
}
