//! An rpm's relations, as text.

use xship_base::error::{Error, Result};

use super::version;
use crate::manager::Adjust;
use crate::model::{Constraint, Format, Identity, Relation, RelationKind, Relations};

pub fn parse(text: &str, kind: RelationKind, adjust: Adjust) -> Result<Vec<Relation>> {
    let text = text.trim();
    if !text.starts_with('(') {
        return Relation::parse_list(text, kind, |constraint| {
            adjust(constraint)?;
            constraint.check(Format::Rpm, is_name(&constraint.name), ".+~_^")
        });
    }
    if is_rich(text) && (kind.is_request() || kind == RelationKind::Conflicts) {
        return Ok(vec![Relation::named(text)]);
    }
    let message =
        format!("`{text}` is not a relation: rpm does not take this rich dependency here");
    Err(Error::new(message)
        .help("write it as `(a if b)`, on one line, and not in provides or replaces"))
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric() || "_/".contains(c))
        && name.chars().all(|c| c.is_ascii_graphic())
        && name.matches('(').count() == name.matches(')').count()
}

/// Whether the text is one balanced group on one line.
fn is_rich(text: &str) -> bool {
    let mut depth = 0;
    text.len() > 2
        && text.char_indices().all(|(index, c)| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            !c.is_control() && (depth == 0) == (index + 1 == text.len())
        })
}

pub fn spell(relation: &Relation) -> String {
    let choice = |Constraint { name, version }: &Constraint| match version {
        None => name.clone(),
        Some((op, version)) => format!("{name} {} {version}", op.symbol()),
    };
    match &relation.0[..] {
        [only] => choice(only),
        all => format!(
            "({})",
            all.iter().map(choice).collect::<Vec<_>>().join(" or ")
        ),
    }
}

pub fn satisfies(version: &str, constraint: &Constraint) -> bool {
    constraint.version.as_ref().is_none_or(|(op, bound)| {
        // rpm compares the revision only if the relation has one.
        let bare = version.rsplit_once('-').filter(|_| !bound.contains('-'));
        op.accepts(version::compare(
            bare.map_or(version, |(bare, _)| bare),
            bound,
        ))
    })
}

/// dnf removes a package that another obsoletes. A conflict with its old versions has it upgraded.
pub fn spare_living_siblings(relations: &mut Relations, siblings: &[Identity]) {
    let outgrown = relations.extract(RelationKind::Replaces, |relation| {
        let old = &relation.0[0];
        siblings.iter().any(|sibling| {
            sibling.listed_name() == old.name
                && !satisfies(&version::text(&sibling.version).full, old)
        })
    });
    for relation in outgrown {
        relations.add(RelationKind::Conflicts, relation);
    }
}
