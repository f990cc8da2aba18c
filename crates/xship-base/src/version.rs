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

/// A version without its patch number, if that is 0: `51.0` for 51.0.0.
pub fn two_part(version: &semver::Version) -> String {
    let numbers = format!("{}.{}", version.major, version.minor);
    let full = version.to_string();
    match full.strip_prefix(&format!("{numbers}.0")) {
        Some(rest) => numbers + rest,
        None => full,
    }
}
