//! The kinds of artifact, and how their payloads are compressed.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use xship_base::error::{Error, Result};

use super::keyword;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Format {
    Deb,
    Rpm,
    Tar,
    /// A bare program.
    Bin,
    /// An archive of one container image for all architectures.
    Oci,
    /// A CycloneDX bill of materials.
    Sbom,
    /// A tarball of the commit, with its crates vendored.
    Src,
    /// What another job made, and `attach` added.
    File,
}

impl Format {
    const NAMES: [(&str, Self); 8] = [
        ("deb", Self::Deb),
        ("rpm", Self::Rpm),
        ("tar", Self::Tar),
        ("bin", Self::Bin),
        ("oci", Self::Oci),
        ("sbom", Self::Sbom),
        ("src", Self::Src),
        ("file", Self::File),
    ];
    pub const DEFAULT: [Self; 3] = [Self::Deb, Self::Rpm, Self::Tar];
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        keyword("format", text, &Self::NAMES)
    }
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize].0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Codec {
    Gzip,
    Xz,
    Zstd,
    None,
}

impl Codec {
    const NAMES: [(&str, Self); 4] = [
        ("gzip", Self::Gzip),
        ("xz", Self::Xz),
        ("zstd", Self::Zstd),
        ("none", Self::None),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// The levels allowed, and the default. zstd's above 19 need more memory to unpack than small
    /// machines have.
    fn levels(self) -> (RangeInclusive<u32>, u32) {
        match self {
            Self::Gzip => (1..=9, Compression::GZIP.level),
            Self::Xz => (0..=9, 6),
            Self::Zstd => (1..=19, 3),
            Self::None => (0..=0, 0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Compression {
    pub codec: Codec,
    pub level: u32,
}

impl Compression {
    /// On programs, level 6 takes about a fifth longer to save 0.7%.
    pub const GZIP: Self = Self {
        codec: Codec::Gzip,
        level: 5,
    };

    /// For the formats that are always gzip.
    pub fn or_gzip(self) -> Self {
        if self.codec == Codec::Gzip {
            self
        } else {
            Self::GZIP
        }
    }
}

impl FromStr for Compression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, level) = text
            .split_once(':')
            .map_or((text, None), |(name, level)| (name, Some(level)));
        let codec = keyword("compression", name, &Codec::NAMES)?;
        let (levels, default) = codec.levels();
        let level = level.map_or(Some(default), |level| {
            level
                .trim()
                .parse()
                .ok()
                .filter(|level| levels.contains(level))
        });
        let level = level.ok_or_else(|| {
            Error::new(format!("`{text}` has no such level")).help(format!(
                "{} takes a level from {} to {}",
                codec.name(),
                levels.start(),
                levels.end()
            ))
        })?;
        Ok(Self { codec, level })
    }
}

impl Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.codec {
            Codec::None => f.write_str("none"),
            codec => write!(f, "{}:{}", codec.name(), self.level),
        }
    }
}
