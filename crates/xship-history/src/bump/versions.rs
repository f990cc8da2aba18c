//! Every place in the repository's manifests that repeats the release's version.

use std::collections::{BTreeSet, HashSet};

use camino::Utf8PathBuf;
use semver::Version;
use xship_base::error::{Error, Result};
use xship_project::generate::pins;
use xship_project::plan;
use xship_project::project::Project;
use xship_project::workspace::crate_dir;

use super::relock::relock;
use super::requirements::Moved;
use super::rewrite::{get, rewrite, string};
use crate::checkout::Checkout;
use crate::transaction::Edit;

/// Changes every place that has the version `old`. Crates at other versions are left alone.
pub fn edits(
    project: &Project,
    tree: &Checkout,
    old: &Version,
    new: &Version,
) -> Result<Vec<Edit>> {
    let root = project.root();
    let apart = separately_versioned(project);
    let is_old = |text: &str| text.trim().parse().ok().as_ref() == Some(old);
    let mut moved = Vec::new();
    for krate in project
        .workspace
        .crates
        .iter()
        .filter(|krate| krate.version == *old)
    {
        rewrite(&krate.manifest_path, |manifest, _| {
            let inherits = string(manifest, &["package", "version"]).is_none();
            let stated = get(manifest, &["package", "version"]).is_some();
            if stated && (inherits || !apart.contains(krate.name.as_str())) {
                moved.push(krate);
            }
        })?;
    }
    let moved = Moved {
        folders: moved
            .iter()
            .flat_map(|it| crate_dir(it).canonicalize_utf8())
            .collect(),
        names: moved.iter().map(|krate| krate.name.to_string()).collect(),
        old,
        new,
    };
    let members = project
        .workspace
        .crates
        .iter()
        .map(|krate| crate_dir(krate).to_owned());
    let members: BTreeSet<_> = members.chain([root.to_owned()]).collect();
    // A fuzzer or an example outside the workspace may depend on its crates too.
    let others = tree.tracked_named("Cargo.toml")?.into_iter();
    let others = others.filter_map(|path| Some(tree.top.join(path).parent()?.to_owned()));
    let folders: BTreeSet<Utf8PathBuf> = others.chain(members.clone()).collect();
    let mut edits = Vec::new();
    let mut namesakes = Vec::new();
    for folder in &folders {
        let is_member = members.contains(folder);
        let moves = moved.holds(folder);
        let patched = moved.patched_for(if is_member { root } else { folder }, &tree.top);
        let edit = rewrite(&folder.join("Cargo.toml"), |manifest, replacements| {
            let own = string(manifest, &["package", "version"]).filter(|_| moves);
            let shared = string(manifest, &["workspace", "package", "version"]);
            for (node, text) in own.into_iter().chain(shared.filter(|_| is_member)) {
                if is_old(text) {
                    replacements.set(node, new);
                }
            }
            moved.update_requirements(manifest, folder, &patched, replacements);
            let name = string(manifest, &["package", "name"]).filter(|_| !moves);
            namesakes.extend(name.map(|(_, name)| (folder, name.to_owned())));
        });
        // Outside the workspace, a manifest may be a template or a test's bad input.
        edits.extend(if is_member {
            edit?
        } else {
            edit.unwrap_or_default()
        });
    }
    for folder in folders
        .iter()
        .filter(|folder| folder.join("Cargo.lock").is_file())
    {
        // Another workspace may have a crate of its own by the same name.
        let mut names = moved.names.clone();
        for (place, name) in &namesakes {
            if folder != root && place.starts_with(folder) {
                names.remove(name);
            }
        }
        let edit = relock(&folder.join("Cargo.lock"), &names, old, new);
        edits.extend(if folder == root {
            edit?
        } else {
            edit.unwrap_or_default()
        });
    }
    if project.config.release.version.is_some() {
        edits.extend(rewrite(
            &root.join(&project.config.source.name),
            |config, replacements| {
                if let Some((node, _)) = string(config, &["release", "version"]) {
                    replacements.set(node, new);
                }
            },
        )?);
    }
    add_mentions(project, old, new, &mut edits).map(|()| edits)
}

/// Adds the places that `bump.refs` names.
fn add_mentions(
    project: &Project,
    old: &Version,
    new: &Version,
    edits: &mut Vec<Edit>,
) -> Result<()> {
    let changelogs: Vec<_> = plan::changelogs(project).into_keys().collect();
    let (old, new) = (old.to_string(), new.to_string());
    for (path, text) in pins::release_mentions(project, &old, &new, &changelogs)? {
        match edits.iter().find(|edit| edit.path == path) {
            None => edits.push(Edit { path, text }),
            Some(edit) if edit.text == text => {}
            Some(_) => {
                let message =
                    format!("a ref under [bump] matches in {path}, whose version xship sets");
                return Err(Error::new(message).help("narrow the ref's `path` or `match`"));
            }
        }
    }
    Ok(())
}

/// The crates that serve only packages with a version of their own.
fn separately_versioned(project: &Project) -> HashSet<&str> {
    let crates = |own_version: bool| -> HashSet<&str> {
        let packages = project.config.package.iter();
        packages
            .filter(|(_, package)| package.version.is_some() == own_version)
            // A mistake in a package is for `release` to report.
            .flat_map(|(name, _)| plan::crates_of(project, name).unwrap_or_default())
            .map(|krate| krate.name.as_str())
            .collect()
    };
    &crates(true) - &crates(false)
}
