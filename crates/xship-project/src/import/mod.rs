//! Turns the metadata of cargo-deb and cargo-generate-rpm into the text of `[package]` tables.
//!
//! A release reads that text, and `init` writes it, so the two cannot disagree.

mod assets;
mod deb;
mod draft;
mod note;
mod paths;
mod reader;
mod rpm;
mod sources;
pub(crate) mod targets;
mod value;

use std::collections::{BTreeMap, BTreeSet};

use cargo_metadata::Package as Crate;
use xship_base::error::{Error, Problems, Result};
use xship_package::model::PackageName;

pub use note::{Note, Severity};
pub use value::quoted;

use crate::config::{Config, Origins};
use crate::workspace::Workspace;
use draft::{Draft, Package};
use reader::{Reader, Table};
use targets::Targets;

pub struct Converted {
    pub text: String,
    pub origins: Origins,
    pub notes: Vec<Note>,
    /// The manifests that were read, from the workspace's root.
    pub manifests: Vec<String>,
}

/// Converts every crate's packaging metadata. Returns `None` if no crate has any.
pub fn convert(
    workspace: &Workspace,
    config: &Config,
    variants: &[String],
) -> Result<Option<Converted>> {
    let mut problems = Problems::default();
    let (mut packages, mut manifests, mut offered) = (Vec::new(), Vec::new(), BTreeSet::new());
    let mut targets = Targets::default();
    for krate in &workspace.crates {
        let drafts = problems
            .record(drafts(workspace, config, krate, variants, &mut offered))
            .unwrap_or_default();
        for draft in &drafts {
            targets.add(draft);
        }
        manifests.extend(
            drafts
                .first()
                .map(|draft| draft.name.at.source.name.clone()),
        );
        packages.extend(draft::packages(workspace, krate, drafts));
    }
    for variant in variants.iter().filter(|name| !offered.contains(*name)) {
        problems.push(Error::unknown("variant", variant, &offered));
    }
    let (mut out, mut notes, mut names) = (value::Writer::default(), Vec::new(), BTreeMap::new());
    for package in &mut packages {
        let name = package.name.text.parse::<PackageName>();
        let Some(name) = problems.record(name.map_err(|error| error.at(package.name.at.clone())))
        else {
            continue;
        };
        if let Some(other) = names.insert(name.clone(), package.name.at.clone()) {
            let error = Error::new(format!(
                "{} makes a package named {name} too",
                other.source.name
            ));
            problems.push(
                error
                    .at(package.name.at.clone())
                    .help("give one of them another `name`"),
            );
        }
        out.package(&name, &package.name.at, &package.comments, &package.fields);
        notes.extend(
            package
                .notes
                .drain(..)
                .map(|(format, severity, error)| Note {
                    package: name.clone(),
                    format,
                    severity,
                    error,
                }),
        );
    }
    for krate in workspace
        .programs()
        .filter(|krate| !is_shipped(krate, &packages))
    {
        let Ok(name) = krate.name.parse::<PackageName>() else {
            continue;
        };
        if let Some(at) = names.get(&name) {
            let error = Error::new(format!(
                "the crate {} makes a package named {name} too",
                krate.name
            ));
            problems.push(error.at(at.clone()).help("give one of them another `name`"));
        }
        out.text += &format!("\n# This crate has no packaging metadata.\n[package.{name}]\n");
        targets.add_plain(&krate.name);
    }
    notes.extend(targets.write(config, &mut out));
    problems.finish()?;
    if packages.is_empty() {
        return Ok(None);
    }
    Ok(Some(Converted {
        text: out.text,
        origins: out.origins,
        notes,
        manifests,
    }))
}

/// Whether a package is made from the crate, or holds one of its binaries.
fn is_shipped(krate: &Crate, packages: &[Package]) -> bool {
    packages
        .iter()
        .any(|package| package.crates.contains(krate.name.as_str()))
}

fn drafts(
    workspace: &Workspace,
    config: &Config,
    krate: &Crate,
    variants: &[String],
    offered: &mut BTreeSet<String>,
) -> Result<Vec<Draft>> {
    type Read = fn(&Reader, Table, Vec<(String, Table)>) -> Draft;
    let tools: [(&str, Read); 2] = [("deb", deb::read), ("generate-rpm", rpm::read)];
    let mut drafts = Vec::new();
    for (key, read) in tools
        .into_iter()
        .filter(|(key, _)| krate.metadata.get(key).is_some())
    {
        let reader = Reader::new(workspace, krate, !config.release.prepare.is_empty());
        let mut table = reader.metadata(key)?;
        let mut all = reader
            .table(&mut table, "variants")
            .unwrap_or_else(|| table.emptied());
        offered.extend(all.keys());
        let chosen = variants
            .iter()
            .filter_map(|name| Some((name.clone(), reader.table(&mut all, name)?)));
        let mut draft = read(&reader, table, chosen.collect());
        draft.notes = reader.into_notes();
        drafts.push(draft);
    }
    Ok(drafts)
}
