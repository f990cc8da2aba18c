//! Pairs the packages of two releases, and lists what changed.

use std::collections::{BTreeMap, BTreeSet};

use xship_package::model::{Format, Glibc, RelationKind};
use xship_package::oci::config::STANDARD;
use xship_package::read::Contents;

use super::change::{Change, Difference, EVERY_ARCH, Kind, differing, relation_name};
use super::files;
use super::package_file::{compare_versions, upstream_version};
use super::survey::Surveyed;

/// A smaller change of the installed size, in percent, is not worth a line.
const NOTABLE_GROWTH: u64 = 5;
/// The fields that another kind of change covers, or that no two releases share.
const COVERED_FIELDS: [&str; 11] = [
    "Package",
    "Name",
    "Version",
    "Release",
    "Architecture",
    "License",
    "Installed-Size",
    "Source RPM",
    "Build-Ids",
    "licenses",
    "version",
];
const STAMPS: [&str; 2] = ["created", "revision"];

/// The breaking changes come first.
pub fn compare(old: &[Surveyed], new: &[Surveyed]) -> Vec<Change> {
    let mut groups = BTreeMap::<_, [Vec<&Surveyed>; 2]>::new();
    for (side, packages) in [old, new].into_iter().enumerate() {
        for package in packages {
            let key = (package.name(), package.format, &package.variant);
            groups.entry(key).or_default()[side].push(package);
        }
    }
    let releases = Releases { old, new };
    let mut changes = Vec::new();
    for ((package, format, variant), [before, after]) in groups {
        let mut found = BTreeMap::<Difference, BTreeSet<&str>>::new();
        let mut paired = BTreeSet::new();
        let mut note = |arch, differences: Vec<Difference>| {
            for difference in differences {
                found.entry(difference).or_default().insert(arch);
            }
        };
        for new in &after {
            let old = before.iter().find(|old| share_machines(old, new));
            paired.extend((old.is_some() || before.is_empty()).then(|| new.arch()));
            note(
                new.arch(),
                releases.arrival(old.copied(), new, !before.is_empty()),
            );
        }
        for old in &before {
            if !after
                .iter()
                .any(|new| [old.arch(), EVERY_ARCH].contains(&new.arch()))
            {
                paired.extend(after.is_empty().then(|| old.arch()));
                note(old.arch(), releases.departure(old, !after.is_empty()));
            }
        }
        for (difference, mut arches) in found {
            if arches.len() > 1 && arches == paired {
                arches = [EVERY_ARCH].into();
            }
            changes.extend(arches.into_iter().map(|arch| Change {
                id: Change::id_of(package, &difference),
                package: package.to_owned(),
                format,
                arch: arch.to_owned(),
                variant: variant.clone(),
                difference: difference.clone(),
                accepted: None,
            }));
        }
    }
    changes.sort_by(|a, b| {
        let key = |it: &Change| !it.difference.breaking;
        (key(a), &a.package, &a.difference).cmp(&(key(b), &b.package, &b.difference))
    });
    changes
}

fn share_machines(a: &Surveyed, b: &Surveyed) -> bool {
    a.arch() == b.arch() || [a.arch(), b.arch()].contains(&EVERY_ARCH)
}

/// The other packages of a release that a machine with this one could have.
fn beside<'a>(package: &Surveyed, release: &'a [Surveyed]) -> Vec<&'a Surveyed> {
    let is_beside = |other: &&Surveyed| {
        (other.format, &other.variant) == (package.format, &package.variant)
            && other.name() != package.name()
            && share_machines(other, package)
    };
    release.iter().filter(is_beside).collect()
}

struct Releases<'a> {
    old: &'a [Surveyed],
    new: &'a [Surveyed],
}

