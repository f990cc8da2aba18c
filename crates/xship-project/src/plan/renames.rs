//! Makes `replaces` do the same under apt and dnf: follow a rename, and spare a package that lives on.

use xship_package::model::{
    Entry, Format, Identity, Lifecycle, Meta, Op, PackageName, Relation, RelationKind, Relations,
};

use super::contents::Contents;
use super::members::Member;
use super::spec::Subject;
use super::{Spec, documents};

/// Names that several of Debian's packages provide, conflict with and replace, and that none has.
const VIRTUAL: [&str; 8] = [
    "ftp-server",
    "httpd",
    "imap-server",
    "inet-superserver",
    "mail-transport-agent",
    "pop3-server",
    "system-log-daemon",
    "time-daemon",
];

/// dnf removes a package that another obsoletes. A conflict with its old versions has it upgraded.
pub fn spare_living_siblings(subject: &Subject, relations: &mut Relations) {
    let outgrown = relations.extract(RelationKind::Replaces, |relation| {
        let constraint = &relation.0[0];
        subject.scope.siblings.iter().any(|sibling| {
            sibling.listed_name() == constraint.name
                && !constraint.admits(Format::Rpm, &sibling.full_version())
        })
    });
    for relation in outgrown {
        relations.add(RelationKind::Conflicts, relation);
    }
}

/// apt upgrades a package only to one of the same name. So each old name gets an empty package that
/// depends on the new one, and `spec` is made to tolerate it.
pub fn transitional_packages(subject: &Subject, members: &[Member], spec: &mut Spec) -> Vec<Spec> {
    // Alternatives that all provide and replace one name rename nothing.
    let others = members.iter().filter(|member| member.name != spec.id.name);
    let provided = others.flat_map(|member| member.table.for_format(Format::Deb).provides);
    let shared: Vec<String> = provided
        .filter_map(|text| Some(text.split([' ', '(', '=']).next()?.to_owned()))
        .collect();
    let version = spec.id.full_version();
    let relations = &mut spec.meta.relations;
    let is_renamed = |relation: &&Relation| {
        let old = &relation.0[0];
        relations.of(RelationKind::Breaks).contains(relation)
            && (old.version.is_none() || !old.admits(Format::Deb, &version))
            && !VIRTUAL.contains(&old.name.as_str())
            && !shared.contains(&old.name)
    };
    let names: Vec<PackageName> = relations
        .of(RelationKind::Replaces)
        .iter()
        .filter(is_renamed)
        .filter_map(|relation| relation.0[0].name.parse().ok())
        .filter(|name| {
            subject
                .scope
                .siblings
                .iter()
                .all(|sibling| sibling.name != *name)
        })
        .collect();
    for name in &names {
        let any_version = Relation::named(name.as_str());
        for kind in [RelationKind::Breaks, RelationKind::Conflicts] {
            if !relations
                .extract(kind, |relation| *relation == any_version)
                .is_empty()
            {
                relations.add(kind, Relation::versioned(name.as_str(), Op::Less, &version));
                relations.add(
                    kind,
                    Relation::versioned(name.as_str(), Op::Greater, &version),
                );
            }
        }
    }
    names
        .into_iter()
        .map(|name| transitional(subject, spec, name))
        .collect()
}

fn transitional(subject: &Subject, heir: &Spec, name: PackageName) -> Spec {
    let new = &heir.id.name;
    let id = Identity {
        name,
        ..heir.id.clone()
    };
    let mut relations = Relations::default();
    let successor = Relation::versioned(new.as_str(), Op::AtLeast, id.full_version());
    relations.add(RelationKind::Depends, successor);
    let mut meta = Meta {
        summary: format!("Transitional package for {new}"),
        description: format!("This package is now {new}. It is empty, and can be removed."),
        // apt takes this section as the sign to mark the new package as installed by hand.
        section: "oldlibs".to_owned(),
        priority: "optional".to_owned(),
        relations,
        ..heir.meta.clone()
    };
    let mut contents = Contents::new(subject);
    documents::add(subject, &id, &mut meta, &mut contents);
    let mut entries = contents.finish();
    Entry::add_ancestors(&mut entries);
    Spec {
        path: id.file_name(),
        stands_for: Some(new.clone()),
        id,
        meta,
        entries,
        compression: heir.compression,
        lifecycle: Lifecycle::default(),
        control_files: Default::default(),
        auto_depends: false,
        libraries: Default::default(),
        shipped_libraries: Default::default(),
        debug_package: false,
        image: None,
        source_links: Vec::new(),
        unit_commands: Vec::new(),
    }
}

/// Keeps one transitional package of each name. Where a package was split, it brings all the parts.
pub fn join_transitional_packages(specs: &mut Vec<Spec>) {
    let all: Vec<Spec> = specs
        .extract_if(.., |spec| spec.stands_for.is_some())
        .collect();
    for spec in all {
        let Some(first) = specs.iter_mut().find(|other| other.id.name == spec.id.name) else {
            specs.push(spec);
            continue;
        };
        for relation in spec.meta.relations.of(RelationKind::Depends) {
            first
                .meta
                .relations
                .add(RelationKind::Depends, relation.clone());
        }
    }
}
