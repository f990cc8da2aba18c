//! cargo-deb's `assets`, `merge-assets` and `conf-files`.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error;

use super::lookup::source;
use crate::import::assets::{Asset, Assets, Content, Line};
use crate::import::draft::Draft;
use crate::import::note::Severity;
use crate::import::paths;
use crate::import::reader::{Data, Node, Reader, Table, Typed};
use crate::workspace::{self, outputs};

pub enum Entry {
    Auto(Typed),
    Copy {
        source: Typed,
        dest: Typed,
        mode: Option<Typed>,
        keeps_links: Option<bool>,
    },
    Link {
        dest: Typed,
        target: Typed,
    },
}

pub fn lines(reader: &Reader, table: &mut Table, key: &str) -> Option<Vec<Entry>> {
    Some(
        reader
            .list(table, key)?
            .into_iter()
            .filter_map(|node| entry(reader, node))
            .collect(),
    )
}

fn entry(reader: &Reader, node: Node) -> Option<Entry> {
    match node.data {
        Data::Text(text) if text.trim() == "$auto" => {
            Some(Entry::Auto(Typed { text, at: node.at }))
        }
        Data::List(items) if matches!(items.len(), 2 | 3) => {
            let mut words = items.into_iter().map(|item| reader.as_text(item));
            Some(Entry::Copy {
                source: words.next()??,
                dest: words.next()??,
                mode: words.next().and_then(|mode| reader.mode(mode?)),
                keeps_links: None,
            })
        }
        Data::Table(mut table) => {
            let dest = reader.required(&mut table, "dest")?;
            let entry = match table
                .place_of("source")
                .is_none()
                .then(|| reader.text(&mut table, "link_name"))
                .flatten()
            {
                Some(target) => Entry::Link { dest, target },
                None => Entry::Copy {
                    source: reader.required(&mut table, "source")?,
                    dest,
                    mode: reader
                        .text(&mut table, "mode")
                        .and_then(|mode| reader.mode(mode)),
                    keeps_links: reader.flag(&mut table, "preserve_symlinks"),
                },
            };
            // cargo-deb passes over these.
            reader.finish(table, Severity::Warning);
            Some(entry)
        }
        _ => reader.wrong(
            &node.at,
            "[source, dest, mode], { source, dest, mode }, { dest, link_name } or \"$auto\"",
        ),
    }
}

/// Appends first. Then, of the entries with one source or one destination, only the last is left.
pub fn merge(reader: &Reader, inherited: Option<Vec<Entry>>, mut table: Table) -> Vec<Entry> {
    if inherited.is_none() {
        reader.refuse(
            &table.at,
            "there are no `assets` to merge these with, so the package would lack its programs",
            "add assets = [\"$auto\"] for the default ones, or assets = [] for none",
        );
    }
    let mut all = inherited.unwrap_or_default();
    all.extend(lines(reader, &mut table, "append").unwrap_or_default());
    let by = reader.table(&mut table, "by");
    reader.finish(table, Severity::Refusal);
    let Some(mut by) = by else { return all };
    let (by_source, by_dest) = (
        lines(reader, &mut by, "src"),
        lines(reader, &mut by, "dest"),
    );
    if by_source.is_some() == by_dest.is_some() {
        reader.refuse(
            &by.at,
            "this must have either `src` or `dest`",
            "write merge-assets.by.dest = [...]",
        );
    }
    reader.finish(by, Severity::Refusal);
    let keyed_by_source = by_source.is_some();
    let mut merged: BTreeMap<Utf8PathBuf, (bool, Entry)> = BTreeMap::new();
    let inherited = all.into_iter().map(|entry| (true, entry));
    for (is_inherited, entry) in inherited.chain(
        by_source
            .or(by_dest)
            .into_iter()
            .flatten()
            .map(|entry| (false, entry)),
    ) {
        let key = match &entry {
            Entry::Auto(typed) => typed,
            Entry::Copy { source, .. } if keyed_by_source => source,
            Entry::Copy { dest, .. } | Entry::Link { dest, .. } => dest,
        }
        .clone();
        if let Some((true, Entry::Copy { source, .. })) =
            merged.insert(key.text.as_str().into(), (is_inherited, entry))
            && is_inherited
        {
            let message = format!(
                "merging drops this asset, since a later one has `{}` too",
                key.text
            );
            reader.refuse(
                &source.at,
                message,
                "give each its full path, or merge by the other key",
            );
        }
    }
    merged.into_values().map(|(_, entry)| entry).collect()
}

