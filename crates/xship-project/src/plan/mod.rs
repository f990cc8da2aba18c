//! From config and source files to a plan. Substitution and validation end here.
//!
//! Planning runs no process and writes nothing. It carries on past a mistake, to find the next.

mod binaries;
mod builds;
mod changelog;
mod contents;
mod describe;
mod documents;
mod images;
mod layout;
mod lifecycle;
mod members;
mod own_scripts;
mod owners;
mod quoting;
mod relations;
mod renames;
mod scope;
mod secrets;
mod services;
mod settings;
mod siblings;
mod sources;
mod spec;
pub mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::Utf8PathBuf;
use semver::Version;
use xship_base::error::{Error, Location, Problems, Result};
use xship_base::stamp::Stamp;
use xship_base::worktree::Worktree;
use xship_package::model::{
    Arch, Compression, Entry, Format, Identity, InstallPath, Kind, Lifecycle, Meta, PackageArch,
    PackageName, Relation, Target,
};

pub use builds::{Build, Symbols};
pub use changelog::changelogs;
pub use images::ImageSpec;
pub use members::crates_of;
pub use secrets::Secrets;

use crate::import::Severity;
use crate::project::Project;
use members::Member;
use scope::{Planner, Scope};
use settings::Settings;

/// What the command line asks for. An empty list leaves the choice to the config.
#[derive(Clone, Default)]
pub struct Request {
    pub arches: Vec<Arch>,
    pub formats: Vec<Format>,
    pub packages: Vec<String>,
    pub version: Option<Version>,
    /// Whether `version` is a snapshot's, which no tag has to agree with.
    pub snapshot: bool,
    pub compression: Option<Compression>,
    /// Whether `release.prepare` has run, so that a missing source is a mistake.
    pub prepared: bool,
    /// Whether every `env.*` must be set. A mere check passes over the values that use an unset one.
    pub needs_env: bool,
    /// A variable to take for unset, to see what depends on it.
    pub withheld: Option<String>,
    /// The output folder, if it is not the default. No tree or glob includes it.
    pub out: Option<Utf8PathBuf>,
    /// What git says of the files. `None` outside git.
    pub worktree: Option<Arc<Worktree>>,
}

pub struct Plan {
    pub name: String,
    pub version: Version,
    pub stamp: Stamp,
    pub prepare: Vec<Prepare>,
    /// For each architecture that was asked for.
    pub targets: BTreeMap<Arch, Target>,
    /// What was asked for, for each of them.
    pub asked: Asked,
    pub builds: Vec<Build>,
    pub specs: Vec<Spec>,
    /// The real paths of the sources that the commit does not hold.
    pub uncommitted: BTreeSet<Utf8PathBuf>,
    pub secrets: Secrets,
    pub warnings: Option<Error>,
}

/// The packages in each format.
pub type Asked = BTreeMap<Format, BTreeSet<String>>;

pub struct Prepare {
    pub argv: Vec<String>,
    pub location: Location,
}

/// One artifact, with everything settled but its binaries.
#[derive(Clone)]
pub struct Spec {
    pub id: Identity,
    /// From the output folder.
    pub path: String,
    pub meta: Meta,
    pub compression: Compression,
    /// In order of path.
    pub entries: Vec<Entry<Origin>>,
    pub lifecycle: Lifecycle,
    pub control_files: BTreeMap<&'static str, String>,
    pub auto_depends: bool,
    /// The package to depend on for a soname, where the config tells. `None` asks for nothing.
    pub libraries: BTreeMap<String, Option<Relation>>,
    /// The libraries in any package of the release, and how to depend on that package.
    pub shipped_libraries: BTreeMap<InstallPath, Relation>,
    pub debug_package: bool,
    pub image: Option<ImageSpec>,
    /// For a transitional package, the package that has taken its place.
    pub stands_for: Option<PackageName>,
    pub source_links: Vec<contents::SourceLink>,
    pub unit_commands: Vec<services::UnitCommand>,
}

/// Where a file's bytes come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Disk {
        path: Utf8PathBuf,
        inspect_elf: bool,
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
    fn text(text: String) -> Self {
        Self::Bytes(text.into_bytes().into())
    }
}

impl Plan {
    /// The architectures that have artifacts of their own.
    pub fn busy_arches(&self) -> BTreeSet<Arch> {
        self.specs
            .iter()
            .filter_map(|spec| spec.id.arch.one())
            .collect()
    }

