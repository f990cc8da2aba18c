//! What a package is called, and what it says of itself.

use semver::Version as Semver;
use serde::Serialize;

use super::{
    BuildId, Format, Interpreter, PackageArch, PackageName, Relation, Relations, ScriptFlag,
    Variant, Version,
};

#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    pub name: PackageName,
    /// The name as an rpm spells it, where that differs.
    pub spelling: Option<String>,
    pub version: Version,
    pub arch: PackageArch,
    pub variant: Variant,
    pub format: Format,
    /// A tarball's names, if they are not the usual ones.
    pub tar: Option<TarNames>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TarNames {
    /// The file's, without `.tar.gz`.
    pub stem: String,
    pub top_folder: String,
}

impl TarNames {
    pub fn both(name: String) -> Self {
        Self {
            stem: name.clone(),
            top_folder: name,
        }
    }
}

impl Identity {
    /// `None` if it is for any architecture.
    pub fn build(&self) -> Option<BuildId> {
        Some(self.variant.on(self.arch.one()?))
    }

    /// The listed name as it stands in a file's name. Forges rename a file with `+`.
    pub fn name_in_file(&self) -> String {
        self.listed_name().replace('+', "x")
    }

    /// The name that the package manager knows.
    pub fn listed_name(&self) -> &str {
        self.spelling.as_deref().unwrap_or(self.name.as_str())
    }
}

/// What a package says of itself. Only `description` and changes span lines.
#[derive(Clone, Debug, Default, Serialize)]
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
