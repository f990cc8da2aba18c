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
mod locked;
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
mod source_tarball;
mod sources;
mod spec;
mod subject;
mod tarballs;
mod target;
mod tree;
mod variants;
mod version;
pub mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::Utf8Path;
use semver::Version;
use xship_base::error::{Error, Problems, Result};
use xship_base::stamp::Stamp;
use xship_package::model::{Arch, BuildId, Compression, Format, PackageArch, Target};

pub use artifact::{ArtifactSpec, ImageSpec, Origin, PackageSpec, Planned, Platform};
pub use builds::{Build, Symbols};
pub use changelog::changelogs;
pub use locked::{check_lock, every_build, images_with_installs, wanted};
pub use members::crates_of;
pub use request::Request;
pub use secrets::Secrets;
pub use spec::Asked;
pub use version::version_to_bump;

use crate::import::Severity;
use crate::locked::downloads::DownloadId;
use crate::project::Project;
use scope::{Planner, Scope};
use settings::{Prepare, Settings};

pub struct Plan {
    pub name: String,
    pub version: Version,
    /// The same, if `--version` or `--snapshot` gave it.
    pub given_version: Option<Version>,
    pub stamp: Stamp,
    pub prepare: Vec<Prepare>,
    /// For each build that was asked for.
    pub targets: BTreeMap<BuildId, Target>,
    /// What was asked for, for each of them.
    pub asked: BTreeMap<BuildId, Asked>,
    /// What `--compression` asked for.
    pub compression: Option<Compression>,
    /// The packages that have no binary, whose default build serves a variant too.
    pub shared: BTreeSet<String>,
    pub builds: Vec<Build>,
    pub artifacts: Vec<Planned>,
    /// The real paths of the sources that the commit does not hold.
    pub uncommitted: Vec<Arc<Utf8Path>>,
    /// The pinned downloads that it names.
    pub downloads: BTreeSet<DownloadId>,
    /// Whether missing sources were passed over, as `prepare` or a download may yet bring them.
    pub is_provisional: bool,
    pub secrets: Secrets,
    pub warnings: Option<Error>,
}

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

    /// The builds that have artifacts of their own.
    pub fn busy_builds(&self) -> BTreeSet<BuildId> {
        self.parts().filter_map(|spec| spec.id.build()).collect()
    }

    /// The fewest architectures whose runs make everything. Each run makes all of its variants.
    pub fn matrix(&self) -> BTreeSet<Arch> {
        let mut arches: BTreeSet<Arch> = self.busy_builds().iter().map(|id| id.arch).collect();
        // What is for any architecture comes with any run of its variant.
        for variant in self.artifacts.iter().map(|it| it.parts()[0].id.variant) {
            let mut own = self.targets.keys().filter(|id| id.variant == variant);
            if !own.clone().any(|id| arches.contains(&id.arch)) {
                arches.extend(own.next().map(|id| id.arch));
            }
        }
        arches
    }
}

