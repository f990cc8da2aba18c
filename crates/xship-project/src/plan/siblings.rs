//! Checks that the packages of a release work when they are installed together.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use xship_base::error::Error;
use xship_package::manager::SharedFiles;
use xship_package::model::{Constraint, Entry, Kind, PackageArch, RelationKind};

use super::artifact::{Origin, PackageSpec};
use super::scope::Planner;
use super::services::commands;

/// `specs` are those of every format and architecture.
pub fn check(planner: &Planner, specs: &[PackageSpec], wanted: impl Fn(&PackageSpec) -> bool) {
    let managed = || specs.iter().filter(|spec| spec.id.format.is_managed());
    let systems: BTreeSet<_> = managed()
        .map(|spec| (spec.id.format, spec.id.arch))
        .collect();
    for (format, arch) in systems {
        let siblings: Vec<&PackageSpec> = managed()
            .filter(|spec| {
                spec.id.format == format && [arch, PackageArch::All].contains(&spec.id.arch)
            })
            .collect();
        for spec in siblings.iter().filter(|spec| wanted(spec)) {
            for command in &spec.unit_commands {
                planner.record(commands::check(command, spec, &siblings));
            }
        }
        if let Some(manager) = format.manager().filter(|_| siblings.len() > 1) {
            check_shared_paths(planner, &manager.layout().shared_files, &siblings);
        }
    }
}

fn check_shared_paths(planner: &Planner, sharing: &SharedFiles, specs: &[&PackageSpec]) {
    let mut owners: HashMap<&str, Vec<(usize, &Entry<Origin>)>> = HashMap::new();
    let mut clashes = BTreeMap::new();
    for (index, spec) in specs.iter().enumerate() {
        for entry in &spec.entries {
            let earlier = owners.entry(merged(entry.path.as_str())).or_default();
            for &(other, first) in earlier.iter() {
                if other != index && !can_share(sharing, first, entry) {
                    clashes.entry((other, index)).or_insert(&entry.path);
                }
            }
            earlier.push((index, entry));
        }
    }
    for ((a, b), path) in clashes {
        let (one, two) = (specs[a], specs[b]);
        let related = |kinds: &[RelationKind]| relates(one, kinds, two) || relates(two, kinds, one);
        let excluded = related(&[RelationKind::Conflicts, RelationKind::Breaks]);
        let replaced = related(&[RelationKind::Replaces]);
        if replaced && !excluded && *sharing == SharedFiles::IfReplaced {
            continue;
        }
        let message = format!("{} and {} both ship {path}", one.id.name, two.id.name);
        let needs_both = (0..specs.len()).find(|&index| {
            let needed = needed_by(specs, index);
            needed.contains(&a) && needed.contains(&b)
        });
        let advice = "move the file (a `dst` that names a folder ends with a slash)";
        if let Some(index) = needs_both {
            let message = format!(
                "{message}, so {} could never be installed",
                specs[index].id.name
            );
            planner.error(Error::new(message).help(advice));
        } else if !excluded && !replaced {
            // Each is sound alone, and they may be meant as alternatives.
            let help = format!(
                "{advice}, or add conflicts = [\"{}\"] to {}",
                one.id.name, two.id.name
            );
            planner.warn(
                Error::new(format!("{message}, so they cannot be installed together")).help(help),
            );
        }
    }
}

/// /bin, /sbin and /lib are links into /usr, so a path in either place is one file.
fn merged(path: &str) -> &str {
    let is_merged = |rest: &&str| {
        ["/bin/", "/sbin/", "/lib/"]
            .iter()
            .any(|top| rest.starts_with(top))
    };
    path.strip_prefix("/usr").filter(is_merged).unwrap_or(path)
}

fn can_share(sharing: &SharedFiles, a: &Entry<Origin>, b: &Entry<Origin>) -> bool {
    match (&a.kind, &b.kind) {
        (Kind::Folder, Kind::Folder | Kind::Link(_)) | (Kind::Link(_), Kind::Folder) => true,
        _ if *sharing != SharedFiles::IfIdentical || a.access != b.access => false,
        (Kind::File(a, _), Kind::File(b, _)) => a == b,
        (Kind::Link(a), Kind::Link(b)) => a == b,
        _ => false,
    }
}

/// Whether a relation of one of the kinds applies to `other` as this release has it.
fn relates(spec: &PackageSpec, kinds: &[RelationKind], other: &PackageSpec) -> bool {
    let relations = kinds.iter().flat_map(|&kind| spec.meta.relations.of(kind));
    relations
        .filter(|relation| relation.0.len() == 1)
        .any(|relation| names(&relation.0[0], other))
}

fn names(constraint: &Constraint, spec: &PackageSpec) -> bool {
    if constraint.name == spec.id.listed_name() {
        return spec
            .manager()
            .is_some_and(|it| it.satisfies(&spec.id.full_version(), constraint));
    }
    spec.meta
        .relations
        .mentions(RelationKind::Provides, &constraint.name)
}

/// The packages that come with `specs[start]`, itself included.
fn needed_by(specs: &[&PackageSpec], start: usize) -> BTreeSet<usize> {
    let (mut needed, mut queue) = (BTreeSet::new(), vec![start]);
    while let Some(index) = queue.pop() {
        if needed.insert(index) {
            let kinds = [RelationKind::Depends, RelationKind::PreDepends];
            let relations = kinds
                .iter()
                .flat_map(|&kind| specs[index].meta.relations.of(kind));
            for relation in relations.filter(|relation| relation.0.len() == 1) {
                let meets = |&other: &usize| names(&relation.0[0], specs[other]);
                // Where several provide the name, any one of them will do.
                if let [only] = (0..specs.len()).filter(meets).collect::<Vec<_>>()[..] {
                    queue.push(only);
                }
            }
        }
    }
    needed
}
