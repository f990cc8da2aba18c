//! Fetches downloads to learn their checksums, and writes those into the text of build/pins.toml.

use std::collections::{BTreeMap, BTreeSet};

use toml_edit::{DocumentMut, InlineTable, Item, Value};
use xship_base::download::Downloader;
use xship_base::error::{Context, Problems, Result};
use xship_package::model::Arch;

use super::{Download, DownloadId};
use crate::config::pins::Pins;
use crate::project::Project;

pub struct Recording<'a> {
    pub project: &'a Project,
    pub downloader: &'a Downloader<'a>,
    pub ids: &'a BTreeSet<DownloadId>,
    /// The pins whose checksums are recorded afresh.
    pub renewed: BTreeSet<&'a str>,
    /// A pin that has another version in the text than in the project, with that version.
    pub moved: Option<(&'a str, &'a str)>,
}

impl Recording<'_> {
    /// Checks every download, and returns `text` with the checksums that it lacked.
    pub fn apply(&self, text: String) -> Result<String> {
        let ids: Vec<_> = self.ids.iter().collect();
        let results = self.downloader.each(&ids, |(name, arch)| {
            let mut download = Download::find(self.project, name, *arch)?;
            download.moved = self.moved;
            let is_renewed = self.renewed.contains(name.as_str());
            let expected = if is_renewed { None } else { download.sha256()? };
            let is_new = expected.is_none();
            let sha256 = download.provide(expected, self.downloader)?;
            Ok(is_new.then_some(sha256))
        });
        let mut problems = Problems::default();
        let mut new: BTreeMap<&str, BTreeMap<Option<Arch>, String>> = BTreeMap::new();
        for ((name, arch), result) in ids.into_iter().zip(results) {
            if let Some(Some(sha256)) = problems.record(result) {
                new.entry(name).or_default().insert(*arch, sha256);
            }
        }
        problems.finish()?;
        if new.is_empty() {
            return Ok(text);
        }
        let body = text.trim_start_matches('\u{feff}');
        let plain = xship_base::files::mend_cr_line_ends(body.replace("\r\n", "\n"));
        let mut document: DocumentMut = plain.parse().context(|| Pins::PATH)?;
        for (name, checksums) in new {
            let is_renewed = self.renewed.contains(name);
            set(&mut document[name]["sha256"], checksums, is_renewed);
        }
        let line_end = if body.contains("\r\n") { "\r\n" } else { "\n" };
        let mark = &text[..text.len() - body.len()];
        Ok(format!(
            "{mark}{}",
            document.to_string().replace('\n', line_end)
        ))
    }
}

fn set(item: &mut Item, checksums: BTreeMap<Option<Arch>, String>, is_renewed: bool) {
    let replace = |item: &mut Item, mut value: Value| {
        if let Some(old) = item.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *item = Item::Value(value);
    };
    if let Some(only) = checksums.get(&None) {
        return replace(item, only.into());
    }
    if !item.is_table_like() {
        replace(item, InlineTable::new().into());
    }
    let table = item.as_table_like_mut().expect("it was just made a table");
    // After a renewal, another architecture's checksum would be of the old version.
    let is_outdated = |key: &str| is_renewed || checksums.contains_key(&key.parse().ok());
    let keys = table.iter().map(|(key, _)| key.to_owned());
    for key in keys.filter(|key| is_outdated(key)).collect::<Vec<_>>() {
        table.remove(&key);
    }
    for (arch, sha256) in checksums {
        table.insert(
            arch.map_or("", |it| it.row().name),
            toml_edit::value(sha256),
        );
    }
    table.sort_values();
    if let Some(table) = item.as_inline_table_mut() {
        table.fmt();
    }
}
