//! The OpenPGP signature of an rpm's header. The header holds the payload's digest, so it covers
//! both.

use std::io::{self, BufRead, Write};

use rpm::IndexSignatureTag::{self, HEADER_SIGNATURES, RPMSIGTAG_DSA, RPMSIGTAG_RSA};
use rpm::{Header, HeaderEntry, IndexData, PackageMetadata};
use xship_sign::{Signature, Signer};

/// Signs, in place of any earlier signature.
pub fn add(
    signatures: &mut Header<IndexSignatureTag>,
    header: &[u8],
    signer: &Signer,
) -> io::Result<()> {
    let signature = signer.sign(header).map_err(io::Error::other)?;
    let parsed = Signature::parse(&signature).map_err(io::Error::other)?;
    // rpm files every algorithm but RSA under DSA.
    let tag = if parsed.is_rsa {
        RPMSIGTAG_RSA
    } else {
        RPMSIGTAG_DSA
    };
    let replaced = [HEADER_SIGNATURES, RPMSIGTAG_RSA, RPMSIGTAG_DSA].map(|tag| tag as u32);
    let mut entries = signatures.get_all_entries().map_err(io::Error::other)?;
    entries.retain(|(tag, _)| !replaced.contains(tag));
    entries.push((tag as u32, IndexData::Bin(signature)));
    let entries = entries
        .into_iter()
        .map(|(tag, data)| HeaderEntry::new(tag, data));
    *signatures = Header::from_entries(entries, HEADER_SIGNATURES);
    Ok(())
}

/// Copies an rpm of ours, into the bytes that it would have had if `signer` had been there at
/// first.
pub fn sign_again(
    mut rpm: &mut dyn BufRead,
    signer: &Signer,
    mut out: &mut dyn Write,
) -> io::Result<()> {
    let mut metadata = PackageMetadata::parse(&mut rpm).map_err(io::Error::other)?;
    let header = metadata.header_bytes().map_err(io::Error::other)?;
    add(&mut metadata.signature, &header, signer)?;
    metadata.write(&mut out).map_err(io::Error::other)?;
    io::copy(rpm, out).map(drop)
}
