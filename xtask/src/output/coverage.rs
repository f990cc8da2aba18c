//! Whether the runs behind a manifest add up to a whole release.

use std::collections::BTreeSet;

use xship_base::error::{Error, Problems, Result};
use xship_base::stamp::Stamp;
use xship_package::model::{Arch, BuildId, Format, Variant};
use xship_project::plan::{self, Asked, Request};
use xship_project::project::Project;

use super::manifest::Manifest;

/// Refuses a release that lacks a build of one of `arches`, or of the config's if that list is
/// empty.
pub fn complete(project: &Project, manifest: &mut Manifest, arches: &[Arch]) -> Result<()> {
    complete_in(project, manifest, arches, |_| true)
}

/// The same, but a variant that has none of the formats which `matter` may be absent.
pub fn complete_in(
    project: &Project,
    manifest: &mut Manifest,
    arches: &[Arch],
    matter: fn(Format) -> bool,
) -> Result<()> {
    let wanted = plan::build_ids(project, arches)?;
    let variants: BTreeSet<Variant> = wanted.iter().map(|id| id.variant).collect();
    for variant in variants {
        let absent = uncovered(manifest, &wanted).filter(|id| id.variant == variant);
        let absent: Vec<Arch> = absent.map(|id| id.arch).collect();
        if !absent.is_empty() {
            cover_idle(project, manifest, variant, absent, matter);
        }
    }
    check(manifest, &wanted)
}

fn uncovered<'a>(manifest: &'a Manifest, wanted: &'a [BuildId]) -> impl Iterator<Item = BuildId> {
    let ids = wanted.iter().copied();
    ids.filter(|id| !manifest.covers.contains_key(id))
}

/// Marks as covered each of a variant's builds that no package is made for, since it needs no job.
fn cover_idle(
    project: &Project,
    manifest: &mut Manifest,
    variant: Variant,
    absent: Vec<Arch>,
    matter: fn(Format) -> bool,
) {
    // If no run was for the variant, it is held to what the config says.
    let present = manifest.covers.iter().find(|(id, _)| id.variant == variant);
    let asked: Option<Asked> = present.map(|(_, asked)| asked.clone());
    let request = Request {
        arches: absent.clone(),
        variants: vec![variant],
        formats: asked.iter().flat_map(Asked::keys).copied().collect(),
        packages: asked
            .iter()
            .flat_map(Asked::values)
            .flatten()
            .cloned()
            .collect(),
        ..Request::default()
    };
    let wants_nothing = asked.is_some() && request.packages.is_empty();
    let mut problems = Problems::default();
    let plan = plan::make(project, Stamp::default(), &request, &mut problems);
    let is_busy = |id: &BuildId| {
        let mut made = plan.parts().map(|spec| &spec.id);
        made.any(|it| matter(it.format) && it.build().map_or(asked.is_none(), |own| own == *id))
    };
    for id in absent.into_iter().map(|arch| variant.on(arch)) {
        // A plan with mistakes may have left packages out.
        if wants_nothing || problems.is_empty() && !is_busy(&id) {
            let planned = plan.asked.get(&id).cloned().unwrap_or_default();
            manifest.covers.insert(id, asked.clone().unwrap_or(planned));
        }
    }
}

/// Every build must be there, and must have been asked for all that any other of its variant was.
fn check(manifest: &Manifest, wanted: &[BuildId]) -> Result<()> {
    let asked = |id: &BuildId| -> BTreeSet<_> {
        let formats = manifest.covers.get(id).into_iter().flatten();
        formats
            .flat_map(|(format, packages)| packages.iter().map(move |name| (format, name)))
            .collect()
    };
    let mut problems = Problems::default();
    for BuildId { arch, variant } in uncovered(manifest, wanted) {
        let is_partly_there = manifest.covers.keys().any(|id| id.arch == arch);
        problems.push(if variant.is_default() && !is_partly_there {
            Error::new(format!("the architecture {arch} is missing")).help(format!(
                "add the output of `release --arch {arch}`, or name the ones to expect with --arch"
            ))
        } else {
            Error::new(format!("the variant {variant} is missing for {arch}")).help(format!(
                "add the output of `release --arch {arch} --variant {variant}`, or name the ones \
                 to expect with --arch and --variant"
            ))
        });
    }
    for id in manifest.covers.keys() {
        let peers = manifest.covers.keys().filter(|it| it.variant == id.variant);
        let all: BTreeSet<_> = peers.flat_map(asked).collect();
        if let Some((format, package)) = all.difference(&asked(id)).next() {
            let message = format!(
                "the run for {id} left out the {format} of {package}, which another was asked for"
            );
            problems.push(Error::new(message).help("give every job the same --format and -p"));
        }
    }
    problems.finish()
}
