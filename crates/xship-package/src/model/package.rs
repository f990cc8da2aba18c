//! A package for one architecture and format, ready for a writer.

use std::collections::BTreeMap;

use semver::Version as Semver;
use serde::Serialize;

use super::{
    Entry, Format, Interpreter, PackageArch, PackageName, Relation, Relations, ScriptFlag, Slot,
    Version,
};

#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    pub name: PackageName,
    /// The name as an rpm spells it, where that differs.
    pub spelling: Option<String>,
    pub version: Version,
    pub arch: PackageArch,
    pub format: Format,
}

impl Identity {
    /// The name that the package manager knows.
    pub fn listed_name(&self) -> &str {
        self.spelling.as_deref().unwrap_or(self.name.as_str())
    }

    pub fn full_version(&self) -> String {
        self.version.full(self.format)
    }

    pub fn format_arch(&self) -> &'static str {
        self.arch.spelled(self.format)
    }

    /// The file's name without its extension, and so a tarball's top folder.
    pub fn stem(&self) -> String {
        let name = self.listed_name().replace('+', "x");
        let (version, arch) = (self.version.in_file_name(self.format), self.format_arch());
        match self.format {
            Format::Deb => format!("{name}_{version}_{arch}"),
            Format::Rpm => format!("{name}-{version}.{arch}"),
            _ => format!("{name}-{version}-linux-{arch}"),
        }
    }

    pub fn file_name(&self) -> String {
        match self.format {
            Format::Tar => format!("{}.tar.gz", self.stem()),
            format => format!("{}.{format}", self.stem()),
        }
    }

    /// The package that holds this one's debug symbols.
    pub fn for_debug(&self) -> Self {
        let suffix = if self.format == Format::Deb {
            "-dbgsym"
        } else {
            "-debuginfo"
        };
        Self {
            name: self.name.with_suffix(suffix),
            spelling: self.spelling.as_ref().map(|name| format!("{name}{suffix}")),
            ..self.clone()
        }
    }
}

/// What a package says of itself. Only `description` and changes span lines.
#[derive(Clone, Debug, Serialize)]
pub struct Meta {
    pub summary: String,
    pub description: String,
    pub maintainer: String,
    pub vendor: Option<String>,
    pub license: String,
    pub homepage: Option<String>,
    /// Debian's section, or rpm's group.
    pub section: String,
    pub priority: String,
    pub relations: Relations,
    /// Newest first, starting with this version.
    pub changes: Vec<Change>,
    /// The package that this one was split from.
    pub source: Option<PackageName>,
    /// Further fields of a deb's control file.
    pub fields: Vec<(&'static str, String)>,
}

/// One version's part of a changelog.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub version: Semver,
    /// Seconds since 1970.
    pub time: i64,
    pub notes: Vec<String>,
}

/// A script as the package manager gets it.
#[derive(Clone, Debug, Serialize)]
pub struct Scriptlet {
    pub interpreter: Interpreter,
    pub text: String,
    pub flags: Vec<ScriptFlag>,
    /// What must be installed by the time it runs.
    pub needs: Vec<Relation>,
}

/// `C` is a file's content.
pub struct Package<C> {
    pub id: Identity,
    pub meta: Meta,
    /// In order of path, with every folder that the format wants.
    pub entries: Vec<Entry<C>>,
    pub scripts: BTreeMap<Slot, Scriptlet>,
    /// A deb's triggers, templates and the like, by name.
    pub control_files: BTreeMap<&'static str, String>,
    /// The time of every file, in seconds since 1970.
    pub time: u32,
}
