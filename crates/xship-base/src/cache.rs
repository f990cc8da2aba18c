//! The user's cache. Several runs may use it at once, and any of them may be killed.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use etcetera::BaseStrategy;

use crate::error::{Context, Result};
use crate::files::{self, FolderLock};
use crate::report::Reporter;

pub struct Cache {
    pub root: Utf8PathBuf,
}

impl Cache {
    /// The cache is at XSHIP_CACHE_DIR if that is set, or else at `xship` in the user's cache.
    pub fn locate() -> Result<Self> {
        let root = match std::env::var_os("XSHIP_CACHE_DIR").filter(|path| !path.is_empty()) {
            Some(path) => std::path::absolute(path).context(|| "cannot resolve XSHIP_CACHE_DIR")?,
            None => {
                let base = etcetera::choose_base_strategy()
                    .context(|| "cannot find a folder for the cache");
                base.map_err(|error| error.help("set XSHIP_CACHE_DIR"))?
                    .cache_dir()
                    .join("xship")
            }
        };
        Ok(Self {
            root: root
                .try_into()
                .context(|| "the cache's path is not UTF-8")?,
        })
    }

    pub fn lock(&self, name: &str, reporter: &dyn Reporter) -> Result<FolderLock> {
        let lock = FolderLock::acquire(
            &self.root.join("locks").join(name.replace('/', "-")),
            reporter,
        );
        lock.map_err(|error| error.help("set XSHIP_CACHE_DIR to a folder that you can write"))
    }

    /// The entry `name`, made by `fill` if it is missing. It gets its name only once it is whole.
    ///
    /// `fill` gets a work folder, and returns the folder in it that is to become the entry.
    pub fn entry(
        &self,
        name: &str,
        reporter: &dyn Reporter,
        fill: impl FnOnce(&Utf8Path) -> Result<Utf8PathBuf>,
    ) -> Result<Utf8PathBuf> {
        let path = self.root.join(name);
        if path.is_dir() {
            return Ok(path);
        }
        let _lock = self.lock(name, reporter)?;
        if !path.is_dir() {
            // A dead run's children may still be writing, so its folder is cleared, never reused.
            let partial = self.root.join("partial").join(name.replace('/', "-"));
            let _ = fs::remove_dir_all(&partial);
            files::create_dir(&partial)?;
            let work =
                tempfile::tempdir_in(&partial).context(|| format!("cannot write in {partial}"))?;
            let made = fill(Utf8Path::from_path(work.path()).unwrap_or(&partial))?;
            files::create_dir(path.parent().unwrap_or(&self.root))?;
            fs::rename(made, &path).context(|| format!("cannot create {path}"))?;
        }
        Ok(path)
    }
}
