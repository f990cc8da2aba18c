//! `[package.metadata.deb]`, as cargo-deb 3.8 reads it.

mod assets;
mod lookup;
mod scripts;
mod units;

use xship_base::files::{self, TEXT_LIMIT};
use xship_package::model::Format;
use xship_package::model::text::{collapse, mailbox, without_dots};

use super::assets::{Asset, Assets, Content};
use super::draft::Draft;
use super::note::Severity;
use super::reader::{Reader, Table, Typed};
use super::value::Value;
use lookup::source;

pub fn read(reader: &Reader, mut table: Table, variants: Vec<(String, Table)>) -> Draft {
    if let Some(node) = table.take("merge-assets") {
        reader.refuse(
            &node.at,
            "`merge-assets` has no effect outside a variant",
            "list these under `assets`",
        );
    }
    let mut default_name = reader.krate.name.to_ascii_lowercase().replace('_', "-");
    let mut lines = assets::lines(reader, &mut table, "assets");
    for (name, mut variant) in variants {
        default_name += &format!("-{}", name.to_ascii_lowercase().replace('_', "-"));
        lines = assets::lines(reader, &mut variant, "assets").or(lines);
        if let Some(merge) = reader.table(&mut variant, "merge-assets") {
            lines = Some(assets::merge(reader, lines, merge));
        }
        table.overlay(variant);
    }
    let name = reader.text(&mut table, "name").unwrap_or(Typed {
        text: default_name,
        at: table.at.clone(),
    });
    let mut draft = Draft::new(Format::Deb, name);
    describe(reader, &mut table, &mut draft);
    relations(reader, &mut table, &mut draft);
    build(reader, &mut table, &mut draft);

    // What cargo-deb adds by itself outranks the listed assets.
    let mut assets = Assets::new(reader, Format::Deb);
    let lines = lines.unwrap_or(vec![assets::Entry::Auto(draft.name.clone())]);
    assets::add_automatic(reader, &lines, &draft, &mut assets);
    changelog(reader, &mut table, &draft, &mut assets);
    let scripts = scripts::Scripts::read(reader, &mut table, &draft.name, &mut assets);
    assets::add_listed(reader, &mut table, &lines, &mut assets);
    license(reader, &mut table, &mut draft, &mut assets);
    draft.build.profile = draft.build.profile.or(assets.profiles.pop());
    draft.assets = assets.list;
    scripts.add(reader, &mut draft);
    reader.finish(table, Severity::Refusal);
    draft
}

fn describe(reader: &Reader, table: &mut Table, draft: &mut Draft) {
    let (krate, here) = (reader.krate, draft.name.clone());
    let mut line = |key| {
        let typed = reader.text(table, key)?;
        Some(typed.with(collapse(&typed.text))).filter(|typed| !typed.text.is_empty())
    };
    let summary = krate
        .description
        .as_deref()
        .map(collapse)
        .filter(|text| !text.is_empty());
    draft
        .shared
        .maybe("summary", summary.map(|text| here.with(text)));
    draft.shared.maybe(
        "maintainer",
        line("maintainer").map(|typed| maintainer(reader, typed)),
    );
    draft.shared.maybe(
        "homepage",
        krate
            .documentation
            .as_ref()
            .filter(|_| krate.homepage.is_none())
            .map(|url| here.with(url)),
    );
    for key in ["copyright", "section", "priority"] {
        draft.own.maybe(key, line(key));
    }
    // dpkg takes a version with no revision for one with the revision 0.
    let revision = reader.scalar(table, "revision");
    draft.own.maybe(
        "revision",
        revision.map(|typed| {
            if typed.text.is_empty() {
                typed.with("0")
            } else {
                typed
            }
        }),
    );

    let text = reader.text(table, "extended-description");
    let Some(file) = reader.text(table, "extended-description-file") else {
        return draft.shared.maybe(
            "description",
            text.map(|typed| typed.with(without_dots(&typed.text))),
        );
    };
    if let Some(text) = text {
        reader.warn(
            &text.at,
            "`extended-description-file` takes the place of this",
            "remove one of the two",
        );
    }
    // cargo-deb looks for this one file in whichever folder it runs in.
    let root = &reader.workspace.root;
    let at_root = !reader.folder.join(&file.text).exists() && root.join(&file.text).exists();
    draft.shared.set(
        "description-file",
        if at_root { file } else { source(reader, &file) },
    );
}

/// cargo-deb takes any text, where Debian wants a name and an address.
fn maintainer(reader: &Reader, typed: Typed) -> Typed {
    let bare = typed.text.replace(['<', '>'], "");
    let mended = [typed.text.clone(), format!("{bare} <{bare}>")]
        .into_iter()
        .find(|text| mailbox(text).is_ok());
    typed.with(mended.unwrap_or_else(|| {
        reader.warn(
            &typed.at,
            "the maintainer has no address, so it gets a placeholder",
            "write it as \"Name <address>\"",
        );
        format!("{bare} <nobody@unknown.invalid>")
    }))
}

