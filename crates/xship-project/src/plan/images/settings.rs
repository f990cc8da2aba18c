//! Reads an image's keys.

use std::collections::BTreeMap;

use xship_base::error::{Error, Result};
use xship_package::model::image::{self, Base, Image, LATEST, Naming};
use xship_package::model::{Arch, Format, Identity};

use super::chosen::Chosen;
use crate::config::{Scalar, Text};
use crate::plan::artifact::{Origin, PackageSpec};
use crate::plan::scope::Scope;
use crate::plan::spec::Context;
use crate::workspace::outputs::Output;

/// `first` is the package that describes the image.
pub fn read(
    context: &Context,
    chosen: &Chosen,
    id: &Identity,
    arch: Arch,
    first: &PackageSpec,
) -> Image {
    let (planner, table) = (context.planner, chosen.table);
    let siblings = siblings(context, id);
    let scope = Scope::new(planner)
        .with_target(&context.variant.targets[&arch])
        .with_package(id, &siblings);

    let words = |texts: &Vec<Text>| texts.iter().filter_map(|text| word(&scope, text)).collect();
    let entrypoint = match (&table.entrypoint, &table.cmd) {
        (None, None) => only_program(first),
        (given, _) => given.as_ref().map(words),
    };
    let base = table.base.as_ref().and_then(|text| {
        scope.parse(text, |text| match text.parse()? {
            Base::Local { path, .. }
                if !context.pending && !planner.project.root().join(&path).exists() =>
            {
                Err(Error::new(format!("there is no {path}"))
                    .help("the path starts at the workspace's root; `release.prepare` can make it"))
            }
            base => Ok(base),
        })
    });
    Image {
        packages: chosen.held[&arch].clone(),
        base: base.unwrap_or(Base::Scratch),
        entrypoint,
        cmd: table.cmd.as_ref().map(words),
        user: table
            .user
            .as_ref()
            .and_then(|Scalar(text)| scope.text(text)),
        workdir: scope.optional(&table.workdir),
        env: pairs(&scope, &table.env),
        ports: table
            .ports
            .iter()
            .filter_map(|Scalar(text)| scope.parse(text, image::port))
            .collect(),
        volumes: scope.values(&table.volumes).into_iter().collect(),
        labels: pairs(&scope, &table.labels),
    }
}

fn siblings(context: &Context, id: &Identity) -> Vec<Identity> {
    let members = context.members.iter();
    members
        .map(|member| member.identity(context.planner, Format::Oci, id.arch))
        .collect()
}

/// The names to push it under, and whether `latest` is wanted. They are the same on all
/// architectures.
pub fn naming(context: &Context, chosen: &Chosen, id: &Identity) -> (Naming, bool) {
    let siblings = siblings(context, id);
    let (table, version) = (chosen.table, &id.version.semver);
    let mut scope = Scope::new(context.planner)
        .with_variant(id.variant)
        .with("name", &id.name);
    scope.siblings = &siblings;
    for name in ["version", "full_version", "semver"] {
        scope = scope.with(name, version);
    }
    let repository = match &table.name {
        Some(text) => scope.parse(text, image::repository),
        None => scope.parse(chosen.key, |_| image::repository(id.name.as_str())),
    };
    let mut wants_latest = table.tags.is_none();
    let mut tags = Vec::new();
    for tag in table
        .tags
        .iter()
        .flatten()
        .filter_map(|text| scope.parse(text, image::tag))
    {
        if tag == LATEST {
            wants_latest = true;
        } else if !tags.contains(&tag) {
            tags.push(tag);
        }
    }
    if tags.is_empty() {
        tags.extend(scope.parse(chosen.key, |_| image::tag(&version.to_string())));
    }
    (
        Naming {
            repository: repository.unwrap_or_default(),
            tags,
            arch_tags: table.arch_tags,
        },
        wants_latest,
    )
}

fn only_program(package: &PackageSpec) -> Option<Vec<String>> {
    let mut programs = package
        .entries
        .iter()
        .filter(|entry| match entry.content() {
            Some(Origin::Built { bin, .. }) => Output::of(bin) != Output::Library,
            _ => false,
        });
    let first = programs.next()?;
    programs
        .next()
        .is_none()
        .then(|| vec![first.path.to_string()])
}

/// An argument or a value, with the spaces around it, which substitution would trim.
fn word(scope: &Scope, text: &Text) -> Option<String> {
    let start = &text[..text.len() - text.trim_start().len()];
    let end = &text.trim_start()[text.trim().len()..];
    scope.parse(text, |middle| without_nul(&format!("{start}{middle}{end}")))
}

fn without_nul(text: &str) -> Result<String> {
    if text.contains('\0') {
        return Err(Error::new("no program can be given a NUL").help("remove it"));
    }
    Ok(text.to_owned())
}

fn pairs(scope: &Scope, table: &BTreeMap<Text, Scalar>) -> BTreeMap<String, String> {
    let name = |text: &str| {
        if text.is_empty() || text.contains('=') {
            let error = Error::new(format!("`{text}` cannot be a name"));
            return Err(error.help("write it as NAME = \"value\""));
        }
        without_nul(text)
    };
    table
        .iter()
        .filter_map(|(key, Scalar(value))| scope.parse(key, name).zip(word(scope, value)))
        .collect()
}
