//! Chooses the packages that go into one root together.

use std::collections::BTreeSet;

use xship_package::model::RelationKind;

use super::package::{Candidate, words};

pub type Group<'a> = Vec<&'a Candidate>;

/// As few groups as the chosen packages' conflicts allow. Each has what they need of `all`.
pub fn split<'a>(all: &[&'a Candidate], is_chosen: impl Fn(&Candidate) -> bool) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    for package in all.iter().filter(|it| is_chosen(it)) {
        let needed = with_dependencies(vec![package], all);
        let fits = |group: &&mut Group| {
            let clash = |a: &&Candidate| group.iter().any(|b| a.excludes(b) || b.excludes(a));
            !needed.iter().any(clash)
        };
        match groups.iter_mut().find(fits) {
            Some(group) => {
                group.retain(|held| !needed.iter().any(|it| it.name() == held.name()));
                group.extend(needed);
            }
            None => groups.push(needed),
        }
    }
    groups
}

/// The packages of the old release that a group upgrades or replaces.
pub fn predecessors<'a>(group: &[&Candidate], old: &[&'a Candidate]) -> Group<'a> {
    let same_name = |old: &Candidate| group.iter().any(|new| new.name() == old.name());
    let is_replaced = |old: &Candidate| {
        let replaced = group
            .iter()
            .flat_map(|it| it.relations(&[RelationKind::Replaces]));
        replaced.flat_map(words).any(|name| name == old.name())
    };
    let groups = split(old, |it| same_name(it) || is_replaced(it));
    let closest = groups
        .into_iter()
        .max_by_key(|it| it.iter().any(|it| same_name(it)));
    closest.unwrap_or_default()
}

/// The dependencies that the group does not meet itself.
pub fn outside_needs(group: &[&Candidate]) -> BTreeSet<String> {
    let all = group.iter().flat_map(|it| it.dependencies());
    let unmet = all.filter(|relation| !group.iter().any(|it| it.answers(relation)));
    unmet.map(String::from).collect()
}

fn with_dependencies<'a>(mut group: Group<'a>, all: &[&'a Candidate]) -> Group<'a> {
    let mut next = 0;
    while let Some(&package) = group.get(next) {
        for relation in package.dependencies() {
            if !group.iter().any(|it| it.answers(relation)) {
                group.extend(all.iter().find(|it| it.answers(relation)));
            }
        }
        next += 1;
    }
    group
}
