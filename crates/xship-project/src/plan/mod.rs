//! From config and source files to a plan. Substitution and validation end here.
//!
//! Planning runs no process and writes nothing. It carries on past a mistake, to find the next.

mod artifact;
mod binaries;
mod builds;
mod changelog;
mod contents;
mod describe;
mod documents;
mod images;
mod layout;
mod lifecycle;
mod member;
mod members;
mod own_scripts;
mod owners;
mod quoting;
mod relations;
mod renames;
mod request;
mod scope;
mod secrets;
mod services;
mod settings;
mod siblings;
mod sources;
mod spec;
mod subject;
pub mod view;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use semver::Version;
use xship_base::error::{Error, Problems, Result};
use xship_base::stamp::Stamp;
use xship_package::model::{Arch, Format, PackageArch, Target};

pub use artifact::{ArtifactSpec, ImageSpec, Origin, PackageSpec, Planned, Platform};
pub use builds::{Build, Symbols};
pub use changelog::changelogs;
pub use members::crates_of;
pub use request::Request;
pub use secrets::Secrets;

use crate::import::Severity;
use crate::project::Project;
use scope::{Planner, Scope};
use settings::{Prepare, Settings};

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
    pub artifacts: Vec<Planned>,
    /// The real paths of the sources that the commit does not hold.
    pub uncommitted: BTreeSet<Utf8PathBuf>,
    pub secrets: Secrets,
    pub warnings: Option<Error>,
}

/// The packages in each format.
pub type Asked = BTreeMap<Format, BTreeSet<String>>;

impl Plan {
    /// Each artifact, and each architecture of an image.
    pub fn parts(&self) -> impl Iterator<Item = &ArtifactSpec> {
        self.artifacts.iter().flat_map(Planned::parts)
    }

    /// The debs, rpms and tarballs.
    pub fn packages(&self) -> impl Iterator<Item = &PackageSpec> {
        self.artifacts.iter().filter_map(|artifact| match artifact {
            Planned::Package(package) => Some(&**package),
            _ => None,
        })
    }

    /// The architectures that have artifacts of their own.
    pub fn busy_arches(&self) -> BTreeSet<Arch> {
        self.parts().filter_map(|spec| spec.id.arch.one()).collect()
    }

    /// The fewest architectures whose runs make everything.
    pub fn matrix(&self) -> BTreeSet<Arch> {
        let busy = self.busy_arches();
        if busy.is_empty() {
            return self.targets.keys().copied().take(1).collect();
        }
        busy
    }
}

/// The plan can be acted on only if it added nothing to `problems`.
pub fn make(project: &Project, stamp: Stamp, request: &Request, problems: &mut Problems) -> Plan {
    let planner = Planner::for_request(project, stamp, request);
    let settings = Settings::read(&planner, request);
    let members = members::all(&planner, settings.version.as_ref());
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
        in_images: images
            .iter()
            .flat_map(|image| image.packages.clone())
            .collect(),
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
    for manager in settings
        .formats
        .iter()
        .filter_map(|format| format.manager())
    {
        own_scripts::check_folders(&planner, &members, manager);
    }
    let parts: Vec<_> = specs
        .extract_if(.., |spec| spec.id.format == Format::Oci)
        .collect();
    layout::check_file_names(&planner, &specs);
    let planned = specs.into_iter().map(|spec| match spec.id.format {
        Format::Bin => Planned::Program(spec.artifact),
        Format::Sbom => Planned::Sbom(spec.artifact),
        _ => Planned::Package(Box::new(spec)),
    });
    let images = images::combine(&context, &images, &parts).into_iter();
    let artifacts: Vec<Planned> = planned.chain(images.map(Planned::Image)).collect();
    builds::keep_needed(&mut builds, &artifacts);
    for note in &project.notes {
        if selected.contains(&note.package) && note.bears_on(&settings.formats, &request.formats) {
            match note.severity {
                Severity::Refusal => planner.error(note.error.clone()),
                Severity::Omission if artifacts.is_empty() => planner.error(note.error.clone()),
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
        artifacts,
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