impl Releases<'_> {
    fn arrival(&self, old: Option<&Surveyed>, new: &Surveyed, is_known: bool) -> Vec<Difference> {
        if let Some(old) = old {
            return compare_pair(old, new, &beside(new, self.new));
        }
        if is_known {
            return vec![Difference::new(Kind::ArchAdded).at(new.arch())];
        }
        if self.old.iter().any(|it| it.name() == new.name()) {
            return vec![Difference::new(Kind::FormatAdded).at(build_name(new))];
        }
        let added = Difference::new(Kind::PackageAdded).between(None::<&str>, Some(new.version()));
        let mut differences = files::rights_of_new_package(new, &beside(new, self.old));
        differences.push(added);
        differences
    }

    fn departure(&self, old: &Surveyed, lives_on: bool) -> Vec<Difference> {
        let is_needed = !is_dispensable(&old.contents);
        if lives_on {
            return vec![
                Difference::new(Kind::ArchRemoved)
                    .at(old.arch())
                    .breaking_if(is_needed),
            ];
        }
        let siblings = beside(old, self.new);
        let replaces = |new: &&&Surveyed| {
            let replaced = new
                .contents
                .description
                .relations
                .get(&RelationKind::Replaces);
            replaced.is_some_and(|list| list.iter().any(|it| relation_name(it) == old.name()))
        };
        let heir = siblings.iter().find(replaces);
        if heir.is_none() && self.new.iter().any(|it| it.name() == old.name()) {
            let removed = Difference::new(Kind::FormatRemoved).at(build_name(old));
            return vec![removed.breaking_if(is_needed)];
        }
        let removed = Difference::new(Kind::PackageRemoved)
            .between(
                Some(old.version()),
                heir.map(|it| format!("replaced by {}", it.name())),
            )
            .breaking_if(is_needed && heir.is_none());
        // What the heir does not take over is lost all the same.
        let inherited = heir.map(|heir| files::compare(old, heir, &siblings));
        let lost = inherited.into_iter().flatten().filter(|it| it.breaking);
        lost.chain([removed]).collect()
    }
}

fn build_name(package: &Surveyed) -> String {
    match &package.variant {
        Some(variant) => format!("{}-{variant}", package.format),
        None => package.format.to_string(),
    }
}

/// A package of debug symbols, or an empty one that only led to a new name.
fn is_dispensable(contents: &Contents) -> bool {
    let description = &contents.description;
    ["-dbgsym", "-debuginfo", "-debug"]
        .iter()
        .any(|it| description.name.ends_with(it))
        || description
            .fields
            .get("Section")
            .is_some_and(|it| it == "oldlibs")
}

type Facts = BTreeMap<String, String>;

fn compare_pair(old: &Surveyed, new: &Surveyed, siblings: &[&Surveyed]) -> Vec<Difference> {
    let (a, b) = (&old.contents, &new.contents);
    let mut differences = files::compare(old, new, siblings);
    let mut compare = |kind, facts: fn(&Contents) -> Facts, is_promise: fn(&str) -> bool| {
        let (before, after) = (facts(a), facts(b));
        for (key, was, is) in differing(&before, &after) {
            // A package's own version is in many of its texts, and is that of its own crates.
            let updated = was.map(|text| with_version(text, old.version(), new.version()));
            if updated.as_ref() != is {
                let change = Difference::new(kind).at(key).between(was, is);
                let is_taken_over = || {
                    siblings
                        .iter()
                        .any(|it| facts(&it.contents).contains_key(key))
                };
                let is_lost =
                    is.is_none() && is_promise(key) && (kind == Kind::Field || !is_taken_over());
                differences.push(change.breaking_if(is_lost));
            }
        }
    };
    compare(Kind::User, |it| named(&it.users), |_| true);
    compare(Kind::Script, scripts, |_| false);
    // A name with brackets is one that rpm derives from the files.
    compare(Kind::Relation, relations, |key| {
        key.starts_with("provides:") && !key.contains('(')
    });
    compare(Kind::Library, |it| named(&it.programs.libraries), |_| false);
    compare(Kind::Field, fields, |key| {
        key == "Entrypoint" || key.starts_with("Volumes.")
    });
    if !a.programs.crates.is_empty() && !b.programs.crates.is_empty() {
        compare(Kind::Crate, crates, |_| false);
    }
    let (was, is) = (glibc_floor(a), glibc_floor(b));
    // An image brings its own glibc.
    if was != is && old.format != Format::Oci {
        let is_higher = is > was && (was.is_some() || a.programs.count > 0);
        differences.push(
            Difference::new(Kind::Glibc)
                .between(was, is)
                .breaking_if(is_higher),
        );
    }
    let (was, is) = (&a.description.license, &b.description.license);
    if was != is {
        differences.push(Difference::new(Kind::License).between(was.as_ref(), is.as_ref()));
    }
    // A rebuild at a later commit changes the year in the default copyright notice.
    let is_rebuild = differences.iter().all(|it| {
        it.kind == Kind::Content
            && it
                .path
                .as_ref()
                .is_some_and(|it| it.ends_with("/copyright"))
    });
    let (was, is) = (a.installed_size(), b.installed_size());
    if was.abs_diff(is) > (was / 100 * NOTABLE_GROWTH).max(1024) {
        differences.push(Difference::new(Kind::Size).between(Some(was), Some(is)));
    }
    let order = compare_versions(old.format, new.version(), old.version());
    let is_known = !old.version().is_empty() && !new.version().is_empty();
    if is_known && (order.is_ne() || !is_rebuild) {
        let change =
            Difference::new(Kind::Version).between(Some(old.version()), Some(new.version()));
        differences.push(change.breaking_if(order.is_le()));
    }
    differences
}

