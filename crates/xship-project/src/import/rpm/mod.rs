//! `[package.metadata.generate-rpm]`, as cargo-generate-rpm 0.21 reads it.

mod assets;
mod scripts;

use xship_package::model::text::collapse;
use xship_package::model::{Format, PackageName};

use super::assets::Assets;
use super::draft::Draft;
use super::note::Severity;
use super::reader::{Data, Reader, Table, Typed};

pub fn read(reader: &Reader, mut table: Table, variants: Vec<(String, Table)>) -> Draft {
    variants
        .into_iter()
        .for_each(|(_, variant)| table.overlay(variant));
    let name = reader.text(&mut table, "name");
    let name = name.unwrap_or(Typed {
        text: reader.krate.name.to_string(),
        at: table.at.clone(),
    });
    let mut draft = Draft::new(Format::Rpm, name);
    describe(reader, &mut table, &mut draft);
    relations(reader, &mut table, &mut draft);

    if table.place_of("assets").is_none() {
        reader.refuse(
            &table.at,
            "the key `assets` is missing",
            "list the package's files, as { source, dest, mode }",
        );
    }
    let entries = reader.list(&mut table, "assets").unwrap_or_default();
    let entries: Vec<Table> = entries
        .into_iter()
        .filter_map(|node| reader.as_table(node))
        .collect();
    // Paths start where the tool runs, which is the root unless they climb to the target folder.
    let climbs = |entry: &Table| match entry.clone().take("source").map(|node| node.data) {
        Some(Data::Text(path)) => path.starts_with("../") && path.contains("../target/"),
        _ => false,
    };
    let mut bases = [reader.workspace.root.as_path(), reader.folder];
    if entries.iter().any(climbs) {
        bases.reverse();
    }
    let mut assets = Assets::new(reader, Format::Rpm);
    for entry in entries {
        assets::add(reader, entry, bases, &mut assets);
    }
    draft.build.profile = assets.profiles.pop();
    draft.assets = assets.list;
    for (key, name) in scripts::KEYS {
        let script = scripts::read(reader, &mut table, key, bases);
        draft.is_bound |= script.is_some();
        draft.own.maybe(&format!("scripts.{name}"), script);
    }
    // cargo-generate-rpm passes over these.
    reader.finish(table, Severity::Warning);
    draft
}

fn describe(reader: &Reader, table: &mut Table, draft: &mut Draft) {
    let name = draft.name.clone();
    let respelled = name
        .text
        .parse::<PackageName>()
        .is_ok_and(|legal| legal.as_str() != name.text);
    draft.own.maybe("name", respelled.then(|| name.clone()));
    let mut text = |key| {
        reader
            .text(table, key)
            .filter(|typed| !typed.text.is_empty())
    };
    let description = text("description");
    let summary = text("summary").or(description.clone()).or(reader
        .krate
        .description
        .as_ref()
        .map(|text| name.with(text)));
    let summary = summary.map(|typed| typed.with(collapse(&typed.text)));
    draft
        .shared
        .maybe("summary", summary.filter(|typed| !typed.text.is_empty()));
    draft.shared.maybe("description", description);
    draft.shared.maybe("homepage", text("url"));
    draft.own.maybe("license", text("license"));
    draft.own.maybe("vendor", text("vendor"));
    draft.own.maybe(
        "version",
        text("version").map(|typed| typed.with(typed.text.replacen('~', "-", 1))),
    );
    draft.own.maybe("revision", reader.scalar(table, "release"));
    draft.own.maybe("epoch", reader.scalar(table, "epoch"));
}

fn relations(reader: &Reader, table: &mut Table, draft: &mut Draft) {
    let auto = reader.text(table, "auto-req");
    let is_off = auto
        .as_ref()
        .is_some_and(|mode| matches!(mode.text.as_str(), "no" | "disabled"));
    draft.own.maybe("auto-depends", is_off.then_some(false));
    if let Some(mode) = auto.filter(|mode| {
        !is_off
            && !matches!(
                mode.text.as_str(),
                "auto" | "yes" | "builtin" | "find-requires"
            )
    }) {
        reader.warn(
            &mode.at,
            format!("`{}` leaves automatic dependencies on", mode.text),
            "only \"no\" and \"disabled\" have a meaning here",
        );
    }
    let needs_shell = reader.flag(table, "require-sh").unwrap_or(true);
    for key in [
        "requires",
        "recommends",
        "suggests",
        "supplements",
        "enhances",
        "conflicts",
        "obsoletes",
        "provides",
    ] {
        let mut list = Vec::new();
        if let Some(mut names) = reader.table(table, key) {
            for name in names.keys() {
                list.extend(
                    reader
                        .text(&mut names, &name)
                        .into_iter()
                        .flat_map(|range| constraints(reader, &name, range)),
                );
            }
        }
        draft.is_bound |= !list.is_empty();
        list.extend((key == "requires" && needs_shell).then(|| draft.name.with("/bin/sh")));
        let key = match key {
            "requires" => "depends",
            "obsoletes" => "replaces",
            same => same,
        };
        draft.own.list(key, list);
    }
}

fn constraints(reader: &Reader, name: &str, range: Typed) -> Vec<Typed> {
    let constraint = |part: &str| match part.trim() {
        "" | "*" => Some(range.with(name)),
        part if part.starts_with(['<', '=', '>']) => Some(range.with(format!("{name} {part}"))),
        _ => reader.wrong(
            &range.at,
            "\"*\", or an operator and a version, as in \">= 1.2\"",
        ),
    };
    range.text.split(',').filter_map(constraint).collect()
}
