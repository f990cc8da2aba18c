//! From the `[image.NAME]` tables and their packages' files to one spec for each image and architecture.

mod dependencies;
mod settings;

use std::cell::LazyCell;
use std::collections::btree_map::Entry as Slot;
use std::collections::{BTreeMap, BTreeSet};

use xship_base::error::{Error, Location};
use xship_package::model::image::{Image, Naming};
use xship_package::model::{
    Arch, Entry, Format, Identity, InstallPath, Kind, Lifecycle, PackageArch, PackageName,
};

use super::members::Member;
use super::scope::{Planner, Scope};
use super::spec::Context;
use super::{Origin, Request, Spec};
use crate::config::{self, Text};
use dependencies::Dependencies;

/// What a spec of the format `oci` has besides its files. All architectures share the spec's path.
#[derive(Clone)]
pub struct ImageSpec {
    pub settings: Image,
    pub naming: Naming,
    pub wants_latest: bool,
    /// Its table's heading.
    pub location: Location,
}

/// An image that this run makes.
pub struct Chosen<'a> {
    key: &'a Text,
    name: PackageName,
    table: &'a config::image::Image,
    /// The packages that the table names.
    listed: Vec<PackageName>,
    /// Those, and then what they depend on.
    held: BTreeMap<Arch, Vec<PackageName>>,
    /// All that it holds on any architecture.
    pub packages: BTreeSet<PackageName>,
}

/// The images that hold any of the `selected` packages.
pub fn choose<'a>(
    planner: &Planner<'a>,
    members: &[Member],
    selected: &BTreeSet<PackageName>,
    request: &Request,
) -> Vec<Chosen<'a>> {
    let config = &planner.project.config;
    if config.image.is_empty() && request.formats.contains(&Format::Oci) {
        let example = members
            .first()
            .map_or("NAME", |member| member.name.as_str());
        planner.error(Error::new("no image is defined").help(format!(
            "add a table [image.{example}] to {}",
            config.source.name
        )));
    }
    let scope = Scope::new(planner);
    let known = || members.iter().map(|member| &member.name);
    let find = |text: &str| {
        let name = text
            .parse()
            .ok()
            .filter(|name| known().any(|known| known == name));
        name.ok_or_else(|| Error::unknown("package", text, known().map(PackageName::as_str)))
    };
    let dependencies =
        LazyCell::new(|| Arch::ALL.map(|arch| (arch, Dependencies::read(planner, members, arch))));
    let mut chosen: Vec<Chosen> = Vec::new();
    for (key, table) in &config.image {
        let Some(name) = scope.value::<PackageName>(key) else {
            continue;
        };
        let texts = table
            .packages
            .as_deref()
            .unwrap_or(std::slice::from_ref(key));
        if texts.is_empty() {
            planner.reject(
                key,
                Error::new(format!("the image {name} holds no package"))
                    .help("name one in `packages`"),
            );
        }
        if chosen.iter().any(|other| other.name == name) {
            planner.reject(
                key,
                Error::new(format!("two images would be named {name}"))
                    .help("rename one of the tables"),
            );
            continue;
        }
        let mut listed: Vec<PackageName> = texts
            .iter()
            .filter_map(|text| scope.parse(text, find))
            .collect();
        let mut seen = BTreeSet::new();
        listed.retain(|name| seen.insert(name.clone()));
        let held: BTreeMap<_, _> = dependencies
            .iter()
            .map(|(arch, all)| (*arch, all.with_needed(&listed)))
            .collect();
        let packages: BTreeSet<_> = held.values().flatten().cloned().collect();
        if !packages.is_disjoint(selected) {
            chosen.push(Chosen {
                key,
                name,
                table,
                listed,
                held,
                packages,
            });
        }
    }
    chosen
}

