//! Message catalogues: .po and .mo files, plural rules, extraction and bindata.
//!
//! This crate knows nothing of the config. It never writes a file or runs a program.

pub mod aliases;
pub mod bindata;
pub mod extract;
pub mod locale;
pub mod merge;
pub mod mo;
mod placeholders;
pub mod plural;
pub mod po;
pub mod validate;
