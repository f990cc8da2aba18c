//! Remembers what each artifact was made from, so that an unchanged one is not written again.

use std::collections::BTreeMap;
use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use xship_base::digest::{Hashing, hash_bytes};
use xship_base::error::Result;
use xship_base::files;
use xship_package::Package;
use xship_package::model::Compression;

/// A digest of each kind of input, by the words that say it has changed.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Recipe(BTreeMap<String, String>);

impl Recipe {
    /// Starts from xship itself, which a rebuild changes whatever its version says.
    pub fn new() -> Self {
        let executable = std::env::current_exe()
            .and_then(|path| path.metadata())
            .ok();
        Self::default().with(
            "xship itself",
            &executable.map(|facts| (facts.len(), facts.modified().ok())),
        )
    }

    pub fn of(package: &Package, compression: Compression) -> Self {
        let Package {
            id,
            meta,
            entries: _,
            scripts,
            control_files,
            time,
        } = package;
        Self::new()
            .with("its metadata", &(id, meta, time))
            .with("its files", &package.entries_digest())
            .with("its scripts", &(scripts, control_files))
            .with("the compression", &compression)
    }

    pub fn with(mut self, kind: &str, input: &impl Serialize) -> Self {
        let mut hashing = std::io::BufWriter::new(Hashing::new(std::io::sink()));
        serde_json::to_writer(&mut hashing, input).expect("inputs have string keys");
        let digest = hashing
            .into_inner()
            .ok()
            .and_then(|hashing| hashing.finish().ok())
            .expect("a sink does not fail")
            .0;
        self.0.insert(kind.to_owned(), digest);
        self
    }
}

/// Only ever a cache: if it is lost or cannot be read, everything is written afresh.
pub struct Recipes {
    path: Utf8PathBuf,
    /// By the artifact's path, or `path#arch` for a part of an image, with the digest that came of
    /// it.
    known: Mutex<BTreeMap<String, (Recipe, String)>>,
}

impl Recipes {
    pub fn open(scratch: &Utf8Path, out: &Utf8Path) -> Self {
        let path = scratch.join(format!(
            "recipes/{}.json",
            &hash_bytes(out.as_str().as_bytes())[..16]
        ));
        let known = std::fs::read(&path)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        Self {
            path,
            known: Mutex::new(known),
        }
    }

    /// What `find` has for the digest that this recipe gave before, or the reason to write it.
    pub fn reusable<T>(
        &self,
        key: &str,
        recipe: &Recipe,
        find: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T, String> {
        let (old, sha256) = self
            .known
            .lock()
            .unwrap()
            .get(key)
            .cloned()
            .ok_or("it is new")?;
        let kinds: std::collections::BTreeSet<&String> =
            recipe.0.keys().chain(old.0.keys()).collect();
        let changed: Vec<&str> = kinds
            .into_iter()
            .filter(|kind| recipe.0.get(*kind) != old.0.get(*kind))
            .map(String::as_str)
            .collect();
        if !changed.is_empty() {
            return Err(format!("{} changed", changed.join(" and ")));
        }
        Ok(find(&sha256).ok_or("the file is missing or was altered")?)
    }

    pub fn note(&self, key: &str, recipe: Recipe, digest: &str) {
        self.known
            .lock()
            .unwrap()
            .insert(key.to_owned(), (recipe, digest.to_owned()));
    }

    pub fn save(self, still_there: impl Fn(&str) -> bool) -> Result<()> {
        let mut known = self.known.into_inner().unwrap();
        known.retain(|key, _| still_there(key.split('#').next().unwrap_or(key)));
        files::replace(
            &self.path,
            &serde_json::to_vec(&known).expect("recipes have string keys"),
        )
    }
}
