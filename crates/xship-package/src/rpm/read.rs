//! Reads any rpm.

use camino::Utf8Path;
use rpm::{IndexTag, PackageMetadata};
use xship_base::digest::hash_bytes;
use xship_base::error::{Context, Error, Result};
use xship_sign::{Signature, Signer};

use super::listing::describe;
use super::open::open;
use crate::index::{Listing, Stored};
use crate::read::{Description, Visit, unreadable};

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

pub fn description(path: &Utf8Path) -> Result<Description> {
    super::describe::describe(&headers(path)?).map_err(|cause| unreadable(path, "an rpm", cause))
}

pub fn members(path: &Utf8Path, visit: Visit) -> Result<()> {
    let done = open(path).and_then(|(rpm, payload)| super::members::each(&rpm, payload, visit));
    done.map_err(|cause| unreadable(path, "an rpm", cause))
}

pub fn headers(path: &Utf8Path) -> Result<PackageMetadata> {
    let (rpm, _) = open(path).map_err(|cause| unreadable(path, "an rpm", cause))?;
    Ok(rpm)
}

/// With a signer, the rpm must bear its signature: clients will check for it.
pub fn listing(path: &Utf8Path, file: Stored, signer: Option<&Signer>) -> Result<Listing> {
    let unreadable = || format!("cannot read {path} as an rpm");
    let rpm = headers(path)?;
    if let Some(signer) = signer {
        let header = rpm.header_bytes().context(unreadable)?;
        let signatures = rpm.raw_signatures().unwrap_or_default();
        if !signatures
            .iter()
            .any(|it| signer.public().has_signed(&header, it))
        {
            return Err(Error::new(format!(
                "{path} is not signed with the key {}, so dnf would refuse it",
                signer.fingerprint()
            ))
            .help("release it again with that key, and without --no-sign"));
        }
    }
    Ok(Listing {
        contents: Some(digest(&rpm).context(unreadable)?),
        ..describe(&rpm, file).context(unreadable)?
    })
}

pub fn contents_digest(path: &Utf8Path) -> Result<String> {
    digest(&headers(path)?).context(|| format!("cannot read {path} as an rpm"))
}

/// The key that signed it counts, because dnf accepts an rpm only from a key that it trusts.
fn digest(rpm: &PackageMetadata) -> Result<String, rpm::Error> {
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
        if let Ok(signature) = Signature::parse(&bytes) {
            text.extend(signature.issuers);
        }
    }
    Ok(hash_bytes(text.as_bytes()))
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
