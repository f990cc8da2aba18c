//! Joins the files of an image's packages, for each architecture.

mod chosen;
mod dependencies;
mod settings;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;
use std::sync::Arc;

use xship_base::error::Error;
use xship_package::model::image::Naming;
use xship_package::model::{Arch, Entry, Identity, InstallPath, Kind, PackageArch, PackageName};

pub use chosen::{Chosen, choose};

use super::artifact::{ArtifactSpec, ImageSpec, Origin, PackageSpec, Platform};
use super::locked::image_distro;
use super::member::{Member, Share};
use super::scope::{Planner, Scope};
use super::spec::Context;

/// Adds one variant's images to `specs`. `parts` are its packages' own specs of the format `oci`.
pub fn combine(
    context: &Context,
    chosen: &[&Chosen],
    parts: &[PackageSpec],
    specs: &mut Vec<ImageSpec>,
) {
    for image in chosen {
        let is_left_out =
            |it: &&Member| it.share == Share::None && image.packages.contains(&it.name);
        if let Some(Member { name, variant, .. }) = context.members.iter().find(is_left_out) {
            let error = Error::new(format!(
                "the image {} needs the package {name}, which the variant {variant} leaves out",
                image.name
            ));
            let help = format!("add {name} to `packages` under [variant.{variant}]");
            context.planner.reject(image.key, error.help(help));
            continue;
        }
        let mut platforms = Vec::new();
        let only: Option<Vec<Arch>> = image
            .table
            .arches
            .as_ref()
            .map(|texts| Scope::new(context.planner).values(texts));
        for &arch in context
            .variant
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
            platforms.push(image.platform(context, arch, &parts));
        }
        let Some(first) = platforms.first() else {
            continue;
        };
        let (naming, wants_latest) = settings::naming(context, image, &first.artifact.id);
        let names = |naming: &Naming| -> Vec<_> {
            naming
                .tags
                .iter()
                .map(|tag| naming.name(None, tag))
                .collect()
        };
        for name in names(&naming) {
            if let Some(other) = specs.iter().find(|it| names(&it.naming).contains(&name)) {
                let other = &other.platforms[0].artifact.id.name;
                let both = format!("the images {other} and {}", image.name);
                let error = Error::new(format!("{both} would both be pushed as {name}"));
                context.planner.reject(
                    image.key,
                    error.help("give one another `name` or other `tags`"),
                );
            }
        }
        let location = context.planner.project.config.at(image.key);
        specs.push(ImageSpec {
            naming,
            wants_latest,
            location,
            platforms,
        });
    }
}

impl Chosen<'_> {
    fn platform(&self, context: &Context, arch: Arch, parts: &[&PackageSpec]) -> Platform {
        let first = parts[0];
        let id = Identity {
            name: self.name.clone(),
            arch: PackageArch::One(arch),
            ..first.id.clone()
        };
        let target = &context.variant.targets[&arch];
        let scope = Scope::new(context.planner).with_target(target);
        Platform {
            arch,
            distro: image_distro(&scope, self.table, target),
            settings: settings::read(context, self, &id, arch, first),
            users: parts
                .iter()
                .flat_map(|part| part.lifecycle.users.clone())
                .collect(),
            artifact: ArtifactSpec {
                path: format!(
                    "{}-{}.oci.tar",
                    id.name_in_file(),
                    id.version_text().in_file_name
                ),
                meta: first.meta.clone(),
                compression: first.compression,
                entries: self.entries(context.planner, parts),
                id,
            },
        }
    }

    /// Packages may share a folder, and one that sets its permissions outranks one that only passes
    /// through.
    fn entries(&self, planner: &Planner, parts: &[&PackageSpec]) -> Vec<Arc<Entry<Origin>>> {
        let mut all: BTreeMap<&InstallPath, (&Arc<Entry<Origin>>, &PackageName)> = BTreeMap::new();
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
                        let help =
                            "leave one out of the image, with `formats` on its entry in `files`";
                        planner.reject(self.key, error.help(help));
                    }
                }
            }
        }
        all.into_values().map(|(entry, _)| entry.clone()).collect()
    }
}
