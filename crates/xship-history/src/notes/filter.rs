//! Keeps the changes that touch a scope. In a shared file, only the scope's own part counts.

use std::collections::{BTreeSet, HashMap};

use camino::Utf8PathBuf;
use rayon::prelude::*;
use toml::{Table, Value};
use xship_base::error::Result;
use xship_changes::entries::Entry;
use xship_project::workspace::lock::Lock;

use super::scope::{Scope, Shared};
use crate::repo::Repo;

impl Scope {
    pub fn narrow(&self, repo: &Repo, entries: &mut Vec<Entry>) -> Result<()> {
        let git = &repo.checkout;
        let touched = repo.touched(entries.iter().map(|entry| &entry.diff).collect())?;
        let is_own = |file: &Utf8PathBuf| {
            file.ancestors().find_map(|path| self.paths.get(path)) == Some(&true)
        };
        let counts = touched.par_iter().map(|(commit, files)| {
            if files.iter().any(is_own) {
                return Ok((commit, true));
            }
            for (file, kind) in files
                .iter()
                .filter_map(|file| self.shared.get_key_value(file))
            {
                let texts = [
                    git.file_at(&format!("{commit}^"), file)?,
                    git.file_at(commit, file)?,
                ];
                if kind.differs(self, texts) {
                    return Ok((commit, true));
                }
            }
            Ok((commit, false))
        });
        let counts: HashMap<_, _> = counts.collect::<Result<_>>()?;
        entries.retain(|entry| counts.get(&entry.diff) == Some(&true));
        Ok(())
    }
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
                let lock: Lock = Lock::parse(text).ok()?;
                let outside = scope.locked_crates(&lock).into_iter().filter_map(|it| {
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