/// The plan can be acted on only if it added nothing to `problems`.
pub fn make(project: &Project, stamp: Stamp, request: &Request, problems: &mut Problems) -> Plan {
    let planner = Planner::for_request(project, stamp, request);
    let settings = Settings::read(&planner, request);
    let members = members::all(&planner, settings.version.as_ref());
    let selected = members::select(&planner, &members, &request.packages);
    let version = version::of_release(&planner, settings.version.as_ref(), &members, request);
    let name = settings
        .name
        .clone()
        .or_else(|| Some(members.first()?.name.to_string()))
        .unwrap_or_default();
    let prepare = settings.prepare(&planner, &name, &version);
    let waits = !project.config.release.prepare.is_empty() || locked::names_downloads(project);
    let pending = waits && !request.prepared;

    let images = images::choose(&planner, &members, &selected, request);
    let (mut asked, mut tarball_names) = (BTreeMap::new(), tarballs::Taken::default());
    let (mut builds, mut specs, mut image_specs) = (Vec::new(), Vec::new(), Vec::new());
    let mut shared = BTreeSet::new();
    for variant in &settings.variants {
        let members = variants::members(&planner, variant.name, &members);
        let borrowed = members
            .iter()
            .filter(|it| it.share == member::Share::Borrowed);
        shared.extend(borrowed.map(|member| member.name.to_string()));
        tarball_names.add(&planner, variant, &members);
        if variant.targets.is_empty() && (variant.formats.is_empty() || !variant.name.is_default())
        {
            continue;
        }
        let images: Vec<_> = images
            .iter()
            .filter(|it| it.variant == variant.name)
            .collect();
        let context = spec::Context {
            planner: &planner,
            settings: &settings,
            variant,
            members: &members,
            selected: &selected,
            in_images: images.iter().flat_map(|it| it.packages.clone()).collect(),
            pending,
        };
        let ids = variant.targets.values().map(Target::id);
        asked.extend(ids.map(|id| (id, context.asked())));
        let arches = variant.targets.keys().copied().map(PackageArch::One);
        let mut own: Vec<_> = arches
            .chain([PackageArch::All])
            .flat_map(|arch| context.specs(arch, &mut builds))
            .collect();
        siblings::check(&planner, &own, |spec| context.makes(spec));
        own.retain(|spec| context.makes(spec));
        let is_part = |spec: &mut PackageSpec| spec.id.format == Format::Oci;
        let parts: Vec<_> = own.extract_if(.., is_part).collect();
        images::combine(&context, &images, &parts, &mut image_specs);
        specs.extend(own);
    }
    let formats = settings.variants.iter().flat_map(|it| &it.formats);
    let formats: Vec<Format> = formats
        .copied()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    for manager in formats.iter().filter_map(|format| format.manager()) {
        own_scripts::check_folders(&planner, &members, manager);
    }
    if formats.contains(&Format::Src) {
        specs.extend(source_tarball::spec(&settings, &members, &name, &version));
    }
    if !tarball_names.has_clash {
        layout::check_file_names(&planner, &specs);
    }
    let planned = specs.into_iter().map(|spec| match spec.id.format {
        Format::Bin => Planned::Program(spec.artifact),
        Format::Sbom => Planned::Sbom(spec.artifact),
        Format::Src => Planned::Source(spec.artifact),
        _ => Planned::Package(Box::new(spec)),
    });
    let images = image_specs.into_iter().map(Planned::Image);
    let artifacts: Vec<Planned> = planned.chain(images).collect();
    builds::keep_needed(&mut builds, &artifacts);
    for note in &project.notes {
        if selected.contains(&note.package) && note.bears_on(&formats, &request.formats) {
            match note.severity {
                Severity::Refusal => planner.error(note.error.clone()),
                Severity::Omission if artifacts.is_empty() => planner.error(note.error.clone()),
                Severity::Warning | Severity::Omission => planner.warn(note.error.clone()),
            }
        }
    }

    let uncommitted = planner.sources.take_uncommitted();
    let downloads = planner.downloads.take();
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
        given_version: request.version.clone(),
        stamp,
        prepare,
        targets: settings.targets(),
        asked,
        compression: request.compression,
        shared,
        builds,
        artifacts,
        uncommitted,
        downloads,
        is_provisional: pending,
        secrets,
        warnings,
    }
}

/// The builds of the architectures asked for, else of the config's, without reading what only
/// compiling needs.
pub fn build_ids(project: &Project, asked: &[Arch]) -> Result<Vec<BuildId>> {
    let planner = Planner::new(project, Stamp::default());
    let arches = variants::Arches::read(&Scope::new(&planner), &Request::default());
    let of_variant = |&variant| {
        let wanted = arches.wanted(variant, asked).into_iter();
        wanted.map(move |arch| BuildId { variant, arch })
    };
    let ids = arches.chosen.iter().flat_map(of_variant).collect();
    checked(planner).map(|()| ids)
}

/// How to compile the builds asked for, without planning any package.
pub fn targets(project: &Project, request: &Request) -> Result<BTreeMap<BuildId, Target>> {
    let planner = Planner::new(project, Stamp::default());
    let settings = Settings::read(&planner, request);
    checked(planner).map(|()| settings.targets())
}

/// The flags that give Cargo a variant's features, for those of `crates` that have them.
pub fn variant_flags(project: &Project, target: &Target, crates: &[String]) -> Result<Vec<String>> {
    let Some((_, table)) = project.config.variant_table(target.variant) else {
        return Ok(Vec::new());
    };
    let planner = Planner::new(project, Stamp::default());
    let scope = Scope::new(&planner).with_target(target);
    let mut flags = Vec::new();
    for feature in table.features.iter().filter_map(|text| scope.text(text)) {
        for krate in crates
            .iter()
            .filter_map(|it| project.workspace.find_crate(it))
        {
            flags.extend(builds::feature_of(krate, &feature).map(|own| {
                if own.contains('/') {
                    format!("--features={own}")
                } else {
                    format!("--features={}/{own}", krate.name)
                }
            }));
        }
    }
    let without_defaults = table.default_features == Some(false);
    flags.extend(without_defaults.then(|| "--no-default-features".to_owned()));
    drop(scope);
    checked(planner).map(|()| flags)
}

/// The mistakes that a planner has met.
fn checked(planner: Planner) -> Result<()> {
    let (_, secrets, errors, _) = planner.finish();
    errors
        .finish()
        .map_err(|error| error.map_text(|text| secrets.redact(text)))
}
