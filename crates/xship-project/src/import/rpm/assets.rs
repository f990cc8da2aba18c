//! cargo-generate-rpm's `assets`.

use camino::Utf8Path;
use xship_base::glob;

use crate::import::assets::{Asset, Assets, Content, Line};
use crate::import::note::Severity;
use crate::import::paths;
use crate::import::reader::{Data, Node, Reader, Table};
use crate::import::value::Fields;

pub fn add<'a>(
    reader: &Reader<'a>,
    mut table: Table,
    bases: [&'a Utf8Path; 2],
    assets: &mut Assets,
) -> Option<()> {
    let dest = reader.required(&mut table, "dest")?;
    let is_folder = reader.flag(&mut table, "dir").unwrap_or(false);
    let mode = reader
        .text(&mut table, "mode")
        .and_then(|mode| reader.mode(mode));
    let mut access = Fields::default();
    for (key, own) in [("user", "owner"), ("group", "group"), ("caps", "caps")] {
        access.maybe(
            own,
            reader
                .text(&mut table, key)
                .filter(|typed| typed.text != "root"),
        );
    }
    if is_folder {
        let (path, mode) = (
            paths::destination(&dest.text, ""),
            mode.unwrap_or(dest.with("0775")),
        );
        assets.push(Asset {
            access,
            ..Asset::new(Content::Folder, dest.with(path), Some(mode))
        });
        reader.finish(table, Severity::Warning);
        return Some(());
    }
    let source = reader.required(&mut table, "source")?;
    let config = table.take("config").and_then(|node| config(reader, node));
    let is_document = reader.flag(&mut table, "doc").unwrap_or(false);
    reader.finish(table, Severity::Warning);
    if is_document && config.is_some() {
        reader.warn(
            &dest.at,
            "a config file is not marked as documentation too",
            "remove `doc` or `config`",
        );
    }
    let line = Line {
        source: &source,
        dest: &dest,
        base: base_of(reader, bases, &source.text),
        keeps_links: false,
    };
    assets.copy(line, |content, dst| {
        let is_program = matches!(content, Content::Bin { .. });
        if is_program && (is_document || config.is_some()) {
            reader.warn(
                &dest.at,
                "a compiled program is not marked as config or documentation",
                "remove `doc` and `config`",
            );
        }
        let is_under = |folder: &str| Utf8Path::new(&dst.text).starts_with(folder);
        let mut roles = Fields::default();
        roles.maybe(
            "config",
            Some(config.is_some()).filter(|&is_config| is_config != is_under("/etc")),
        );
        if let Some(Config {
            noreplace,
            missingok,
        }) = config
        {
            roles.maybe("noreplace", (!noreplace).then_some(false));
            roles.maybe("missingok", missingok.then_some(true));
        }
        roles.maybe(
            "doc",
            (is_document && !is_under("/usr/share/doc") && !is_under("/usr/share/man"))
                .then_some(true),
        );
        // The tool's default would leave a program that nobody can run.
        let mode = mode.clone().or((!is_program).then(|| dest.with("0664")));
        Asset {
            access: access.clone(),
            roles,
            ..Asset::new(content, dst, mode)
        }
    });
    Some(())
}

#[derive(Clone, Copy, Default)]
struct Config {
    noreplace: bool,
    missingok: bool,
}

fn config(reader: &Reader, node: Node) -> Option<Config> {
    let mut config = Config::default();
    if let Data::Flag(is_config) = node.data {
        return is_config.then_some(config);
    }
    for item in node.one_or_more() {
        match item.data {
            Data::Text(word) if word.trim() == "noreplace" => config.noreplace = true,
            Data::Text(word) if word.trim() == "missingok" => config.missingok = true,
            _ => return reader.wrong(&item.at, "true, false, \"noreplace\" or \"missingok\""),
        }
    }
    Some(config)
}

/// The first folder in which a path or a glob finds anything, else the crate's.
pub fn base_of<'a>(reader: &Reader<'a>, bases: [&'a Utf8Path; 2], path: &str) -> &'a Utf8Path {
    let finds = |base: &&Utf8Path| match glob::split(path, &paths::WILDCARDS)
        .filter(|_| path.contains('*'))
    {
        Some((folder, glob)) => paths::matches(reader.workspace, &base.join(folder), glob)
            .is_ok_and(|found| found.iter().any(|path| !path.is_dir())),
        None => base.join(path).exists(),
    };
    bases.into_iter().find(finds).unwrap_or(reader.folder)
}
