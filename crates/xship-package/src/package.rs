//! A package for one architecture and format, ready for a writer.

use std::collections::BTreeMap;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::model::{Access, Entry, Identity, Kind, Meta, Role, Scriptlet, Slot};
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
    /// A digest of the entries, by which a run tells that none has changed.
    pub fn entries_digest(&self) -> [u8; 32] {
        let (mut digest, mut line) = (Sha256::new(), Vec::new());
        for Entry { path, kind, access } in &self.entries {
            let Access {
                mode,
                owner,
                group,
                caps,
            } = access;
            let (mark, content): (u8, &[u8]) = match kind {
                Kind::Folder => (0, &[]),
                Kind::Link(target) => (1, target.as_bytes()),
                Kind::File(body, Role::Plain) => (2, &body.sha256),
                Kind::File(body, Role::License) => (3, &body.sha256),
                Kind::File(body, Role::Document) => (4, &body.sha256),
                &Kind::File(
                    ref body,
                    Role::Config {
                        noreplace,
                        missingok,
                    },
                ) => (
                    5 + u8::from(noreplace) + 2 * u8::from(missingok),
                    &body.sha256,
                ),
            };
            // The hasher's own buffering is not optimised, so it gets one piece for each entry.
            line.clear();
            line.extend_from_slice(&mode.bits().to_le_bytes());
            line.push(mark);
            let caps = caps.as_deref().unwrap_or("");
            for text in &[path.as_str(), owner.as_str(), group.as_str(), caps] {
                line.extend_from_slice(text.as_bytes());
                line.push(0);
            }
            line.extend_from_slice(content);
            line.push(0);
            digest.update(&line);
        }
        digest.finalize().into()
    }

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
