//! Reads commit messages into changes and their release notes. It runs no program.
//!
//! History is read in stages. `body` splits a message, `statement` and `message` interpret it, `log`
//! groups commits by pull request, and `entries` and `reverts` decide which still count.
//!
//! This code runs for every commit, so it has a crate of its own, which is optimised.

pub mod body;
pub mod change;
pub mod entries;
pub mod log;
pub mod markdown;
pub mod message;
pub mod note;
mod oid;
pub mod reverts;
pub mod statement;

pub use oid::Oid;

/// Frees a long history on another thread, since that takes as long as printing the result.
pub fn discard(history: impl Send + 'static) {
    std::thread::spawn(move || drop(history));
}
