//! Finds the source files that a domain's messages are extracted from.

use std::collections::BTreeSet;

use xship_base::error::{Error, Problems, Result};
use xship_gettext::extract::{self, Keywords};
use xship_gettext::po::Entry;

use crate::config::generate::Domain;
use crate::generate::outputs;
use crate::generate::paths::FileSet;
use crate::project::Project;

/// The messages that the domain's sources ask for.
pub fn messages(project: &Project, name: &str, settings: &Domain) -> Result<Vec<Entry>> {
    let (root, config) = (project.root(), &project.config);
    let mut problems = Problems::default();
    let mut keywords = Keywords::standard();
    for text in &settings.keywords {
        problems.record(
            keywords
                .add(text)
                .map_err(|error| error.at(config.at(text))),
        );
    }
    let mut paths = BTreeSet::new();
    for text in &settings.sources {
        let listed = FileSet::new(root, text, config.at(text))
            .and_then(|set| set.list_some(&project.workspace));
        let Some(mut listed) = problems.record(listed) else {
            continue;
        };
        listed.retain(|path| path.extension() == Some("rs"));
        if listed.is_empty() {
            problems.push(
                Error::new(format!("`{text}` holds no Rust source"))
                    .at(config.at(text))
                    .help(
                        "messages are extracted from .rs files; leave `sources` out if \
                        another tool extracts them",
                    ),
            );
        }
        paths.extend(listed);
    }
    for output in outputs::of_translations(project) {
        paths.remove(&output);
    }
    let messages = problems.record(extract::messages(root, &paths, &keywords, name));
    problems.finish().map(|()| messages.unwrap_or_default())
}
