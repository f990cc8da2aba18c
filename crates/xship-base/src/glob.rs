//! Matches globs, and walks trees of files in a fixed order.

use camino::Utf8Path;
use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

pub use walkdir::DirEntry;

/// The characters that make a path in xship's config a glob.
pub const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

pub struct Glob {
    matcher: GlobMatcher,
    /// How many levels a walk must descend to find every match.
    pub depth: usize,
}

impl Glob {
    /// Reads a glob of xship's config, in which only `**` crosses folders.
    pub fn new(text: &str) -> Result<Self, globset::Error> {
        let mut builder = GlobBuilder::new(text.trim_end_matches('/'));
        Self::build(text, builder.literal_separator(true))
    }

    /// Reads a glob of cargo-deb or cargo-generate-rpm, where braces and backslashes are plain.
    pub fn imported(text: &str) -> Result<Self, globset::Error> {
        let escaped = text.replace('{', "[{]").replace('}', "[}]");
        Self::build(text, GlobBuilder::new(&escaped).backslash_escape(false))
    }

    fn build(text: &str, builder: &GlobBuilder) -> Result<Self, globset::Error> {
        let matcher = builder.build()?.compile_matcher();
        let depth = if text.contains("**") {
            usize::MAX
        } else {
            text.split('/').count()
        };
        Ok(Self { matcher, depth })
    }

    pub fn is_match(&self, path: impl AsRef<std::path::Path>) -> bool {
        self.matcher.is_match(path)
    }
}

/// Splits a pattern before its first part that has a wildcard. A plain path gives `None`.
pub fn split<'a>(pattern: &'a str, wildcards: &[char]) -> Option<(&'a str, &'a str)> {
    let wildcard = pattern.find(wildcards)?;
    Some(pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1)))
}

/// Whether a walk enters linked folders.
#[derive(PartialEq)]
pub enum Links {
    Follow,
    Keep,
}

/// Lists `top` and what is below it, down to `depth` levels, with each folder sorted by name.
///
/// An entry that `keep` rejects is left out, with all that it holds.
pub fn walk(
    top: &Utf8Path,
    depth: usize,
    links: Links,
    keep: impl FnMut(&DirEntry) -> bool,
) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    WalkDir::new(top)
        .max_depth(depth)
        .follow_links(links == Links::Follow)
        // Siblings differ only in their names, and whole paths are quicker to compare.
        .sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()))
        .into_iter()
        .filter_entry(keep)
}
