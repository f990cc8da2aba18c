//! Versions as people type them.

use crate::error::{Error, Result};

/// Reads a version, with or without a leading `v`.
pub fn parse_semver(text: &str) -> Result<semver::Version> {
    let text = text.trim();
    text.strip_prefix(['v', 'V'])
        .unwrap_or(text)
        .parse()
        .map_err(|error| {
            Error::new(format!("`{text}` is not a semver version: {error}"))
                .help("write it as 1.2.3 or 1.2.3-rc.1")
        })
}
