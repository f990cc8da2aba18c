//! Lists what changed between two releases, and judges whether it breaks their users.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use xship_base::error::{Error, Result};
use xship_package::model::Format;
use xship_project::project::{Project, Session};

use crate::checking::change::{Change, EVERY_ARCH};
use crate::checking::compare::compare;
use crate::checking::package_file::{PackageFile, semver_of};
use crate::checking::release::Release;
use crate::checking::selection::Selection;
use crate::checking::survey::survey;
use crate::checking::{accept, patch};
use crate::output;

pub struct Options {
    pub old: Utf8PathBuf,
    /// The default is the output folder.
    pub new: Option<Utf8PathBuf>,
    pub selection: Selection,
}

#[derive(Serialize)]
pub struct Outcome {
    pub changes: Vec<Change>,
    /// Names the breaking changes that are not accepted.
    #[serde(skip)]
    pub refusal: Option<Error>,
}

pub fn run(session: &Session, options: Options) -> Result<Outcome> {
    let mut selection = options.selection;
    let mut project = None;
    let mut old = Release::open(&session.dir, &options.old)?;
    let new_place = match options.new {
        Some(place) => place,
        None => default_output(session, project.insert(Project::load(session)?))?,
    };
    let mut new = Release::open(&session.dir, &new_place)?;
    old.find_variants(&new);
    new.find_variants(&old);
    selection.check(&[&old.packages[..], &new.packages].concat())?;
    narrow_to_single_package(&mut old, &mut new, &mut selection);
    for release in [&mut old, &mut new] {
        release.packages.retain(|it| selection.has_file(it));
    }
    keep_comparable_formats(session, &mut project, &mut old, &mut new)?;
    if old.packages.is_empty() || new.packages.is_empty() {
        return Err(Error::new(format!(
            "{} and {new_place} have no format and architecture in common",
            options.old
        ))
        .help("a deb is compared only with a deb, an rpm with an rpm, and so on"));
    }

    let (before, after) = rayon::join(|| survey(&old.packages), || survey(&new.packages));
    let [mut before, mut after] = [before?, after?];
    for packages in [&mut before, &mut after] {
        packages.retain(|it| selection.has_arch(it.arch()));
    }
    let mut changes = compare(&before, &after);
    changes.retain(|change| selection.has_name(&change.package));
    if changes.iter().any(Change::is_refused) {
        load_if_any(session, &mut project)?;
    }
    let versions = |name: &str| {
        let has_name = after.iter().any(|it| it.name() == name);
        // Without a manifest, a removed package goes by the versions of those that remain.
        let own = after
            .iter()
            .filter(|it| it.name() == name || !has_name && new.manifest.is_none());
        let own = own.filter_map(|it| semver_of(it.format, it.version()));
        new.manifest
            .iter()
            .map(|it| it.version.clone())
            .chain(own)
            .collect()
    };
    let refusal = accept::settle(project.as_ref(), &mut changes, versions)?;
    Ok(Outcome { changes, refusal })
}

fn default_output(session: &Session, project: &Project) -> Result<Utf8PathBuf> {
    let folder = output::folder(session, project, None);
    if !folder.is_dir() {
        return Err(Error::new(format!("there is no release in {folder}"))
            .help("run `xship release` first, or name the new release after the old one"));
    }
    Ok(folder)
}

/// Two releases can be compared anywhere, so a workspace is read only when it has a say.
fn load_if_any(session: &Session, project: &mut Option<Project>) -> Result<()> {
    let has_manifest = |folder: &Utf8Path| folder.join("Cargo.toml").exists();
    if project.is_none() && (session.config.is_some() || session.dir.ancestors().any(has_manifest))
    {
        *project = Some(Project::load(session)?);
    }
    Ok(())
}

/// One file says nothing of the rest of its release, so only its like is compared with it.
fn narrow_to_single_package(old: &mut Release, new: &mut Release, selection: &mut Selection) {
    if old.is_one_file == new.is_one_file {
        return;
    }
    let (one, many) = if old.is_one_file {
        (old, new)
    } else {
        (new, old)
    };
    let one = &mut one.packages[0];
    let is_like = |it: &&PackageFile| (it.format, &it.name) == (one.format, &one.name);
    if many.packages.iter().any(|it| is_like(&it)) && selection.packages.is_empty() {
        selection.packages = vec![one.name.clone()];
    }
    many.packages.retain(|it| {
        (it.format, &it.variant) == (one.format, &one.variant)
            && (it.arch == one.arch || [&*it.arch, &one.arch].contains(&EVERY_ARCH))
    });
}

/// A repository has no tarballs, and `xship debs` makes no rpms. So a format that one side lacks
/// is a change only where that side is an output folder, and the config does not make it either.
fn keep_comparable_formats(
    session: &Session,
    project: &mut Option<Project>,
    old: &mut Release,
    new: &mut Release,
) -> Result<()> {
    let formats = |release: &Release| -> BTreeSet<Format> {
        release.packages.iter().map(|it| it.format).collect()
    };
    let (before, after) = (formats(old), formats(new));
    let mut passed_over: BTreeSet<_> = before.difference(&after).copied().collect();
    if new.manifest.is_some() && !passed_over.is_empty() {
        load_if_any(session, project)?;
        let made = project
            .as_ref()
            .and_then(patch::configured)
            .unwrap_or_default();
        passed_over.retain(|format| made.iter().any(|(own, ..)| own == format));
    }
    if old.manifest.is_none() {
        passed_over.extend(after.difference(&before));
    }
    for format in &passed_over {
        let reason = format!("the format {format}, which only one of the two has");
        session.reporter.status("Skipping", reason);
    }
    for release in [old, new] {
        release
            .packages
            .retain(|it| !passed_over.contains(&it.format));
    }
    Ok(())
}
