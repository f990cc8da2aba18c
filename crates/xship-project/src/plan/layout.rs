//! What depends on the other packages of the release: shared folders, libraries and file names.

use std::collections::{BTreeMap, BTreeSet};

use xship_base::error::Error;
use xship_package::model::{Entry, Format, InstallPath, Kind, Op, Relation};

use super::artifact::{PackageSpec, SourceLink};
use super::documents;
use super::scope::Planner;

/// `specs` are the packages of one format and architecture.
pub fn settle_among_siblings(planner: &Planner, product: Option<&str>, specs: &mut [PackageSpec]) {
    follow_dangling_links(planner, specs);
    if specs
        .first()
        .is_some_and(|spec| spec.id.format.is_managed())
    {
        share_libraries(specs);
        note_handed_over_conffiles(specs);
    }
    let entries = specs.iter().flat_map(|spec| &spec.entries);
    let declared: BTreeSet<InstallPath> = entries
        .filter(|entry| entry.is_folder() && !entry.is_plain_folder())
        .map(|entry| entry.path.clone())
        .collect();
    let packages = specs.iter().map(|spec| spec.id.name.as_str());
    let names: BTreeSet<String> = packages.chain(product).map(as_name).collect();
    for spec in specs {
        add_folders(spec, &declared, &names);
    }
}

/// An archive lists every folder above its files. An rpm lists only the folders that it owns, and
/// two rpms cannot own one folder with different permissions.
fn add_folders(spec: &mut PackageSpec, declared: &BTreeSet<InstallPath>, names: &BTreeSet<String>) {
    let folders = spec.entries.iter().filter(|entry| entry.is_folder());
    let listed: BTreeSet<InstallPath> = folders.map(|entry| entry.path.clone()).collect();
    Entry::add_ancestors(&mut spec.entries);
    // Outside /usr and /opt, a stranger's folder often belongs to its service's user.
    let is_safe = |path: &InstallPath| {
        listed.contains(path)
            || path.is_under("/usr")
            || path.is_under("/opt")
            || path
                .relative()
                .split('/')
                .any(|part| names.contains(&as_name(part)))
    };
    if spec
        .manager()
        .is_some_and(|manager| manager.layout().owns_folders)
    {
        spec.entries.retain(|entry| {
            let path = &entry.path;
            let is_anothers = declared.contains(path) && entry.is_plain_folder();
            !entry.is_folder() || is_safe(path) && !path.is_shared_folder() && !is_anothers
        });
    }
}

fn as_name(folder: &str) -> String {
    folder
        .trim_end_matches(".d")
        .to_lowercase()
        .replace('_', "-")
}

/// Lets a package that links a sibling's library depend on that sibling.
fn share_libraries(specs: &mut [PackageSpec]) {
    let mut shipped = BTreeMap::new();
    for spec in specs.iter() {
        let libraries = spec
            .entries
            .iter()
            .filter(|entry| entry.path.may_be_library() && !entry.is_folder());
        let relation =
            Relation::versioned(spec.id.name.as_str(), Op::AtLeast, spec.id.full_version());
        shipped.extend(libraries.map(|entry| (entry.path.clone(), relation.clone())));
    }
    for spec in specs {
        spec.shipped_libraries.clone_from(&shipped);
    }
}

/// A link among the sources stays a link only if the release installs what it points to.
fn follow_dangling_links(planner: &Planner, specs: &mut [PackageSpec]) {
    for index in 0..specs.len() {
        let format = specs[index].id.format;
        for SourceLink { path, content } in std::mem::take(&mut specs[index].source_links) {
            let places = [path.to_string(), format!("{path}.gz")];
            let Some(place) = places
                .iter()
                .find_map(|path| specs[index].position(path).ok())
            else {
                continue;
            };
            let Kind::Link(target) = &specs[index].entries[place].kind else {
                continue;
            };
            let target = path.resolve(target);
            if specs.iter().any(|spec| spec.installs(&target)) {
                continue;
            }
            let Some(mut entry) = planner.record(content) else {
                continue;
            };
            if let Some(manager) = format.manager() {
                entry = documents::compress(&entry, manager).unwrap_or(entry);
            }
            let entries = &mut specs[index].entries;
            entries.remove(place);
            entries.insert(
                entries.partition_point(|other| other.path < entry.path),
                entry.into(),
            );
        }
    }
}

/// A package must not retire a conffile that a sibling is about to take over from it.
fn note_handed_over_conffiles(specs: &mut [PackageSpec]) {
    for index in 0..specs.len() {
        let name = specs[index].id.name.to_string();
        let heirs = specs
            .iter()
            .filter(|spec| spec.lifecycle.upgrade.predecessors.contains(&name));
        let paths = heirs.flat_map(|heir| {
            let conffiles = heir.entries.iter().filter(|entry| entry.is_config());
            let origins = heir.lifecycle.upgrade.origins.values().flatten();
            conffiles.map(|entry| &entry.path).chain(origins).cloned()
        });
        specs[index].lifecycle.upgrade.handed_over = paths.collect();
    }
}

/// Bare programs that share a name take their package's name as well.
pub fn tell_programs_apart(specs: &mut [PackageSpec]) {
    let paths: Vec<String> = specs.iter().map(|spec| spec.path.clone()).collect();
    for spec in specs
        .iter_mut()
        .filter(|spec| spec.id.format == Format::Bin)
    {
        if paths.iter().filter(|path| **path == spec.path).count() > 1 {
            spec.path = format!("{}.{}", spec.path, spec.id.name_in_file());
        }
    }
}

pub fn check_file_names(planner: &Planner, specs: &[PackageSpec]) {
    let mut seen = BTreeSet::new();
    for spec in specs {
        let debug = spec.debug_id().map(|id| id.file_name());
        for path in debug.into_iter().chain([spec.path.clone()]) {
            if path.len() > 240 || !seen.insert(path.clone()) {
                planner.error(
                    Error::new(format!(
                        "the file name {path} is too long, or two artifacts would share it"
                    ))
                    .help(format!("rename the package {}", spec.id.name)),
                );
            }
        }
    }
}
