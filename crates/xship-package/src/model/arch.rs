//! Architectures, under each format's name for them, and what is compiled for each.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use xship_base::error::{Error, Result};

use super::{Variant, keyword};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Arch {
    Amd64,
    Armhf,
    Arm64,
    Ppc64le,
    S390x,
    I386,
    Armv6,
    Riscv64,
}

/// All that differs between architectures. A further one is one more row.
pub struct Row {
    pub name: &'static str,
    pub gnu_target: &'static str,
    pub musl_target: &'static str,
    pub deb: &'static str,
    pub rpm: &'static str,
    /// The family in rpm's `name(x86-64)`.
    pub rpm_isa: &'static str,
    pub oci: &'static str,
    /// The prefix of Debian's cross gcc, and its folder under /usr.
    pub gnu_triple: &'static str,
    pub qemu: &'static str,
    pub elf_machine: u16,
    pub bits: u8,
    pub big_endian: bool,
    /// The oldest glibc that both Rust's std and zig support.
    pub oldest_glibc: Glibc,
}

const ROWS: [Row; 8] = [
    Row {
        name: "amd64",
        gnu_target: "x86_64-unknown-linux-gnu",
        musl_target: "x86_64-unknown-linux-musl",
        deb: "amd64",
        rpm: "x86_64",
        rpm_isa: "x86",
        oci: "linux/amd64",
        gnu_triple: "x86_64-linux-gnu",
        qemu: "x86_64",
        elf_machine: 62,
        bits: 64,
        big_endian: false,
        oldest_glibc: Glibc(2, 17, 0),
    },
    Row {
        name: "armhf",
        gnu_target: "armv7-unknown-linux-gnueabihf",
        musl_target: "armv7-unknown-linux-musleabihf",
        deb: "armhf",
        rpm: "armv7hl",
        rpm_isa: "armv7hl",
        oci: "linux/arm/v7",
        gnu_triple: "arm-linux-gnueabihf",
        qemu: "arm",
        elf_machine: 40,
        bits: 32,
        big_endian: false,
        oldest_glibc: Glibc(2, 17, 0),
    },
    Row {
        name: "arm64",
        gnu_target: "aarch64-unknown-linux-gnu",
        musl_target: "aarch64-unknown-linux-musl",
        deb: "arm64",
        rpm: "aarch64",
        rpm_isa: "aarch",
        oci: "linux/arm64",
        gnu_triple: "aarch64-linux-gnu",
        qemu: "aarch64",
        elf_machine: 183,
        bits: 64,
        big_endian: false,
        oldest_glibc: Glibc(2, 17, 0),
    },
    Row {
        name: "ppc64le",
        gnu_target: "powerpc64le-unknown-linux-gnu",
        musl_target: "powerpc64le-unknown-linux-musl",
        deb: "ppc64el",
        rpm: "ppc64le",
        rpm_isa: "ppc",
        oci: "linux/ppc64le",
        gnu_triple: "powerpc64le-linux-gnu",
        qemu: "ppc64le",
        elf_machine: 21,
        bits: 64,
        big_endian: false,
        oldest_glibc: Glibc(2, 19, 0),
    },
    Row {
        name: "s390x",
        gnu_target: "s390x-unknown-linux-gnu",
        musl_target: "s390x-unknown-linux-musl",
        deb: "s390x",
        rpm: "s390x",
        rpm_isa: "s390",
        oci: "linux/s390x",
        gnu_triple: "s390x-linux-gnu",
        qemu: "s390x",
        elf_machine: 22,
        bits: 64,
        big_endian: true,
        oldest_glibc: Glibc(2, 17, 0),
    },
    Row {
        name: "i386",
        gnu_target: "i686-unknown-linux-gnu",
        musl_target: "i686-unknown-linux-musl",
        deb: "i386",
        rpm: "i686",
        rpm_isa: "x86",
        oci: "linux/386",
        gnu_triple: "i686-linux-gnu",
        qemu: "i386",
        elf_machine: 3,
        bits: 32,
        big_endian: false,
        oldest_glibc: Glibc(2, 17, 0),
    },
    Row {
        name: "armv6",
        gnu_target: "arm-unknown-linux-gnueabihf",
        musl_target: "arm-unknown-linux-musleabihf",
        deb: "armhf",
        rpm: "armv6hl",
        rpm_isa: "armv6hl",
        oci: "linux/arm/v6",
        gnu_triple: "arm-linux-gnueabihf",
        qemu: "arm",
        elf_machine: 40,
        bits: 32,
        big_endian: false,
        oldest_glibc: Glibc(2, 17, 0),
    },
    Row {
        name: "riscv64",
        gnu_target: "riscv64gc-unknown-linux-gnu",
        musl_target: "riscv64gc-unknown-linux-musl",
        deb: "riscv64",
        rpm: "riscv64",
        rpm_isa: "riscv",
        oci: "linux/riscv64",
        gnu_triple: "riscv64-linux-gnu",
        qemu: "riscv64",
        elf_machine: 243,
        bits: 64,
        big_endian: false,
        oldest_glibc: Glibc(2, 27, 0),
    },
];

