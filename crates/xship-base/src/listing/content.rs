//! Looks inside a source file for what must not ship as it is.

use std::fs::File;
use std::io::{self, Read};

use camino::Utf8Path;

use crate::error::{Error, Result};
use crate::template;

/// Larger files are data, and are judged by their first bytes.
const LARGEST_TEXT: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// With the names that it holds in `{{ }}`.
    Ordinary(Vec<String>),
    LfsPointer,
    Encrypted,
    SecretKey,
}

/// Tells whether a file's bytes hold a secret signing key.
pub type SecretTest = fn(&[u8]) -> bool;

/// All of a file that may be text, and the first bytes of a larger one.
pub fn read_start(path: &Utf8Path, size: u64) -> io::Result<Vec<u8>> {
    let length = if size > LARGEST_TEXT { 16 } else { size };
    let mut bytes = vec![0; length as usize];
    File::open(path)?.read_exact(&mut bytes)?;
    Ok(bytes)
}

impl Content {
    pub(super) fn of(bytes: &[u8], size: u64, is_secret: Option<SecretTest>) -> Self {
        if bytes.starts_with(b"version https://git-lfs.github.com/spec/") && size < 1024 {
            return Self::LfsPointer;
        }
        if bytes.starts_with(b"\0GITCRYPT\0") {
            return Self::Encrypted;
        }
        if is_secret.is_some_and(|test| test(bytes)) {
            return Self::SecretKey;
        }
        if !bytes.contains(&b'{') || bytes.contains(&0) {
            return Self::Ordinary(Vec::new());
        }
        let text = String::from_utf8_lossy(bytes);
        let mut names: Vec<String> = template::names(&text).map(str::to_owned).collect();
        names.sort();
        names.dedup();
        Self::Ordinary(names)
    }

    pub fn check<'a>(&self, name: impl FnOnce() -> &'a str) -> Result<()> {
        let (what, help) = match self {
            Self::Ordinary(_) => return Ok(()),
            Self::LfsPointer => ("is a Git LFS pointer, not the file", "run `git lfs pull`"),
            Self::Encrypted => ("is still encrypted by git-crypt", "run `git-crypt unlock`"),
            Self::SecretKey => (
                "holds a secret signing key, which must not ship",
                "move it away, or drop it with `exclude`",
            ),
        };
        Err(Error::new(format!("{} {what}", name())).help(help))
    }
}
