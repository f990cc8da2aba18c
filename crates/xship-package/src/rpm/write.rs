//! RPM packages in the v4 format: the rpm crate lays out the headers, and the payload streams after
//! them.

use std::io::{self, Write};

use rpm::{Header, Lead, PackageMetadata, RpmFormat, SignatureHeaderBuilder};

use super::{cpio, header, signature, version};
use crate::model::Compression;
use crate::package::Package;
use crate::payload::{Packer, Store};
use crate::sign::Signer;

pub fn write(
    package: &Package,
    compression: Compression,
    store: &Store,
    signer: Option<&Signer>,
    mut out: &mut dyn Write,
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
    let mut metadata = PackageMetadata {
        lead,
        signature: Header::new_empty(),
        header,
    };
    let header_bytes = metadata.header_bytes().map_err(io::Error::other)?;
    let signature = SignatureHeaderBuilder::new()
        .format(RpmFormat::V4)
        .reserved_space(None)
        .calculate_digests(&header_bytes)
        .set_content_length(header_bytes.len() as u64 + payload.size());
    metadata.signature = signature.build().map_err(io::Error::other)?;
    if let Some(signer) = signer {
        signature::add(&mut metadata, signer)?;
    }
    metadata.write(&mut out).map_err(io::Error::other)?;
    payload.copy_to(out)
}
