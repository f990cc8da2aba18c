//! Whether the runs behind a manifest add up to a whole release.

use std::collections::BTreeSet;

use xship_base::error::{Error, Problems, Result};
use xship_base::stamp::Stamp;
use xship_package::model::Arch;
use xship_project::plan::{self, Request};
use xship_project::project::Project;

use super::manifest::Manifest;

/// Refuses a release that lacks one of `arches`, or of the config's if that list is empty.
pub fn complete(project: &Project, manifest: &mut Manifest, arches: &[Arch]) -> Result<()> {
    let wanted = plan::arches(project, arches)?;
    cover_idle_arches(project, manifest, &wanted);
    check(manifest, &wanted)
}

fn uncovered_arches(manifest: &Manifest, wanted: &[Arch]) -> Vec<Arch> {
    let is_uncovered = |arch: &Arch| !manifest.covers.contains_key(arch);
    wanted.iter().copied().filter(is_uncovered).collect()
}

/// Marks as covered each architecture that no package is made for, since it needs no job.
fn cover_idle_arches(project: &Project, manifest: &mut Manifest, wanted: &[Arch]) {
    let absent = uncovered_arches(manifest, wanted);
    let first = manifest.covers.values().next();
    let Some(asked) = first.filter(|_| !absent.is_empty()).cloned() else {
        return;
    };
    let request = Request {
        arches: absent.clone(),
        formats: asked.keys().copied().collect(),
        packages: asked.values().flatten().cloned().collect(),
        ..Request::default()
    };
    let mut problems = Problems::default();
    let busy = plan::make(project, Stamp::default(), &request, &mut problems).busy_arches();
    // A plan with mistakes may have left packages out.
    let idle = absent
        .into_iter()
        .filter(|arch| problems.is_empty() && !busy.contains(arch));
    manifest
        .covers
        .extend(idle.map(|arch| (arch, asked.clone())));
}

/// Every architecture must be there, and must have been asked for all that any other was.
fn check(manifest: &Manifest, wanted: &[Arch]) -> Result<()> {
    let asked = |arch: &Arch| -> BTreeSet<_> {
        let formats = manifest.covers.get(arch).into_iter().flatten();
        formats
            .flat_map(|(format, packages)| packages.iter().map(move |name| (format, name)))
            .collect()
    };
    let all: BTreeSet<_> = manifest.covers.keys().flat_map(asked).collect();
    let mut problems = Problems::default();
    for arch in uncovered_arches(manifest, wanted) {
        problems.push(
            Error::new(format!("the architecture {arch} is missing")).help(format!(
                "add the output of `release --arch {arch}`, or name the ones to expect with --arch"
            )),
        );
    }
    for arch in manifest.covers.keys() {
        if let Some((format, package)) = all.difference(&asked(arch)).next() {
            let message = format!(
                "the run for {arch} left out the {format} of {package}, which another was asked for"
            );
            problems.push(Error::new(message).help("give every job the same --format and -p"));
        }
    }
    problems.finish()
}
