//! Tarballs, and the tar streams inside debs and images.

mod digest;
mod write;

use std::io::{self, Write};

pub use digest::add_to_digest;
pub use write::{Ids, end, write_attribute, write_entry, write_plain, write_tree};

use crate::model::{Compression, Identity, VersionText};
use crate::package::Package;
use crate::payload::{Packer, Store};

/// A tarball's name without its extension.
pub fn stem(id: &Identity) -> String {
    if let Some(names) = &id.tar {
        return names.stem.clone();
    }
    let version = VersionText::semver(&id.version).in_file_name;
    let (name, variant) = (id.name_in_file(), id.variant.suffix());
    format!("{name}-{version}-linux-{}{variant}", id.arch)
}

pub fn top_folder(id: &Identity) -> String {
    let own = id.tar.as_ref().map(|names| names.top_folder.clone());
    own.unwrap_or_else(|| stem(id))
}

pub fn write(
    package: &Package,
    compression: Compression,
    store: &Store,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut packer = Packer::new(store, compression)?;
    let top = format!("{}/", top_folder(&package.id));
    write_tree(&mut packer, &top, &package.entries, package.time)?;
    packer.finish()?.copy_to(out)
}
