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
        let mut digest = Sha256::new();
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
            digest.update(mode.bits().to_le_bytes());
            digest.update([mark]);
            let texts = [
                path.as_str(),
                owner.as_str(),
                group.as_str(),
                caps.as_deref().unwrap_or(""),
            ];
            for part in texts.map(str::as_bytes).into_iter().chain([content]) {
                digest.update(part);
                digest.update([0]);
            }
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
