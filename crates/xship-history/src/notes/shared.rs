//! The files that all packages share, and the part of each that bears on some of them.

use std::collections::BTreeSet;

use camino::Utf8Path;
use toml::{Table, Value};
use xship_project::workspace::lock::Lock;

use super::scope::Scope;
use super::upgrades;

#[derive(Clone, Copy)]
pub enum Shared {
    Manifest,
    Lock,
    Config,
}

impl Shared {
    /// Whether two versions of the file differ for the packages in `scope`.
    pub fn differs(self, scope: &Scope, texts: [Option<String>; 2]) -> bool {
        let [old, new] = texts.map(|text| self.part(scope, &text.unwrap_or_default()));
        // A file that cannot be read may have changed anything.
        old.is_none() || old != new
    }

    fn part(self, scope: &Scope, text: &str) -> Option<BTreeSet<String>> {
        let select = |paths: Vec<Vec<&str>>| {
            let table = Value::Table(text.parse::<Table>().ok()?);
            let found = paths.iter().filter_map(|keys| {
                let value = keys.iter().try_fold(&table, |value, key| value.get(key))?;
                Some(format!("{keys:?} {value}"))
            });
            Some(found.collect())
        };
        match self {
            Self::Manifest => {
                let used = scope.dependency_keys.iter();
                let used = used.map(|key| vec!["workspace", "dependencies", key]);
                let inherited = ["edition", "rust-version", "license"];
                let inherited = inherited.map(|key| vec!["workspace", "package", key]);
                let builds = [vec!["profile", "release"], vec!["workspace", "resolver"]];
                select(used.chain(inherited).chain(builds).collect())
            }
            Self::Config => select(
                scope
                    .packages
                    .iter()
                    .map(|it| vec!["package", it])
                    .collect(),
            ),
            Self::Lock => {
                let lock: Lock = toml::from_str(text).ok()?;
                let outside = upgrades::reached(&lock, scope)
                    .into_iter()
                    .filter_map(|it| {
                        Some(format!(
                            "{} {} {}",
                            it.name,
                            it.version,
                            it.source.as_ref()?
                        ))
                    });
                Some(outside.collect())
            }
        }
    }
}

/// The files and folders that a package's table names, such as a unit or a tree that it ships.
pub fn named_paths<'a>(root: &Utf8Path, value: &'a Value) -> Vec<&'a str> {
    match value {
        Value::String(text) => {
            // Of a glob or a template, the folder that it starts in.
            let path = match text.split_once(['*', '?', '[', '{']) {
                Some((start, _)) => start.rsplit_once('/').map_or("", |(folder, _)| folder),
                None => text,
            };
            let path = path.trim_start_matches("./");
            let is_source = !matches!(path, "" | ".") && !path.starts_with('/');
            (is_source && root.join(path).exists())
                .then_some(path)
                .into_iter()
                .collect()
        }
        Value::Array(items) => items
            .iter()
            .flat_map(|item| named_paths(root, item))
            .collect(),
        Value::Table(table) => {
            let keys = [
                "files", "src", "services", "unit", "drop-in", "hooks", "scripts", "deb", "rpm",
            ];
            let is_hook = |key: &str| key.starts_with("pre") || key.starts_with("post");
            let values = table
                .iter()
                .filter(|(key, _)| keys.contains(&key.as_str()) || is_hook(key));
            values
                .flat_map(|(_, value)| named_paths(root, value))
                .collect()
        }
        _ => Vec::new(),
    }
}