fn relations(reader: &Reader, table: &mut Table, draft: &mut Draft) {
    for key in [
        "depends",
        "pre-depends",
        "recommends",
        "suggests",
        "enhances",
        "conflicts",
        "breaks",
        "replaces",
        "provides",
    ] {
        let Some(texts) = reader.texts(table, key) else {
            continue;
        };
        let words = texts.iter().flat_map(|typed| {
            let word = |word: &str| Typed {
                text: collapse(word),
                at: typed.at.narrow(word.trim()),
            };
            typed
                .text
                .split(',')
                .map(word)
                .filter(|word| !word.text.is_empty())
        });
        let (auto, named): (Vec<_>, Vec<_>) =
            words.partition(|word| key == "depends" && word.text == "$auto");
        draft.own.maybe(
            "auto-depends",
            (key == "depends" && auto.is_empty()).then_some(false),
        );
        draft.is_bound |= !named.is_empty();
        // xship's own `replaces` would add Breaks.
        draft
            .own
            .list(if key == "replaces" { "overwrites" } else { key }, named);
    }
}

fn build(reader: &Reader, table: &mut Table, draft: &mut Draft) {
    let build = &mut draft.build;
    for typed in reader.texts(table, "features").unwrap_or_default() {
        let names = typed.text.split([',', ' ']).filter(|name| !name.is_empty());
        build.features.extend(names.map(|name| typed.with(name)));
    }
    build.no_default_features = reader.flag(table, "default-features") == Some(false);
    build.profile = reader
        .text(table, "profile")
        .filter(|profile| profile.text != "release");
    let mut turned_on = |key| {
        table
            .place_of(key)
            .filter(|_| reader.flag(table, key) == Some(true))
    };
    let [package, separate, compressed] =
        ["dbgsym", "separate-debug-symbols", "compress-debug-symbols"].map(&mut turned_on);
    if let (None, Some(at)) = (&package, &separate) {
        reader.warn(
            at,
            "the debug symbols go into a -dbgsym package, and not into this one",
            "write dbgsym = true",
        );
    }
    if let Some(at) = compressed {
        reader.warn(
            &at,
            "debug symbols are compressed in the package, but not once installed",
            "remove this key",
        );
    }
    let split = package.or(separate).is_some();
    let profile = build
        .profile
        .as_ref()
        .map_or("release", |profile| &profile.text);
    build.keeps_symbols = !split && reader.workspace.keeps_debug_info(profile);
    draft.own.maybe("debug-package", split.then_some(true));
}

/// A file that only the deb has, under /usr/share/doc.
fn document(draft: &Draft, file: Typed, name: &str) -> Asset {
    let (dst, mode) = (
        file.with(format!("/usr/share/doc/{}/{name}", draft.name.text)),
        file.with("0644"),
    );
    let mut asset = Asset::new(Content::File(file), dst, Some(mode));
    asset.roles.set("formats", Value::words([Format::Deb]));
    asset
}

fn changelog(reader: &Reader, table: &mut Table, draft: &Draft, assets: &mut Assets) {
    if let Some(file) = reader.text(table, "changelog") {
        let name = if file.text.ends_with(".gz") {
            "changelog.Debian.gz"
        } else {
            "changelog.Debian"
        };
        assets.push(document(draft, source(reader, &file), name));
    }
}

fn license(reader: &Reader, table: &mut Table, draft: &mut Draft, assets: &mut Assets) {
    let words = reader.texts(table, "license-file").unwrap_or_default();
    let Some(file) = words.first().map(|typed| source(reader, typed)) else {
        return;
    };
    let skipped = words.get(1).and_then(|typed| {
        typed
            .text
            .parse::<u16>()
            .ok()
            .or_else(|| reader.wrong(&typed.at, "a number of lines"))
    });
    let skipped = skipped.filter(|&lines| lines > 0);
    let text = files::read_source(
        &reader.workspace.root,
        file.text.as_str().into(),
        TEXT_LIMIT,
    );
    let is_field = |line: &str| {
        let field = line.split_once(": ").map(|(field, _)| field);
        matches!(
            field,
            Some("Format" | "Upstream-Name" | "Source" | "Copyright" | "License")
        )
    };
    // One in Debian's own form is the whole copyright file.
    if skipped.is_none() && text.is_ok_and(|source| source.text.lines().take(10).any(is_field)) {
        let asset = document(draft, file, "copyright");
        if !assets.has(&asset.dst.text) {
            assets.push(asset);
        }
    } else {
        draft.own.set("license-file", file);
        draft.own.maybe(
            "license-skip-lines",
            skipped.map(|lines| Value::Bare(lines.to_string())),
        );
    }
}
