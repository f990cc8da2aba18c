//! The layer that holds the packages' files.

use std::io::{self, Write};
use std::sync::Arc;

use xship_base::digest::Hashing;

use super::blob::{Blob, Data};
use super::capabilities;
use crate::archive::{self, Ids};
use crate::model::Compression;
use crate::package::Package;
use crate::payload::{Body, Packer, Sink, Store};

/// An image names a layer twice: by its compressed bytes, and by its plain ones.
struct Both<'a> {
    packer: Packer<'a>,
    plain: Hashing<io::Sink>,
}

impl Write for Both<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.packer.write_all(bytes)?;
        self.plain.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for Both<'_> {
    fn body(&mut self, body: &Arc<Body>) -> io::Result<()> {
        self.packer.body(body)?;
        self.plain.body(body)
    }
}

/// The layer and its diff id. `owners` has one item for each of the package's entries.
pub fn pack(
    package: &Package,
    owners: &[Ids],
    compression: Compression,
    store: &Store,
) -> io::Result<(Blob, String)> {
    let mut both = Both {
        packer: Packer::new(store, compression)?,
        plain: Hashing::new(io::sink()),
    };
    for (entry, &ids) in package.entries.iter().zip(owners) {
        if let Some(caps) = &entry.access.caps {
            archive::write_attribute(
                &mut both,
                "security.capability",
                &capabilities::encode(caps)?,
            )?;
        }
        archive::write_entry(&mut both, "", entry, Some(ids), package.time)?;
    }
    archive::end(&mut both)?;
    let packed = both.packer.finish()?;
    let (sha256, size) = (packed.sha256()?, packed.size());
    let blob = Blob::new(
        &format!("{}+gzip", super::image::LAYER),
        &sha256,
        size,
        Data::Packed(Arc::new(packed)),
    );
    Ok((blob, format!("sha256:{}", both.plain.finish()?.0)))
}
