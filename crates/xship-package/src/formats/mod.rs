//! One writer for each format: a package in, a file's bytes out. Nothing here reads config.

mod deb;
pub mod index;
pub mod oci;
pub mod rpm;
mod tar;

use std::io::{self, Write};
use std::sync::Arc;

use crate::model::{self, Compression, Format};
use crate::payload::{Body, Packer, Store};
use crate::sign::Signer;

pub type Package = model::Package<Arc<Body>>;

/// Images have `oci::Archive` instead, and SBOMs `dist::sbom`.
pub fn write(
    package: &Package,
    compression: Compression,
    store: &Store,
    signer: Option<&Signer>,
    out: &mut dyn Write,
) -> io::Result<()> {
    match package.id.format {
        Format::Deb => deb::write(package, compression, store, out),
        Format::Rpm => rpm::write(package, compression, store, signer, out),
        Format::Tar => {
            let mut packer = Packer::new(store, compression)?;
            tar::write_tree(
                &mut packer,
                &format!("{}/", package.id.stem()),
                &package.entries,
                package.time,
            )?;
            packer.finish()?.copy_to(out)
        }
        Format::Bin => package
            .entries
            .iter()
            .filter_map(|entry| entry.content())
            .try_for_each(|body| body.copy_to(out)),
        Format::Oci | Format::Sbom => {
            Err(io::Error::other("this format takes more than a package"))
        }
    }
}
