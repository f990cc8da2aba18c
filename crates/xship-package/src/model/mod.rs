//! The things that a release is made of. Each is valid once built, and nothing here does I/O.

mod arch;
mod credits;
mod entry;
mod format;
pub mod image;
mod lifecycle;
mod name;
mod package;
mod reference;
mod relation;
pub mod text;
mod variant;
mod version;

pub use arch::{Arch, BuildId, Glibc, Libc, Linker, PackageArch, Target};
pub use credits::spdx;
pub use entry::{Access, Entry, InstallPath, Kind, Mode, Role};
pub use format::{Codec, Compression, Format};
pub use lifecycle::{
    Hook, Interpreter, Lifecycle, Script, ScriptFlag, Slot, Unit, UnitName, Upgrade, User,
};
pub use name::{Account, PackageName};
pub use package::{Change, Identity, Meta, Scriptlet, TarNames};
pub use reference::Reference;
pub use relation::{Constraint, Op, Relation, RelationKind, Relations};
pub use variant::Variant;
pub use version::{Revision, Scanner, Version, VersionText};

/// Gives a type that displays itself the same spelling in JSON.
macro_rules! serialize_as_text {
    ($($name:ty),*) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    )*};
}

/// Reads such a type back.
macro_rules! deserialize_from_text {
    ($($name:ty),*) => {$(
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}

serialize_as_text!(
    Arch,
    BuildId,
    Compression,
    Format,
    Glibc,
    Linker,
    Mode,
    PackageArch,
    Variant
);
deserialize_from_text!(Arch, BuildId, Format, Glibc, PackageArch, Variant);

/// Finds a keyword, whatever its letter case and the spaces around it.
pub fn keyword<T: Copy>(
    what: &str,
    text: &str,
    choices: &[(&str, T)],
) -> xship_base::error::Result<T> {
    let found = choices
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
    found.map(|&(_, value)| value).ok_or_else(|| {
        xship_base::error::Error::unknown(what, text, choices.iter().map(|(name, _)| name))
    })
}
