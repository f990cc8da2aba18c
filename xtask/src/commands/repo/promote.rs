//! Lists a version of one channel in another, with the same bytes.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use xship_base::error::{Error, Problems, Result};
use xship_base::version::parse_semver;
use xship_package::index::Listing;
use xship_project::project::{Project, Session};

use super::open::Options;
use super::report::{Action, Report, Row};
use crate::checking::patch::{self, Arrival};
use crate::repository::address::{Channel, Url};
use crate::repository::selection::{self, Filter, Listed};
use crate::repository::update::{Update, has_bytes_of};
use crate::repository::{builds, dependencies, destination};

#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub report: Report,
    pub url: Url,
    pub channel: Channel,
    /// The files that set a client up for the channel.
    pub clients: BTreeSet<String>,
}

/// A package of the source channel that the target is to have.
struct Promoted {
    listing: Listing,
    row: Row,
    /// The target channel of its build.
    to: Channel,
    has_own_version: bool,
}

/// The filter's channel is the one to promote from.
pub fn run(
    session: &Session,
    options: &Options,
    filter: &Filter,
    version: &str,
    channel: Channel,
) -> Result<Outcome> {
    if filter.channel.as_ref() == Some(&channel) {
        return Err(
            Error::new(format!("--from and --channel both name {channel}"))
                .help("name the channel that is to get the version with --channel"),
        );
    }
    let mut update = options.open_existing(session)?;
    destination::check_channel(&update.top, &update.indexes, &channel)?;
    let mut promoted = choose(&update, filter, version, &channel)?;
    let release = parse_semver(version).ok();
    let arrivals = promoted.iter_mut().filter_map(|it| {
        Some(Arrival {
            manager: it.row.format.manager()?,
            channel: &channel,
            listing: &mut it.listing,
            file: update.top.join(&it.row.path),
            is_new: it.row.action == Some(Action::Added),
        })
    });
    let (project, arrivals) = (Project::load(session)?, arrivals.collect());
    patch::check(
        &project,
        &update.top,
        &update.indexes,
        release.as_ref(),
        arrivals,
    )?;
    let (mut rows, mut problems) = (Vec::new(), Problems::default());
    let targets: BTreeSet<Channel> = promoted.iter().map(|it| it.to.clone()).collect();
    for Promoted {
        listing,
        to,
        mut row,
        has_own_version,
    } in promoted
    {
        let manager = row
            .format
            .manager()
            .expect("a repository holds only packages");
        let place = update.place_of(manager, &to);
        if let Some(release) = release.as_ref().filter(|_| has_own_version) {
            update.add_to_release(place, release, &listing.file.path);
        }
        let source = update.top.join(&row.path);
        row.channel = to;
        row.path = update.indexes[place].base().join(&listing.file.path);
        if row.action == Some(Action::Added) {
            // Where the channels share a pool, the file need not be on this machine.
            let is_at_hand = source.exists() || source != update.top.join(&row.path);
            if is_at_hand && !has_bytes_of(&source, &listing) {
                problems.push(
                    Error::new(format!("{source} is missing or damaged"))
                        .help("fetch that file from the server, or from a backup"),
                );
            } else if is_at_hand {
                if manager.signs_packages() {
                    // This refuses a package that bears the signature of an earlier key.
                    let signer = update.terms.signer.as_ref();
                    problems.record(manager.read(&source, listing.file.clone(), signer));
                }
                update.store(place, &listing, source);
            }
            update.add(place, listing);
        }
        rows.push(row);
    }
    problems.finish()?;
    Ok(Outcome {
        url: update.url(),
        clients: targets
            .iter()
            .flat_map(|it| update.client_file_names(it))
            .collect(),
        report: Report::commit(session, update, rows)?,
        channel,
    })
}

/// The packages of the version, those that were released with it, and whatever they need.
fn choose(
    update: &Update,
    filter: &Filter,
    version: &str,
    channel: &Channel,
) -> Result<Vec<Promoted>> {
    let candidates = filter.apply(&update.indexes)?;
    let release = parse_semver(version).ok();
    let has_own_version = |it: &Listed| {
        let paths = release
            .as_ref()
            .and_then(|release| it.index.catalogue.own_versions.get(release));
        paths.is_some_and(|paths| paths.contains(&it.listing.file.path))
    };
    let mut chosen = selection::with_version(&candidates, version);
    // What was released with a withdrawn version is not that version.
    if chosen.is_empty() || chosen.iter().any(|it| !it.is_removed) {
        chosen.extend(candidates.iter().copied().filter(has_own_version));
    }
    chosen.retain(|it| !it.is_removed);
    if chosen.is_empty() {
        return Err(filter.no_such_version(version));
    }
    let mut promoted = Vec::new();
    for index in &update.indexes {
        let own = chosen.iter().filter(|it| std::ptr::eq(it.index, index));
        let wanted: Vec<_> = own.map(|it| it.listing).collect();
        if wanted.is_empty() {
            continue;
        }
        let to = builds::channel_for(channel, builds::suffix_of(index))?;
        let target = update.indexes.iter().filter(|it| it.is(index.manager, &to));
        let held: Vec<_> = target.flat_map(|it| &it.catalogue.packages).collect();
        let held_paths: HashSet<_> = held.iter().map(|it| &it.file.path).collect();
        let present = [&held[..], &wanted].concat();
        let spare: Vec<_> = index.catalogue.packages.iter().collect();
        let needs = dependencies::needed(index.manager, &wanted, &present, &spare);
        let needs = needs
            .iter()
            .map(|it| (it.provider, Some(it.dependent.name.clone())));
        for (listing, needed_by) in wanted.iter().map(|it| (*it, None)).chain(needs) {
            let listed = Listed {
                index,
                listing,
                is_removed: false,
            };
            let is_held = held_paths.contains(&listing.file.path);
            let action = if is_held {
                Action::Present
            } else {
                Action::Added
            };
            promoted.push(Promoted {
                listing: listing.clone(),
                to: to.clone(),
                row: Row {
                    needed_by,
                    ..Row::new(listed, Some(action))
                },
                has_own_version: has_own_version(&listed),
            });
        }
    }
    Ok(promoted)
}
