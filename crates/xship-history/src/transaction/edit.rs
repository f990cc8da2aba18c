//! A change to one file, which a version commit will hold.

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Result};

/// A file's new text.
pub struct Edit {
    pub path: Utf8PathBuf,
    pub text: String,
}

impl Edit {
    /// Gives each edit the path that git knows it by, following links.
    pub fn from_top(mut edits: Vec<Self>, top: &Utf8Path) -> Result<Vec<Self>> {
        for Self { path, .. } in &mut edits {
            let real = path.canonicalize_utf8().unwrap_or_else(|_| path.clone());
            *path = real
                .strip_prefix(top)
                .map(Utf8Path::to_owned)
                .map_err(|_| {
                    Error::new(format!(
                        "{real} holds the version, but lies outside the repository"
                    ))
                    .help("move it inside")
                })?;
        }
        Ok(edits)
    }
}