/// `$auto`: the crate's programs, its shared library and its README.
pub fn add_automatic(reader: &Reader, entries: &[Entry], draft: &Draft, assets: &mut Assets) {
    let Some(Entry::Auto(auto)) = entries.iter().find(|entry| matches!(entry, Entry::Auto(_)))
    else {
        return;
    };
    let (krate, build) = (reader.krate, &draft.build);
    let features: Vec<String> = build
        .features
        .iter()
        .map(|feature| feature.text.clone())
        .collect();
    for target in workspace::default_bins(krate, &features, !build.no_default_features) {
        let content = Content::Bin {
            name: auto.with(&target.name),
            krate: krate.name.to_string(),
            triple: None,
        };
        assets.push(Asset::new(
            content,
            auto.with(format!("/usr/bin/{}", target.name)),
            None,
        ));
    }
    for (name, _) in outputs::all(krate).filter(|(_, target)| target.is_cdylib()) {
        let dst = auto.with(format!("/usr/lib/{name}"));
        let content = Content::Bin {
            name: auto.with(name),
            krate: krate.name.to_string(),
            triple: None,
        };
        assets.push(Asset::new(content, dst, Some(auto.with("0644"))));
    }
    if assets.list.is_empty() {
        reader.refuse(
            &auto.at,
            format!("{} has no program to package", krate.name),
            "list its files under `assets`",
        );
    }
    if let Some(readme) = &krate.readme {
        let dst = format!(
            "/usr/share/doc/{}/{}",
            draft.name.text,
            readme.file_name().unwrap_or_default()
        );
        let content = Content::File(source(reader, &auto.with(readme.as_str())));
        assets.push(Asset::new(content, auto.with(dst), Some(auto.with("0644"))));
    }
}

pub fn add_listed(reader: &Reader, table: &mut Table, entries: &[Entry], assets: &mut Assets) {
    let keeps_all_links = reader.flag(table, "preserve-symlinks").unwrap_or(false);
    let configs = reader.texts(table, "conf-files").unwrap_or_default();
    let configs: Vec<Typed> = configs
        .iter()
        .map(|typed| typed.with(paths::destination(&typed.text, "")))
        .collect();
    let outside_etc = || {
        configs
            .iter()
            .filter(|config| !config.text.starts_with("/etc/"))
    };
    assets
        .singled_out
        .extend(outside_etc().map(|config| config.text.clone()));
    for entry in entries {
        match entry {
            Entry::Auto(_) => {}
            Entry::Copy {
                source,
                dest,
                mode,
                keeps_links,
            } => {
                let line = Line {
                    source,
                    dest,
                    base: reader.folder,
                    keeps_links: keeps_links.unwrap_or(keeps_all_links),
                };
                assets.copy(line, |content, dst| Asset::new(content, dst, mode.clone()));
            }
            Entry::Link { dest, target } => {
                let path = paths::destination(
                    &dest.text,
                    Utf8Path::new(&target.text).file_name().unwrap_or_default(),
                );
                let content = Content::Link(target.with(paths::link_target(&path, &target.text)));
                assets.push(Asset::new(content, dest.with(path), None));
            }
        }
    }
    for asset in &mut assets.list {
        if outside_etc().any(|config| config.text == asset.dst.text) {
            asset.roles.set("config", true);
        }
    }
    for config in configs.iter().filter(|it| !is_conffile(reader, assets, it)) {
        let help = match error::closest(&config.text, assets.paths()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "give the path that `assets` installs it at, or remove it here".to_owned(),
        };
        let message = format!(
            "{} is no file of the package, so it cannot be a conffile",
            config.text
        );
        reader.refuse(&config.at, message, help);
    }
}

/// Every file under /etc is one, so there a folder will do, or a file that is yet to be prepared.
fn is_conffile(reader: &Reader, assets: &Assets, config: &Typed) -> bool {
    let path = Utf8Path::new(&config.text);
    let may_come = |asset: &Asset| {
        reader.prepares
            && matches!(asset.content, Content::Glob(_))
            && path.starts_with(&asset.dst.text)
    };
    assets.has(&config.text)
        || path.starts_with("/etc")
            && (assets
                .paths()
                .any(|file| Utf8Path::new(file).starts_with(path))
                || assets.list.iter().any(may_come))
}
