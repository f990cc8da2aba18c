//! GitHub's answers, a file each, so that an interrupted run keeps what it has fetched.

use std::fs;
use std::time::Duration;

use camino::Utf8PathBuf;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xship_base::error::{Context, Result};
use xship_base::files;

const SCHEMA: u32 = 1;

pub struct Cache {
    pub dir: Utf8PathBuf,
    /// An older answer is asked for again.
    pub lifetime: Duration,
}

#[derive(Deserialize, Serialize)]
struct Stored<T> {
    schema: u32,
    answer: T,
}

impl Cache {
    /// A file that is damaged, or from another release, is ignored.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let path = self.path(key);
        let age = fs::metadata(&path).ok()?.modified().ok()?.elapsed();
        if age.unwrap_or_default() >= self.lifetime {
            return None;
        }
        let stored: Stored<T> = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        (stored.schema == SCHEMA).then_some(stored.answer)
    }

    pub fn put(&self, key: &str, answer: &impl Serialize) -> Result<()> {
        let stored = Stored {
            schema: SCHEMA,
            answer,
        };
        let bytes = serde_json::to_vec(&stored).context(|| "cannot store GitHub's answer")?;
        files::replace(&self.path(key), &bytes)
    }

    fn path(&self, key: &str) -> Utf8PathBuf {
        self.dir.join(format!("{key}.json"))
    }
}