/// `parts` are the packages' own specs of the format `oci`.
pub fn combine(context: &Context, parts: &[Spec]) -> Vec<Spec> {
    let mut specs = Vec::new();
    let mut names = BTreeMap::new();
    for image in context.images {
        let only: Option<Vec<Arch>> = image
            .table
            .arches
            .as_ref()
            .map(|texts| Scope::new(context.planner).values(texts));
        for &arch in context
            .settings
            .targets
            .keys()
            .filter(|arch| only.as_ref().is_none_or(|only| only.contains(arch)))
        {
            let part = |name: &PackageName| {
                parts.iter().find(|spec| {
                    spec.id.name == *name && spec.id.arch.one().is_none_or(|own| own == arch)
                })
            };
            if image.listed.is_empty() || image.listed.iter().any(|name| part(name).is_none()) {
                continue;
            }
            let held = &image.held[&arch];
            for name in held.iter().filter(|name| part(name).is_none()) {
                let error = Error::new(format!(
                    "the image {} needs the package {name}, which is not made for {arch}",
                    image.name
                ));
                let help =
                    format!("leave {arch} out of the image's `arches`, or add it to {name}'s");
                context.planner.reject(image.key, error.help(help));
            }
            let parts: Vec<_> = held.iter().filter_map(part).collect();
            let spec = image.spec(context, arch, &parts);
            let naming = spec.image.iter().map(|image| &image.naming);
            for name in
                naming.flat_map(|naming| naming.tags.iter().map(|tag| naming.name(None, tag)))
            {
                if let Some(other) = names
                    .insert(name.clone(), &image.name)
                    .filter(|other| **other != image.name)
                {
                    let error = Error::new(format!(
                        "the images {other} and {} would both be pushed as {name}",
                        image.name
                    ));
                    context.planner.reject(
                        image.key,
                        error.help("give one another `name` or other `tags`"),
                    );
                }
            }
            specs.push(spec);
        }
    }
    specs
}

impl Chosen<'_> {
    fn spec(&self, context: &Context, arch: Arch, parts: &[&Spec]) -> Spec {
        let first = parts[0];
        let id = Identity {
            name: self.name.clone(),
            arch: PackageArch::One(arch),
            ..first.id.clone()
        };
        let users = parts
            .iter()
            .flat_map(|part| part.lifecycle.users.clone())
            .collect();
        Spec {
            path: format!(
                "{}-{}.oci.tar",
                id.name.as_str().replace('+', "x"),
                id.version.in_file_name(Format::Oci)
            ),
            meta: first.meta.clone(),
            compression: first.compression,
            entries: self.entries(context.planner, parts),
            lifecycle: Lifecycle {
                users,
                ..Lifecycle::default()
            },
            control_files: BTreeMap::new(),
            auto_depends: false,
            libraries: BTreeMap::new(),
            shipped_libraries: BTreeMap::new(),
            debug_package: false,
            stands_for: None,
            source_links: Vec::new(),
            unit_commands: Vec::new(),
            image: Some(settings::read(context, self, &id, arch, first)),
            id,
        }
    }

    /// Packages may share a folder, and one that sets its permissions outranks one that only passes through.
    fn entries(&self, planner: &Planner, parts: &[&Spec]) -> Vec<Entry<Origin>> {
        let mut all: BTreeMap<&InstallPath, (&Entry<Origin>, &PackageName)> = BTreeMap::new();
        for part in parts {
            for entry in &part.entries {
                let mut slot = match all.entry(&entry.path) {
                    Slot::Vacant(slot) => {
                        slot.insert((entry, &part.id.name));
                        continue;
                    }
                    Slot::Occupied(slot) => slot,
                };
                let (earlier, owner) = *slot.get();
                match (&earlier.kind, &entry.kind) {
                    (Kind::Folder | Kind::Link(_), _) if entry.is_plain_folder() => {}
                    (_, Kind::Folder | Kind::Link(_)) if earlier.is_plain_folder() => {
                        slot.insert((entry, &part.id.name));
                    }
                    (Kind::Folder, Kind::Folder) if earlier.access == entry.access => {}
                    _ => {
                        let error = Error::new(format!(
                            "{owner} and {} both put {} in the image {}",
                            part.id.name, entry.path, self.name
                        ));
                        planner.reject(self.key, error.help("leave one out of the image, with `formats` on its entry in `files`"));
                    }
                }
            }
        }
        all.into_values().map(|(entry, _)| entry.clone()).collect()
    }
}
