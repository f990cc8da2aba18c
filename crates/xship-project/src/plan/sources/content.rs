//! Looks inside a source file for what must not ship as it is.

use std::fs::File;
use std::io::{self, Read};

use camino::Utf8Path;
use xship_base::error::{Error, Result};
use xship_base::template;
use xship_package::sign;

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

impl Content {
    /// `signs` says whether the release has a signing key, which a secret key may be a copy of.
    pub fn read(path: &Utf8Path, size: u64, signs: bool) -> io::Result<Self> {
        let mut bytes = vec![
            0;
            if size > LARGEST_TEXT {
                16
            } else {
                size as usize
            }
        ];
        File::open(path)?.read_exact(&mut bytes)?;
        if bytes.starts_with(b"version https://git-lfs.github.com/spec/") && size < 1024 {
            return Ok(Self::LfsPointer);
        }
        if bytes.starts_with(b"\0GITCRYPT\0") {
            return Ok(Self::Encrypted);
        }
        if signs && sign::holds_secret_key(&bytes) {
            return Ok(Self::SecretKey);
        }
        if bytes.contains(&0) {
            return Ok(Self::Ordinary(Vec::new()));
        }
        let text = String::from_utf8_lossy(&bytes);
        let mut names: Vec<String> = template::names(&text).map(str::to_owned).collect();
        names.sort();
        names.dedup();
        Ok(Self::Ordinary(names))
    }

    pub fn check(&self, name: &str) -> Result<()> {
        let (what, help) = match self {
            Self::Ordinary(_) => return Ok(()),
            Self::LfsPointer => ("is a Git LFS pointer, not the file", "run `git lfs pull`"),
            Self::Encrypted => ("is still encrypted by git-crypt", "run `git-crypt unlock`"),
            Self::SecretKey => (
                "holds a secret signing key, which must not ship",
                "move it away, or drop it with `exclude`",
            ),
        };
        Err(Error::new(format!("{name} {what}")).help(help))
    }
}
