//! A temporary folder with a UTF-8 path, which is removed when it is dropped.

use camino::Utf8PathBuf;
use xship_base::error::{Context, Result};

pub struct TempFolder {
    pub path: Utf8PathBuf,
    _guard: tempfile::TempDir,
}

impl TempFolder {
    pub fn new() -> Result<Self> {
        let failed = || "cannot create a temporary folder";
        let guard = tempfile::tempdir().context(failed)?;
        Ok(Self {
            path: Utf8PathBuf::try_from(guard.path().to_owned()).context(failed)?,
            _guard: guard,
        })
    }
}
