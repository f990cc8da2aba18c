//! What every layer needs: errors, progress, files, globs, programs, templates, git and the cache.
//!
//! This crate knows nothing of packages or of the config. It never prints: progress goes to a
//! [`report::Reporter`].

pub mod body;
pub mod cache;
pub mod digest;
pub mod download;
pub mod error;
pub mod files;
pub mod git;
pub mod glob;
pub mod listing;
pub mod process;
pub mod readings;
pub mod report;
pub mod stamp;
pub mod template;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod time;
pub mod version;
pub mod worktree;

/// A regular expression, compiled at its first use.
#[macro_export]
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a fixed pattern"));
        &*PATTERN
    }};
}
