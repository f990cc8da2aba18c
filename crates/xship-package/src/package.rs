//! A package for one architecture and format, ready for a writer.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{Entry, Identity, Meta, Scriptlet, Slot};
use crate::payload::Body;

pub struct Package {
    pub id: Identity,
    pub meta: Meta,
    /// In order of path, with every folder that the format wants.
    pub entries: Vec<Entry<Arc<Body>>>,
    pub scripts: BTreeMap<Slot, Scriptlet>,
    /// A deb's triggers, templates and the like, by name.
    pub control_files: BTreeMap<&'static str, String>,
    /// The time of every file, in seconds since 1970.
    pub time: u32,
}

impl Package {
    /// A package that is only files, as a tarball or an image's layer is.
    pub fn of_files(id: Identity, meta: Meta, entries: Vec<Entry<Arc<Body>>>, time: u32) -> Self {
        Self {
            id,
            meta,
            entries,
            scripts: BTreeMap::new(),
            control_files: BTreeMap::new(),
            time,
        }
    }
}