    /// The fewest architectures whose runs make everything.
    pub fn matrix(&self) -> BTreeSet<Arch> {
        let busy = self.busy_arches();
        match busy.is_empty() {
            true => self.targets.keys().copied().take(1).collect(),
            false => busy,
        }
    }
}

impl Spec {
    /// Where the entry for a path is among the entries, or would be.
    pub fn position(&self, path: &str) -> Result<usize, usize> {
        self.entries
            .binary_search_by(|entry| entry.path.as_str().cmp(path))
    }

    /// Whether the package has the path, something inside it, or a link above it.
    fn installs(&self, path: &InstallPath) -> bool {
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

/// The plan can be acted on only if it added nothing to `problems`.
pub fn make(project: &Project, stamp: Stamp, request: &Request, problems: &mut Problems) -> Plan {
    let planner = Planner::for_request(project, stamp, request);
    let settings = Settings::read(&planner, request);
    let members = Member::all(&planner, &settings);
    let selected = members::select(&planner, &members, &request.packages);
    let version = settings.release_version(&planner, &members, request);
    let name = settings
        .name
        .clone()
        .or_else(|| Some(members.first()?.name.to_string()))
        .unwrap_or_default();
    let prepare = settings.prepare(&planner, &name, &version);
    let pending = !project.config.release.prepare.is_empty() && !request.prepared;

    let images = images::choose(&planner, &members, &selected, request);
    let names: BTreeSet<String> = selected.iter().map(ToString::to_string).collect();
    let asked = settings
        .formats
        .iter()
        .map(|&format| (format, names.clone()))
        .collect();

    let mut builds = Vec::new();
    let mut specs = Vec::new();
    let context = spec::Context {
        planner: &planner,
        settings: &settings,
        members: &members,
        selected: &selected,
        images: &images,
        pending,
    };
    for arch in settings
        .targets
        .keys()
        .copied()
        .map(PackageArch::One)
        .chain([PackageArch::All])
    {
        specs.extend(context.specs(arch, &mut builds));
    }
    siblings::check(&planner, &specs, |spec| context.makes(spec));
    specs.retain(|spec| context.makes(spec));
    for &format in settings.formats.iter().filter(|format| format.is_managed()) {
        own_scripts::check_folders(&planner, &members, format);
    }
    let parts: Vec<Spec> = specs
        .extract_if(.., |spec| spec.id.format == Format::Oci)
        .collect();
    layout::check_file_names(&planner, &specs);
    specs.extend(images::combine(&context, &parts));
    builds::keep_needed(&mut builds, &specs);
    for note in &project.notes {
        if selected.contains(&note.package) && note.bears_on(&settings.formats, &request.formats) {
            match note.severity {
                Severity::Refusal => planner.error(note.error.clone()),
                Severity::Omission if specs.is_empty() => planner.error(note.error.clone()),
                Severity::Warning | Severity::Omission => planner.warn(note.error.clone()),
            }
        }
    }

    let uncommitted = planner.sources.take_uncommitted();
    let (stamp, secrets, errors, warnings) = planner.finish();
    if let Err(error) = errors.finish() {
        problems.push(error.map_text(|text| secrets.redact(text)));
    }
    let warnings = warnings
        .finish()
        .err()
        .map(|error| error.map_text(|text| secrets.redact(text)));
    Plan {
        name,
        version,
        stamp,
        prepare,
        targets: settings.targets,
        asked,
        builds,
        specs,
        uncommitted,
        secrets,
        warnings,
    }
}

/// The architectures asked for, else the config's, without reading what only compiling needs.
pub fn arches(project: &Project, asked: &[Arch]) -> Result<Vec<Arch>> {
    let planner = Planner::new(project, Stamp::default());
    let arches = settings::arches(&Scope::new(&planner), asked);
    let (_, secrets, errors, _) = planner.finish();
    errors
        .finish()
        .map_err(|error| error.map_text(|text| secrets.redact(text)))?;
    Ok(arches)
}

/// How to compile for the architectures asked for, without planning any package.
pub fn targets(project: &Project, request: &Request) -> Result<BTreeMap<Arch, Target>> {
    let planner = Planner::new(project, Stamp::default());
    let settings = Settings::read(&planner, request);
    let (_, secrets, errors, _) = planner.finish();
    errors
        .finish()
        .map_err(|error| error.map_text(|text| secrets.redact(text)))?;
    Ok(settings.targets)
}
