//! Hashes and compresses each file's body once, keyed by content, in bounded memory and on all
//! cores.
//!
//! Nothing here knows a package format. Calls that compress wait for rayon's workers, so they must
//! come from threads outside its pool.

mod chunk;
mod chunker;
mod gzip;
mod packer;
mod spool;
mod xz;

use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, OnceLock};

use camino::Utf8Path;
use xship_base::digest::Hashing;
use xship_base::error::{Context, Result};
use xship_base::readings::Readings;

pub use packer::{Packed, Packer};
pub use xship_base::body::Body;

use crate::model::Compression;
use chunker::Pending;
use spool::Spool;

pub type Digest = [u8; 32];

/// Where an archive's bytes go. Handing over a whole body lets the sink reuse work done on it.
pub trait Sink: Write {
    fn body(&mut self, body: &Arc<Body>) -> io::Result<()>;
}

/// Results that are each worked out once. A second thread that asks waits for the first.
struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let slot = self.0.lock().unwrap().entry(key).or_default().clone();
        slot.get_or_init(make).clone()
    }
}

pub struct Store {
    pub readings: Arc<Readings>,
    spool: Arc<Spool>,
    files: Memo<String, Result<Arc<Body>>>,
    gzipped: Memo<Digest, Result<Arc<Body>>>,
    /// The compressed pieces of large bodies, and of the chunks that hold all else.
    bodies: Memo<(Digest, Compression), Result<Vec<Pending>, String>>,
    chunks: Memo<(Digest, Compression), Pending>,
}

impl Store {
    /// Compressed data waits in a nameless file in `scratch`.
    pub fn new(scratch: &Utf8Path) -> Result<Self> {
        let spool = Spool::new(scratch).context(|| format!("cannot create a file in {scratch}"))?;
        Ok(Self {
            readings: Arc::new(Readings::open(scratch.join("readings"))),
            spool: Arc::new(spool),
            files: Memo::new(),
            gzipped: Memo::new(),
            bodies: Memo::new(),
            chunks: Memo::new(),
        })
    }

    pub fn file(&self, path: &Utf8Path) -> Result<Arc<Body>> {
        self.once(path, &|| Body::read(path))
    }

    /// A file that Cargo or xship has made, which an earlier run may have read.
    pub fn built_file(&self, path: &Utf8Path) -> Result<Arc<Body>> {
        self.once(path, &|| Body::recall(path, &self.readings))
    }

    fn once(&self, path: &Utf8Path, read: &dyn Fn() -> io::Result<Body>) -> Result<Arc<Body>> {
        let read = || read().context(|| format!("cannot read {path}"));
        self.files.get(path.to_string(), || read().map(Arc::new))
    }

    /// A body as a .gz file of its own, as `gzip -9n` would mark it.
    pub fn gzipped(&self, body: &Body) -> Result<Arc<Body>> {
        self.gzipped.get(body.sha256, || {
            let best = flate2::Compression::best();
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), best);
            let bytes = body
                .copy_to(&mut encoder)
                .and_then(|()| encoder.finish())
                .context(|| "cannot compress a document")?;
            Ok(Body::in_memory(bytes))
        })
    }
}

impl<W: Write> Sink for Hashing<W> {
    fn body(&mut self, body: &Arc<Body>) -> io::Result<()> {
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
    const LENGTHS: [usize; 8] = [
        0,
        1,
        700,
        100_000,
        128 << 10,
        500_000,
        512 << 10,
        (1 << 20) + 1,
    ];

    proptest! {
        #![proptest_config(xship_base::testing::seeded(24))]
        #[test]
        #[ignore = "needs xz and zstd"]
        fn the_codecs_own_tools_decode_any_mix_of_bytes_and_bodies(
            codec in prop::sample::select(&CODECS[..]),
            parts in prop::collection::vec(
                (any::<bool>(), prop::sample::select(&LENGTHS[..])),
                0..7,
            ),
        ) {
            let folder = tempfile::tempdir().unwrap();
            let store = Store::new(folder.path().try_into().unwrap()).unwrap();
            let mut packer = Packer::new(&store, codec.0.parse().unwrap()).unwrap();
            let mut expected = Vec::new();
            for (seed, (as_body, length)) in parts.into_iter().enumerate() {
                let bytes = noise(length, seed % 2);
                if as_body {
                    packer.body(&Body::in_memory(bytes.clone())).unwrap();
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
    fn archives_share_only_the_chunks_that_are_the_same() {
        let folder = tempfile::tempdir().unwrap();
        let folder: &Utf8Path = folder.path().try_into().unwrap();
        let pack = |store: &Store, first: &[u8]| {
            let mut packer = Packer::new(store, Compression::GZIP).unwrap();
            packer.body(&Body::in_memory(first)).unwrap();
            for index in 0..500 {
                write!(packer, "header {index}").unwrap();
                packer.body(&Body::in_memory(noise(5_000, index))).unwrap();
            }
            let mut bytes = Vec::new();
            packer.finish().unwrap().copy_to(&mut bytes).unwrap();
            bytes
        };
        let shared = Store::new(folder).unwrap();
        pack(&shared, b"amd64");
        let chunks = || shared.chunks.0.lock().unwrap().len();
        assert!(chunks() > 3);
        // The second has another length, which moves all that follows.
        for first in [&b"arm64"[..], b"ppc64el"] {
            let before = chunks();
            let alone = pack(&Store::new(folder).unwrap(), first);
            assert!(pack(&shared, first) == alone);
            assert_eq!(chunks(), before + 1);
        }
    }
}