impl Arch {
    pub const ALL: [Self; 8] = [
        Self::Amd64,
        Self::Armhf,
        Self::Arm64,
        Self::Ppc64le,
        Self::S390x,
        Self::I386,
        Self::Armv6,
        Self::Riscv64,
    ];
    pub const DEFAULT: [Self; 4] = [Self::Amd64, Self::Armhf, Self::Arm64, Self::Ppc64le];

    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

impl FromStr for Arch {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spelled = |arch: &Self| {
            let row = arch.row();
            [row.name, row.gnu_target, row.deb, row.rpm, row.oci]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(text.trim()))
        };
        Self::ALL.into_iter().find(spelled).ok_or_else(|| {
            match ROWS.iter().find(|row| row.musl_target == text.trim()) {
                Some(row) => Error::new(format!("`{text}` is a Rust target, not an architecture"))
                    .help(format!(
                        "name `{0}` here, and set target = \"musl\" under [arch.{0}]",
                        row.name
                    )),
                None => Error::unknown("architecture", text, ROWS.iter().map(|row| row.name)),
            }
        })
    }
}

impl Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.row().name)
    }
}

/// What a package is for: one architecture, or any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PackageArch {
    One(Arch),
    All,
}

impl PackageArch {
    pub fn one(self) -> Option<Arch> {
        match self {
            Self::One(arch) => Some(arch),
            Self::All => None,
        }
    }

    pub fn is_64_bit(self) -> bool {
        self.one().is_some_and(|arch| arch.row().bits == 64)
    }
}

impl FromStr for PackageArch {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        keyword(
            "architecture",
            text,
            &[("all", Self::All), ("noarch", Self::All)],
        )
        .or_else(|_| text.parse().map(Self::One))
    }
}

impl Display for PackageArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.one().map_or("all", |arch| arch.row().name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Glibc(pub u16, pub u16, pub u16);

impl Glibc {
    pub const DEFAULT: Self = Self(2, 28, 0);

    /// The glibc that first had a symbol version, such as `GLIBC_2.34`.
    pub fn of_symbol_version(version: &str) -> Option<Self> {
        match version.strip_prefix("GLIBC_")? {
            "ABI_DT_RELR" => Some(Self(2, 36, 0)),
            number => number.parse().ok(),
        }
    }
}

impl FromStr for Glibc {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text
            .trim()
            .split('.')
            .map(str::parse)
            .collect::<Result<Vec<u16>, _>>()
            .as_deref()
        {
            Ok(&[2, minor]) => Ok(Self(2, minor, 0)),
            Ok(&[2, minor, patch]) => Ok(Self(2, minor, patch)),
            _ => {
                Err(Error::new(format!("`{text}` is not a glibc version"))
                    .help("write it as \"2.28\""))
            }
        }
    }
}

impl Display for Glibc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(major, minor, 0) => write!(f, "{major}.{minor}"),
            Self(major, minor, patch) => write!(f, "{major}.{minor}.{patch}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linker {
    Zig,
    System,
}

impl FromStr for Linker {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        keyword(
            "linker",
            text,
            &[("zig", Self::Zig), ("system", Self::System)],
        )
    }
}

impl Display for Linker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Zig { "zig" } else { "system" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Libc {
    /// With the oldest version to run on, if there is one.
    Glibc(Option<Glibc>),
    Musl,
}

/// A variant on one architecture, spelled `arm64-musl`, or `arm64` for the default variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BuildId {
    pub variant: Variant,
    pub arch: Arch,
}

impl FromStr for BuildId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (arch, variant) = text.split_once('-').unwrap_or((text, "default"));
        Ok(variant.parse::<Variant>()?.on(arch.parse()?))
    }
}

impl Display for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.arch, self.variant.suffix())
    }
}

impl Variant {
    pub fn on(self, arch: Arch) -> BuildId {
        BuildId {
            variant: self,
            arch,
        }
    }
}

/// How to compile one build.
#[derive(Clone, Debug)]
pub struct Target {
    pub arch: Arch,
    pub variant: Variant,
    pub triple: String,
    pub libc: Libc,
    pub linker: Linker,
    /// A rustup toolchain, in place of the workspace's.
    pub toolchain: Option<String>,
    pub env: BTreeMap<String, String>,
    /// Flags for rustc, after those of Cargo's config.
    pub rustflags: Vec<String>,
    /// The name of the `[distro]` table that its libraries come from.
    pub distro: Option<String>,
}

impl Target {
    pub fn id(&self) -> BuildId {
        self.variant.on(self.arch)
    }

    /// The table of the config that has the last word on it, for messages.
    pub fn table(&self) -> String {
        if self.variant.is_default() {
            format!("[arch.{}]", self.arch)
        } else {
            format!("[variant.{}]", self.variant)
        }
    }

    /// The distro that it is compiled against. musl cannot use a distro's libraries.
    pub fn sysroot_distro(&self) -> Option<&str> {
        self.distro.as_deref().filter(|_| self.libc != Libc::Musl)
    }

    pub fn glibc_floor(&self) -> Option<Glibc> {
        match self.libc {
            Libc::Glibc(floor) => floor,
            Libc::Musl => None,
        }
    }
}
