//! Joins what the two tools say of one crate into `[package]` tables.

use std::collections::BTreeSet;

use cargo_metadata::Package as Crate;
use xship_base::error::Error;
use xship_package::model::{Format, PackageName};

use super::assets::{Asset, Content};
use super::note::Severity;
use super::reader::Typed;
use super::value::{Fields, Value, quoted};
use crate::workspace::outputs::{self, Output};
use crate::workspace::{self, Workspace};

/// One tool's package, in xship's keys.
pub struct Draft {
    pub format: Format,
    pub name: Typed,
    pub build: Build,
    /// Keys that would suit the other format too.
    pub shared: Fields,
    /// Keys for under `deb.` or `rpm.`.
    pub own: Fields,
    pub assets: Vec<Asset>,
    /// Whether it has relations or scripts, which only its own format can read.
    pub is_bound: bool,
    pub notes: Vec<(Severity, Error)>,
}

#[derive(Clone, Default)]
pub struct Build {
    pub features: Vec<Typed>,
    pub no_default_features: bool,
    pub profile: Option<Typed>,
    pub keeps_symbols: bool,
}

pub struct Package {
    pub name: Typed,
    pub comments: Vec<String>,
    pub fields: Fields,
    /// The crate that describes it, and those of its binaries.
    pub crates: BTreeSet<String>,
    pub notes: Vec<(Format, Severity, Error)>,
}

impl Draft {
    pub fn new(format: Format, name: Typed) -> Self {
        Self {
            format,
            name,
            build: Build::default(),
            shared: Fields::default(),
            own: Fields::default(),
            assets: Vec::new(),
            is_bound: false,
            notes: Vec::new(),
        }
    }

    fn legal_name(&self) -> Option<PackageName> {
        self.name.text.parse().ok()
    }

    /// The formats for what this draft has and the other has not. Tarballs and images follow the
    /// deb.
    fn formats(&self) -> &'static [Format] {
        match self.format {
            Format::Deb => &[Format::Deb, Format::Tar, Format::Oci],
            _ => &[Format::Rpm],
        }
    }
}

/// `drafts` has the deb's first.
pub fn packages(workspace: &Workspace, krate: &Crate, mut drafts: Vec<Draft>) -> Vec<Package> {
    // cargo-generate-rpm compiles nothing: it packs what was built for the deb.
    if let [deb, rpm] = &mut drafts[..] {
        let profile = deb.build.profile.clone().or(rpm.build.profile.take());
        deb.build.profile = profile;
        rpm.build = deb.build.clone();
    }
    let join = |drafts: &[Draft], formats: &[Format]| join(workspace, krate, drafts, formats);
    match &drafts[..] {
        [] => Vec::new(),
        [deb, rpm] if deb.legal_name() != rpm.legal_name() => vec![
            join(&drafts[..1], &[Format::Deb, Format::Tar]),
            join(&drafts[1..], &[Format::Rpm]),
        ],
        [only] if only.is_bound => {
            let (own, mut package) = (only.format, join(&drafts, &[only.format, Format::Tar]));
            let other = if own == Format::Deb {
                Format::Rpm
            } else {
                Format::Deb
            };
            let why = format!(
                "no {other} is made, since the relations and scripts are written for the {own}"
            );
            package.comments.push(format!("So far {why}."));
            let help = format!(
                "run `xship init`, give the package `{other}.` keys, and remove its `formats`"
            );
            let omission = Error::new(why).at(only.name.at.clone()).help(help);
            package.notes.push((other, Severity::Omission, omission));
            vec![package]
        }
        _ => vec![join(&drafts, &[])],
    }
}

