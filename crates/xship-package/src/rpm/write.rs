//! RPM packages in the v4 format: a lead, a signature, a header, and the payload.

use std::io::{self, Write};

use rpm::{Header, IndexTag, Lead, PackageMetadata, RpmFormat, SignatureHeaderBuilder};
use xship_sign::Signer;

use super::{cpio, header, signature, version};
use crate::model::Compression;
use crate::package::Package;
use crate::payload::{Packer, Store};

pub fn write(
    package: &Package,
    compression: Compression,
    store: &Store,
    signer: Option<&Signer>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut packer = Packer::new(store, compression)?;
    cpio::write(&mut packer, package)?;
    let payload = packer.finish()?;

    let id = &package.id;
    let lead = Lead::new(&format!(
        "{}-{}-{}",
        id.listed_name(),
        version::text(&id.version).upstream,
        id.version.revision
    ));
    let header = header::build(package, compression, &payload)?;
    let digests = SignatureHeaderBuilder::new()
        .format(RpmFormat::V4)
        .reserved_space(None)
        .calculate_digests(&header)
        .set_content_length(header.len() as u64 + payload.size());
    let mut metadata = PackageMetadata {
        lead,
        signature: digests.build().map_err(io::Error::other)?,
        header: Header::from_entries([], IndexTag::RPMTAG_HEADERIMMUTABLE),
    };
    if let Some(signer) = signer {
        signature::add(&mut metadata.signature, &header, signer)?;
    }
    // The crate writes the first two parts only with a header, whose place ours takes.
    let mut start = Vec::new();
    metadata.write(&mut start).map_err(io::Error::other)?;
    let empty = metadata.header_bytes().map_err(io::Error::other)?;
    out.write_all(&start[..start.len() - empty.len()])?;
    out.write_all(&header)?;
    payload.copy_to(out)
}
