//! Withdraws versions from a repository.

use std::collections::HashSet;

use xship_base::error::{Error, Problems, Result};
use xship_project::project::Session;

use super::open::Options;
use super::report::{Action, Report, Row};
use crate::repository::dependencies::{self, Need};
use crate::repository::index::ChannelIndex;
use crate::repository::selection::{self, Filter};

pub fn run(
    session: &Session,
    options: &Options,
    filter: &Filter,
    versions: &[String],
) -> Result<Report> {
    let mut update = options.open_existing(session)?;
    let candidates = filter.apply(&update.indexes)?;
    let (mut chosen, mut problems) = (Vec::new(), Problems::default());
    for version in versions {
        let found = selection::with_version(&candidates, version);
        if found.is_empty() {
            problems.push(filter.no_such_version(version));
        }
        chosen.extend(found);
    }
    let (mut rows, mut removals) = (Vec::new(), Vec::new());
    for index in &update.indexes {
        let mut paths = HashSet::new();
        for listed in chosen.iter().filter(|it| std::ptr::eq(it.index, index)) {
            if listed.is_removed {
                rows.push(Row::new(*listed, Some(Action::Absent)));
            } else if paths.insert(listed.listing.file.path.clone()) {
                rows.push(Row::new(*listed, Some(Action::Removed)));
            }
        }
        for need in dependencies::still_needed(index, &paths) {
            // One that only another of these needs is not the cause.
            if !paths.contains(&need.dependent.file.path) {
                problems.push(still_needed(index, &need));
            }
        }
        removals.push(paths);
    }
    problems.finish()?;
    for (place, paths) in removals.iter().enumerate() {
        update.remove(place, paths);
    }
    Report::commit(session, update, rows)
}

fn still_needed(index: &ChannelIndex, need: &Need) -> Error {
    let Need {
        dependent,
        relation,
        provider,
    } = need;
    Error::new(format!(
        "in the channel {}, the {} of {} {} needs `{}`, and could not be installed without {} {}",
        index.channel,
        index.manager.format(),
        dependent.name,
        dependent.version,
        index.manager.spell_relation(relation),
        provider.name,
        provider.version,
    ))
    .help(format!(
        "remove {} {} first or in the same command, or add another version of {} first",
        dependent.name, dependent.version, provider.name
    ))
}
