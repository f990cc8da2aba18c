//! The empty packages that let a package manager follow a rename.

use xship_package::manager::Siblings;
use xship_package::model::{Entry, Identity, Meta, PackageName, RelationKind};

use super::artifact::{ArtifactSpec, PackageSpec};
use super::contents::Contents;
use super::documents;
use super::member::Member;
use super::subject::Subject;

/// Fits `spec`'s `replaces` to its format, and returns the further packages that this takes.
pub fn follow(subject: &Subject, members: &[Member], spec: &mut PackageSpec) -> Vec<PackageSpec> {
    let Some(manager) = spec.manager() else {
        return Vec::new();
    };
    let others = members.iter().filter(|member| member.name != spec.id.name);
    let provided = others.flat_map(|member| &member.keys(manager.format()).provides);
    let release = Siblings {
        ids: subject.scope.siblings,
        provided: provided
            .filter_map(|text| Some(text.split([' ', '(', '=']).next()?.to_owned()))
            .collect(),
    };
    let renamed = manager
        .follow_renames(subject.id, &mut spec.meta, &release)
        .into_iter();
    renamed
        .map(|(name, meta)| transitional(subject, spec, name, meta))
        .collect()
}

fn transitional(
    subject: &Subject,
    heir: &ArtifactSpec,
    name: PackageName,
    mut meta: Meta,
) -> PackageSpec {
    let id = Identity {
        name,
        ..heir.id.clone()
    };
    let mut contents = Contents::new(subject);
    documents::add(subject, &id, &mut meta, &mut contents);
    let mut entries = contents.finish();
    Entry::add_ancestors(&mut entries);
    let (path, compression) = (id.file_name(), heir.compression);
    PackageSpec {
        stands_for: Some(heir.id.name.clone()),
        ..PackageSpec::plain(ArtifactSpec {
            id,
            path,
            meta,
            compression,
            entries,
        })
    }
}

/// Keeps one transitional package of each name. Where a package was split, it brings all the parts.
pub fn join_transitional_packages(specs: &mut Vec<PackageSpec>) {
    let all: Vec<PackageSpec> = specs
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
