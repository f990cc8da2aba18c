//! Message catalogues: .po and .mo files, plural rules, extraction and bindata.

pub mod aliases;
pub mod bindata;
pub mod extract;
pub mod locale;
pub mod merge;
pub mod mo;
pub mod placeholders;
pub mod plural;
pub mod po;
pub mod validate;
