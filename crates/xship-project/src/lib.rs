//! The workspace, its config and generated files, and the plan of a release.
//!
//! This crate decides what a release holds. It never compiles a release or writes a package.

pub mod changelog;
pub mod config;
pub mod generate;
pub mod import;
pub mod locked;
pub mod merge;
pub mod plan;
pub mod preflight;
pub mod project;
pub mod signing;
pub mod source;
pub mod workspace;
