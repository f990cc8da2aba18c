//! The artifacts of a plan, with everything settled but their binaries.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use camino::Utf8Path;
use xship_base::body::Body;
use xship_base::error::{Location, Result};
use xship_package::formats::Manager;
use xship_package::model::image::{Image, Naming};
use xship_package::model::{
    Arch, Compression, Entry, Identity, InstallPath, Kind, Lifecycle, Meta, PackageName, Relation,
    UnitName, User,
};

/// One file of the output folder. A package may bring a debug package with it.
pub enum Planned {
    /// A deb, an rpm or a tarball.
    Package(Box<PackageSpec>),
    /// A bare program, which is the one entry.
    Program(ArtifactSpec),
    /// The bill of materials of the programs among the entries.
    Sbom(ArtifactSpec),
    Image(ImageSpec),
    /// The source tarball, which has no entries until it is written.
    Source(ArtifactSpec),
}

/// What every kind of artifact has.
#[derive(Clone)]
pub struct ArtifactSpec {
    pub id: Identity,
    /// From the output folder.
    pub path: String,
    pub meta: Meta,
    pub compression: Compression,
    /// In order of path. Artifacts share the entries that are the same in them.
    pub entries: Vec<Arc<Entry<Origin>>>,
}

pub struct PackageSpec {
    pub artifact: ArtifactSpec,
    pub lifecycle: Lifecycle,
    pub control_files: BTreeMap<&'static str, String>,
    pub auto_depends: bool,
    /// The package to depend on for a soname, where the config tells. `None` asks for nothing.
    pub libraries: BTreeMap<String, Option<Relation>>,
    /// The libraries in any package of the release, and how to depend on that package.
    pub shipped_libraries: BTreeMap<InstallPath, Relation>,
    pub debug_package: bool,
    /// For a transitional package, the package that has taken its place.
    pub stands_for: Option<PackageName>,
    pub(super) source_links: Vec<SourceLink>,
    pub(super) unit_commands: Vec<UnitCommand>,
}

/// One archive, with an image for each architecture.
pub struct ImageSpec {
    pub naming: Naming,
    pub wants_latest: bool,
    /// Its table's heading.
    pub location: Location,
    /// Never empty. All have the archive's path.
    pub platforms: Vec<Platform>,
}

/// An image for one architecture.
pub struct Platform {
    pub arch: Arch,
    pub artifact: ArtifactSpec,
    pub settings: Image,
    pub users: Vec<User>,
    /// The distro that it takes packages from.
    pub distro: Option<String>,
}

/// Where a file's bytes come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Disk {
        path: Arc<Utf8Path>,
        inspect_elf: bool,
        /// What a small file held when it was checked.
        body: Option<Arc<Body>>,
    },
    Bytes(Arc<[u8]>),
    /// A binary of `Plan::builds[build]`.
    Built {
        build: usize,
        bin: String,
    },
    Gzipped(Box<Origin>),
}

impl Origin {
    pub(super) fn text(text: String) -> Self {
        Self::Bytes(text.into_bytes().into())
    }
}

/// A link among the sources that leads to something else in the repository.
#[derive(Clone)]
pub struct SourceLink {
    pub path: InstallPath,
    /// What takes its place if the release does not ship what it points to.
    pub content: Result<Entry<Origin>>,
}

/// A program that a unit runs, by its absolute path.
#[derive(Clone)]
pub struct UnitCommand {
    pub unit: UnitName,
    pub key: String,
    pub program: String,
    pub location: Location,
}

impl Planned {
    /// One for each architecture of an image, and else just one.
    pub fn parts(&self) -> Vec<&ArtifactSpec> {
        match self {
            Self::Package(package) => vec![&package.artifact],
            Self::Program(artifact) | Self::Sbom(artifact) | Self::Source(artifact) => {
                vec![artifact]
            }
            Self::Image(image) => image.platforms.iter().map(|it| &it.artifact).collect(),
        }
    }

    /// The files that it becomes, from the output folder.
    pub fn paths(&self) -> Vec<String> {
        let debug = match self {
            Self::Package(package) => package.debug_id(),
            _ => None,
        };
        let own = self.parts()[0].path.clone();
        [own]
            .into_iter()
            .chain(debug.map(|id| id.file_name()))
            .collect()
    }
}

impl PackageSpec {
    /// A package with no scripts, and with no dependency that it does not state.
    pub(super) fn plain(artifact: ArtifactSpec) -> Self {
        Self {
            artifact,
            lifecycle: Lifecycle::default(),
            control_files: BTreeMap::new(),
            auto_depends: false,
            libraries: BTreeMap::new(),
            shipped_libraries: BTreeMap::new(),
            debug_package: false,
            stands_for: None,
            source_links: Vec::new(),
            unit_commands: Vec::new(),
        }
    }

    pub fn manager(&self) -> Option<Manager> {
        self.id.format.manager()
    }

    pub fn debug_id(&self) -> Option<Identity> {
        self.debug_package.then(|| self.id.for_debug())
    }
}

impl Deref for PackageSpec {
    type Target = ArtifactSpec;

    fn deref(&self) -> &ArtifactSpec {
        &self.artifact
    }
}

impl DerefMut for PackageSpec {
    fn deref_mut(&mut self) -> &mut ArtifactSpec {
        &mut self.artifact
    }
}

impl ArtifactSpec {
    /// Where the entry for a path is among the entries, or would be.
    pub fn position(&self, path: &str) -> Result<usize, usize> {
        self.entries
            .binary_search_by(|entry| entry.path.as_str().cmp(path))
    }

    /// Whether the package has the path, something inside it, or a link above it.
    pub(super) fn installs(&self, path: &InstallPath) -> bool {
        let inside = self
            .position(&format!("{path}/"))
            .unwrap_or_else(|next| next);
        let is_link = |path| {
            self.position(path)
                .is_ok_and(|index| matches!(self.entries[index].kind, Kind::Link(_)))
        };
        self.position(path.as_str()).is_ok()
            || self
                .entries
                .get(inside)
                .is_some_and(|entry| entry.path.is_under(path.as_str()))
            || path.ancestors().any(is_link)
    }

    /// The binaries that it waits for.
    pub fn binaries(&self) -> impl Iterator<Item = (usize, &str)> {
        self.entries
            .iter()
            .filter_map(|entry| match entry.content()? {
                Origin::Built { build, bin } => Some((*build, bin.as_str())),
                _ => None,
            })
    }
}
