//! Removes all but the newest versions of each series.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;

use xship_base::error::Result;
use xship_project::project::Session;

use super::open::Options;
use super::report::{Action, Report, Row};
use crate::repository::dependencies;
use crate::repository::selection::{self, Filter, Listed};

pub fn run(
    session: &Session,
    options: &Options,
    filter: &Filter,
    keep: NonZeroUsize,
) -> Result<Report> {
    let mut update = options.open_existing(session)?;
    let candidates = filter.apply(&update.indexes)?;
    let (mut rows, mut removals) = (Vec::new(), Vec::new());
    for index in &update.indexes {
        let own = candidates.iter().filter(|it| std::ptr::eq(it.index, index));
        let old = all_but_newest(own.filter(|it| !it.is_removed).copied(), keep);
        let mut paths: HashSet<_> = old.iter().map(|it| it.listing.file.path.clone()).collect();
        let needs = dependencies::still_needed(index, &paths);
        let needs: HashMap<_, _> = needs
            .iter()
            .map(|it| (&it.provider.file.path, it))
            .collect();
        paths.retain(|path| !needs.contains_key(path));
        for listed in old {
            rows.push(match needs.get(&listed.listing.file.path) {
                None => Row::new(listed, Some(Action::Removed)),
                Some(need) => Row {
                    needed_by: Some(need.dependent.name.clone()),
                    ..Row::new(listed, Some(Action::Kept))
                },
            });
        }
        removals.push(paths);
    }
    for (place, paths) in removals.iter().enumerate() {
        update.remove(place, paths);
    }
    Report::commit(session, update, rows)
}

/// Each architecture is counted apart, so one that later releases dropped keeps its last versions.
fn all_but_newest<'a>(
    packages: impl Iterator<Item = Listed<'a>>,
    keep: NonZeroUsize,
) -> Vec<Listed<'a>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for listed in packages {
        let it = listed.listing;
        let series: Vec<_> = selection::upstream(&it.version)
            .split('.')
            .take(2)
            .collect();
        groups
            .entry((&it.name, &it.arch, series))
            .or_default()
            .push(listed);
    }
    let old = groups.into_values().flat_map(|mut group| {
        let manager = group[0].index.manager;
        group.sort_by(|a, b| manager.compare_versions(&b.listing.version, &a.listing.version));
        group.into_iter().skip(keep.get())
    });
    old.collect()
}
