//! A deb's relations, and the transitional packages that let apt follow a rename.

use xship_base::error::Result;

use super::version;
use crate::manager::{Adjust, Siblings};
use crate::model::{
    Constraint, Format, Identity, Meta, Op, PackageName, Relation, RelationKind, Relations,
};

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

pub fn parse(text: &str, kind: RelationKind, adjust: Adjust) -> Result<Vec<Relation>> {
    Relation::parse_list(text, kind, |constraint| {
        adjust(constraint)?;
        constraint.check(Format::Deb, is_name(&constraint.name), ".+~-")
    })
}

fn is_name(name: &str) -> bool {
    let (bare, qualifier) = name.split_once(':').unwrap_or((name, "any"));
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word
                .chars()
                .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '+' | '-' | '.'))
    };
    is_word(bare) && is_word(qualifier) && !qualifier.contains(['+', '.'])
}

pub fn spell(relation: &Relation) -> String {
    let choice = |Constraint { name, version }: &Constraint| match version {
        None => name.clone(),
        Some((op @ (Op::Less | Op::Greater), version)) => {
            format!("{name} ({} {version})", op.symbol().repeat(2))
        }
        Some((op, version)) => format!("{name} ({} {version})", op.symbol()),
    };
    relation
        .0
        .iter()
        .map(choice)
        .collect::<Vec<_>>()
        .join(" | ")
}

pub fn satisfies(version: &str, constraint: &Constraint) -> bool {
    let bound = constraint.version.as_ref();
    bound.is_none_or(|(op, bound)| op.accepts(version::compare(version, bound)))
}

/// apt upgrades a package only to one of the same name. So each old name gets an empty package that
/// depends on the new one, and the new one is made to tolerate it.
pub fn transitional(
    id: &Identity,
    meta: &mut Meta,
    release: &Siblings,
) -> Vec<(PackageName, Meta)> {
    let version = version::text(&id.version).full;
    let relations = &mut meta.relations;
    let is_renamed = |relation: &&Relation| {
        let old = &relation.0[0];
        // Alternatives that all provide and replace one name rename nothing.
        relations.of(RelationKind::Breaks).contains(relation)
            && (old.version.is_none() || !satisfies(&version, old))
            && !VIRTUAL.contains(&old.name.as_str())
            && !release.provided.contains(&old.name)
    };
    let names: Vec<PackageName> = relations
        .of(RelationKind::Replaces)
        .iter()
        .filter(is_renamed)
        .filter_map(|relation| relation.0[0].name.parse().ok())
        .filter(|name| release.ids.iter().all(|sibling| sibling.name != *name))
        .collect();
    for name in &names {
        let any_version = Relation::named(name.as_str());
        for kind in [RelationKind::Breaks, RelationKind::Conflicts] {
            if !relations
                .extract(kind, |relation| *relation == any_version)
                .is_empty()
            {
                for op in [Op::Less, Op::Greater] {
                    relations.add(kind, Relation::versioned(name.as_str(), op, &version));
                }
            }
        }
    }
    let new = &id.name;
    let mut relations = Relations::default();
    relations.add(
        RelationKind::Depends,
        Relation::versioned(new.as_str(), Op::AtLeast, version),
    );
    let fields = || Meta {
        summary: format!("Transitional package for {new}"),
        description: format!("This package is now {new}. It is empty, and can be removed."),
        // apt takes this section as the sign to mark the new package as installed by hand.
        section: "oldlibs".to_owned(),
        priority: "optional".to_owned(),
        relations: relations.clone(),
        ..meta.clone()
    };
    names.into_iter().map(|name| (name, fields())).collect()
}
