//! Hashes and compresses each file's body once, keyed by content, in bounded memory and on all
//! cores.
//!
//! Nothing here knows a package format. Calls that compress wait for rayon's workers, so they must
//! come from threads outside its pool.

mod body;
mod chunks;
mod gzip;
mod packer;
mod spool;
mod xz;

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, OnceLock};

use camino::Utf8Path;
use xship_base::digest::Hashing;
use xship_base::error::{Context, Result};

pub use body::Body;
pub use packer::{Packed, Packer};

use spool::Spool;

pub type Digest = [u8; 32];
type ReadOnce = OnceLock<Result<Arc<Body>>>;

/// Where an archive's bytes go. Handing over a whole body lets the sink reuse work done on it.
pub trait Sink: Write {
    fn body(&mut self, body: &Body) -> io::Result<()>;
}

pub struct Store {
    spool: Arc<Spool>,
    /// As text, which hashes several times faster than a path.
    by_path: Mutex<HashMap<String, Arc<ReadOnce>>>,
    by_content: Mutex<HashMap<Digest, Arc<Body>>>,
}

impl Store {
    /// Compressed data waits in a nameless file in `scratch`.
    pub fn new(scratch: &Utf8Path) -> Result<Self> {
        let spool = Spool::new(scratch).context(|| format!("cannot create a file in {scratch}"))?;
        Ok(Self {
            spool: Arc::new(spool),
            by_path: Mutex::default(),
            by_content: Mutex::default(),
        })
    }

    pub fn file(&self, path: &Utf8Path) -> Result<Arc<Body>> {
        self.known_file(path, None)
    }

    /// `bytes` is what the file holds, if that has been read already.
    pub fn known_file(&self, path: &Utf8Path, bytes: Option<&Arc<[u8]>>) -> Result<Arc<Body>> {
        let slot = self
            .by_path
            .lock()
            .unwrap()
            .entry(path.as_str().to_owned())
            .or_default()
            .clone();
        slot.get_or_init(|| match bytes {
            Some(bytes) => Ok(self.bytes(bytes.clone())),
            None => Body::read(path)
                .map(|body| self.share(body))
                .context(|| format!("cannot read {path}")),
        })
        .clone()
    }

    pub fn bytes(&self, bytes: Arc<[u8]>) -> Arc<Body> {
        self.share(Body::new(bytes))
    }

    /// A body as a .gz file of its own, as `gzip -9n` would mark it.
    pub fn gzipped(&self, body: &Body) -> Result<Arc<Body>> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        let bytes = body
            .copy_to(&mut encoder)
            .and_then(|()| encoder.finish())
            .context(|| "cannot compress a document")?;
        Ok(self.bytes(bytes.into()))
    }

    fn share(&self, body: Body) -> Arc<Body> {
        self.by_content
            .lock()
            .unwrap()
            .entry(body.sha256)
            .or_insert_with(|| Arc::new(body))
            .clone()
    }
}

impl<W: Write> Sink for Hashing<W> {
    fn body(&mut self, body: &Body) -> io::Result<()> {
        body.copy_to(self)
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;

    use super::*;

    /// Bytes that compress somewhat, so that matches cross the edges of chunks.
    fn noise(length: usize, seed: usize) -> Vec<u8> {
        (0..length)
            .map(|index| ((index / 3 * (seed + 7)) ^ (index >> 11)) as u8)
            .collect()
    }

    /// Each compression, with the program that undoes it.
    const CODECS: [(&str, &str); 4] = [
        ("gzip:1", "gzip"),
        ("gzip:6", "gzip"),
        ("xz:0", "xz"),
        ("zstd", "zstd"),
    ];
    const LENGTHS: [usize; 6] = [0, 1, 700, 128 << 10, 512 << 10, (1 << 20) + 1];

    proptest! {
        #![proptest_config(xship_base::testing::seeded(24))]
        #[test]
        #[ignore = "needs xz and zstd"]
        fn the_codecs_own_tools_decode_any_mix_of_bytes_and_bodies(
            codec in prop::sample::select(&CODECS[..]),
            parts in prop::collection::vec(
                (any::<bool>(), prop::sample::select(&LENGTHS[..])),
                0..5,
            ),
        ) {
            let folder = tempfile::tempdir().unwrap();
            let store = Store::new(folder.path().try_into().unwrap()).unwrap();
            let mut packer = Packer::new(&store, codec.0.parse().unwrap()).unwrap();
            let mut expected = Vec::new();
            for (seed, (as_body, length)) in parts.into_iter().enumerate() {
                let bytes = noise(length, seed % 2);
                if as_body {
                    packer.body(&store.bytes(bytes.clone().into())).unwrap();
                } else {
                    packer.write_all(&bytes).unwrap();
                }
                expected.extend(bytes);
            }
            let path = folder.path().join("packed");
            let packed = packer.finish().unwrap();
            packed.copy_to(&mut std::fs::File::create(&path).unwrap()).unwrap();
            prop_assert_eq!(packed.size(), path.metadata().unwrap().len());
            let decoded = Command::new(codec.1).arg("-dc").arg(&path).output().unwrap();
            let said = String::from_utf8_lossy(&decoded.stderr);
            prop_assert!(decoded.status.success() && said.is_empty(), "{}", said);
            prop_assert!(decoded.stdout == expected);
        }
    }

    #[test]
    fn a_file_that_changes_while_it_is_packaged_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let folder: &Utf8Path = folder.path().try_into().unwrap();
        std::fs::write(folder.join("file"), noise(100_000, 0)).unwrap();
        let body = Store::new(folder)
            .unwrap()
            .file(&folder.join("file"))
            .unwrap();
        std::fs::write(folder.join("file"), noise(100_000, 1)).unwrap();
        assert!(
            body.copy_to(&mut io::sink())
                .unwrap_err()
                .to_string()
                .contains("changed")
        );
    }
}