fn with_version(text: &str, old: &str, new: &str) -> String {
    if old.is_empty() {
        return text.to_owned();
    }
    let parts = text.split(old);
    let parts = parts.map(|it| it.replace(upstream_version(old), upstream_version(new)));
    parts.collect::<Vec<_>>().join(new)
}

fn named(names: &BTreeSet<String>) -> Facts {
    names.iter().map(|it| (it.clone(), it.clone())).collect()
}

fn scripts(contents: &Contents) -> Facts {
    let scripts = contents.description.scripts.iter();
    let text = scripts.map(|(name, script)| match &script.interpreter {
        Some(program) if !script.text.starts_with(&format!("#!{program}")) => {
            (name.clone(), format!("#!{program}\n{}", script.text))
        }
        _ => (name.clone(), script.text.clone()),
    });
    text.collect()
}

fn relations(contents: &Contents) -> Facts {
    const AUTOMATIC: [&str; 3] = ["rpmlib(", "config(", "debuginfo("];
    let mut lists = BTreeMap::<_, BTreeSet<&str>>::new();
    for (kind, list) in &contents.description.relations {
        for relation in list {
            let name = relation_name(relation);
            if !AUTOMATIC.iter().any(|it| name.starts_with(it)) && name != contents.description.name
            {
                lists
                    .entry(format!("{kind}:{name}"))
                    .or_default()
                    .insert(relation);
            }
        }
    }
    lists
        .into_iter()
        .map(|(key, list)| (key, joined(list)))
        .collect()
}

fn joined<'a>(list: impl IntoIterator<Item = &'a str>) -> String {
    list.into_iter().collect::<Vec<_>>().join(", ")
}

fn fields(contents: &Contents) -> Facts {
    let (mut fields, label) = (
        contents.description.fields.clone(),
        format!("Labels.{STANDARD}"),
    );
    fields.retain(|name, _| {
        let name = name.strip_prefix(&label).unwrap_or(name);
        !COVERED_FIELDS.contains(&name) && !STAMPS.contains(&name)
    });
    fields
}

fn crates(contents: &Contents) -> Facts {
    let crates = contents.programs.crates.iter();
    let crates = crates.map(|(name, list)| (name.clone(), joined(list.iter().map(|it| &**it))));
    crates.collect()
}

/// The higher of what the programs need and what the package asks for.
fn glibc_floor(contents: &Contents) -> Option<Glibc> {
    let asked = |relation: &String| {
        let (name, bound) = relation.split_once(">= ")?;
        let version = bound.split([')', '-', '~', ' ']).next()?;
        ["libc6", "glibc"]
            .contains(&relation_name(name))
            .then(|| version.parse().ok())?
    };
    let relations = contents.description.relations.iter();
    let needs = relations.filter(|(kind, _)| **kind <= RelationKind::Depends);
    let asked = needs.flat_map(|(_, list)| list).filter_map(asked);
    asked.chain(contents.programs.glibc).max()
}