fn join(workspace: &Workspace, krate: &Crate, drafts: &[Draft], formats: &[Format]) -> Package {
    let first = &drafts[0];
    let bins = || {
        drafts
            .iter()
            .flat_map(|draft| &draft.assets)
            .filter_map(|asset| match &asset.content {
                Content::Bin { name, krate, .. } => Some((name, krate)),
                _ => None,
            })
    };
    let crates: BTreeSet<String> = bins()
        .map(|(_, krate)| krate.clone())
        .chain([krate.name.to_string()])
        .collect();
    let mut fields = Fields::default();
    if crates.len() > 1 || first.legal_name() != krate.name.parse().ok() {
        fields.set("crate", first.name.with(krate.name.as_str()));
    }
    if workspace
        .version
        .as_ref()
        .is_some_and(|shared| *shared != krate.version)
    {
        fields.set("version", Value::Bare(quoted("{{ crate.version }}")));
    }
    fields.maybe(
        "formats",
        (!formats.is_empty()).then(|| Value::words(formats)),
    );

    let build = &first.build;
    let mut features = build.features.clone();
    for (name, owner) in bins() {
        let targets = workspace
            .find_crate(owner)
            .into_iter()
            .flat_map(workspace::bins);
        let defaults: Vec<_> = default_bins(workspace.find_crate(owner), &features, build);
        let wanting =
            targets.filter(|target| target.name == name.text && !defaults.contains(&target.name));
        features.extend(
            wanting
                .flat_map(|target| &target.required_features)
                .map(|feature| name.with(feature)),
        );
    }
    let defaults = default_bins(Some(krate), &features, build);
    fields.list("features", features);
    fields.maybe(
        "default-features",
        build.no_default_features.then_some(false),
    );
    fields.maybe("profile", build.profile.clone());
    fields.maybe("strip", build.keeps_symbols.then_some(false));

    let mut own = Fields::default();
    for draft in drafts {
        for field in &draft.shared.0 {
            // An rpm's packager is no key of its tool's, so the deb's maintainer serves.
            if field.0 != "maintainer" && !drafts.iter().all(|other| other.shared.0.contains(field))
            {
                own.set(&format!("{}.{}", draft.format, field.0), field.1.clone());
            } else if !fields.0.contains(field) {
                fields.0.push(field.clone());
            }
        }
        for (key, value) in &draft.own.0 {
            own.set(&format!("{}.{key}", draft.format), value.clone());
        }
    }
    let bins = entries(drafts, |asset| bin(workspace, asset));
    let plain: Vec<Value> = defaults
        .iter()
        .map(|name| first.name.with(name).into())
        .collect();
    if bins.len() != plain.len() || !plain.iter().all(|bin| bins.contains(bin)) {
        fields.set("bins", Value::List(bins));
    }
    fields.list("files", entries(drafts, file));
    fields.0.extend(own.0);
    let notes = drafts.iter().flat_map(|draft| {
        draft
            .notes
            .iter()
            .map(|(severity, error)| (draft.format, *severity, error.clone()))
    });
    let mut comments = vec![format!(
        "Converted from the metadata in {}.",
        first.name.at.source.name
    )];
    let refused = notes
        .clone()
        .filter(|(_, severity, _)| *severity == Severity::Refusal);
    for (_, _, error) in refused {
        let line = error.problems()[0]
            .location
            .as_ref()
            .map_or(0, |at| at.position().0);
        comments.push(format!("Not converted, line {line}: {error}."));
    }
    Package {
        name: first.name.clone(),
        comments,
        fields,
        crates,
        notes: notes.collect(),
    }
}

fn default_bins(krate: Option<&Crate>, features: &[Typed], build: &Build) -> Vec<String> {
    let features: Vec<String> = features
        .iter()
        .map(|feature| feature.text.clone())
        .collect();
    let targets = krate
        .into_iter()
        .flat_map(|krate| workspace::default_bins(krate, &features, !build.no_default_features));
    targets.map(|target| target.name.clone()).collect()
}

/// Each entry once, marked with its formats unless all drafts have it.
fn entries(drafts: &[Draft], convert: impl Fn(&Asset) -> Option<Fields>) -> Vec<Value> {
    let converted = |draft: &Draft| -> Vec<_> {
        let entry = |asset: &Asset| convert(asset).map(|fields| (fields, asset.dst.at.clone()));
        draft.assets.iter().filter_map(entry).collect()
    };
    let lists: Vec<_> = drafts.iter().map(converted).collect();
    let texts: Vec<BTreeSet<String>> = lists
        .iter()
        .map(|list| list.iter().map(|(fields, _)| fields.written()).collect())
        .collect();
    let mut entries = Vec::new();
    for (index, (draft, list)) in drafts.iter().zip(lists).enumerate() {
        for (mut fields, at) in list {
            let text = fields.written();
            let is_common = texts.iter().all(|others| others.contains(&text));
            if !is_common && fields.0.iter().all(|(key, _)| key != "formats") {
                fields.set("formats", Value::words(draft.formats()));
            }
            match &fields.0[..] {
                _ if is_common && index > 0 => {}
                [(key, name)] if key == "name" => entries.push(name.clone()),
                _ => entries.push(Value::Table(fields, at)),
            }
        }
    }
    entries
}

fn bin(workspace: &Workspace, asset: &Asset) -> Option<Fields> {
    let Content::Bin { name, krate, .. } = &asset.content else {
        return None;
    };
    let namesakes = workspace
        .crates
        .iter()
        .flat_map(outputs::all)
        .filter(|(other, _)| *other == name.text);
    let mut fields = Fields::default();
    fields.set("name", name.clone());
    fields.maybe("crate", (namesakes.count() > 1).then(|| name.with(krate)));
    fields.maybe(
        "dst",
        Some(asset.dst.clone()).filter(|dst| dst.text != format!("/usr/bin/{}", name.text)),
    );
    fields.maybe(
        "mode",
        asset
            .mode
            .clone()
            .filter(|mode| mode.text != "0755" || Output::of(&name.text) == Output::Library),
    );
    fields.0.extend(asset.access.0.clone());
    Some(fields)
}

fn file(asset: &Asset) -> Option<Fields> {
    let mut fields = Fields::default();
    match &asset.content {
        Content::Bin { .. } => return None,
        Content::Link(to) => {
            fields.set("link", asset.dst.clone());
            fields.set("to", to.clone());
            return Some(fields);
        }
        Content::Folder => fields.set("dir", asset.dst.clone()),
        Content::File(src) | Content::Glob(src) => {
            fields.set("src", src.clone());
            fields.set("dst", asset.dst.clone());
        }
    }
    fields.maybe("mode", asset.mode.clone());
    fields
        .0
        .extend(asset.access.0.iter().chain(&asset.roles.0).cloned());
    fields.maybe("template", asset.has_braces.then_some(false));
    Some(fields)
}
