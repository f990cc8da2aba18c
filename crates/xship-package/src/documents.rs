//! The licence and the changelog that a package carries.

use std::sync::Arc;

use xship_base::error::Source;

use crate::model::{Identity, Role};

/// What the workspace has to make them from.
pub struct Documents {
    pub licenses: Vec<Arc<Source>>,
    /// How many of a licence's first lines a copyright file leaves out.
    pub skipped_lines: usize,
    /// The year and the holders.
    pub copyright: String,
    pub changelog: Option<Arc<Source>>,
}

pub struct Document {
    pub path: String,
    pub text: String,
    pub role: Role,
    /// Whether it is installed compressed with gzip.
    pub compressed: bool,
}

impl Documents {
    /// Each licence as it is, under /usr/share/licenses.
    pub fn license_files(&self, id: &Identity) -> Vec<Document> {
        let document = |license: &Arc<Source>| {
            let file = license.name.rsplit('/').next().unwrap_or_default();
            Document {
                path: format!("/usr/share/licenses/{}/{file}", id.name),
                text: license.text.clone(),
                role: Role::License,
                compressed: false,
            }
        };
        self.licenses.iter().map(document).collect()
    }
}
