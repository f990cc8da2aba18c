//! What one change did to a changelog, entry by entry.

use std::collections::{BTreeSet, HashMap};

use semver::Version;

use super::outline::{Node, Outline, Role};

/// A change to more nodes than this has reorganised the file, and is left to a person.
const MOST_NODES: usize = 300;
/// The share of words that two entries must have in common to count as one that was edited.
const ALIKE: f64 = 0.6;

/// Each number is an index into the nodes of the old or the new changelog. Pairs are (old, new).
#[derive(Default)]
pub struct Difference {
    pub added: Vec<usize>,
    pub removed: Vec<usize>,
    /// The same words under another heading.
    pub moved: Vec<(usize, usize)>,
    pub edited: Vec<(usize, usize)>,
    /// Other words in the same place: a rewording, or a new entry in place of an old one.
    pub replaced: Vec<(usize, usize)>,
}

impl Difference {
    pub fn between(old: &Outline, new: &Outline) -> Option<Self> {
        let mut difference = Self {
            added: only_in(new, old),
            removed: only_in(old, new),
            ..Self::default()
        };
        if difference.added.len() + difference.removed.len() > MOST_NODES {
            return None;
        }
        let mut pair = |score: &dyn Fn(&Node, &Node) -> Option<f64>| {
            difference.pair_off(|a, b| score(&old.nodes[a], &new.nodes[b]))
        };
        let are_comparable = |a: &Node, b: &Node| {
            a.is_entry() && b.is_entry() && !a.is_placeholder() && !b.is_placeholder()
        };
        let share_section = |a: &Node, b: &Node| version(old, a) == version(new, b);
        let moved = pair(&|a, b| (are_comparable(a, b) && a.text == b.text).then_some(1.0));
        let edited = pair(&|a, b| {
            let are_titles = a.role == Role::Section && b.role == Role::Section;
            let score = if are_titles { 1.0 } else { likeness(a, b) };
            let may_pair = are_titles || are_comparable(a, b);
            (may_pair && share_section(a, b) && score >= ALIKE).then_some(score)
        });
        let replaced = pair(&|a, b| {
            let is_same_place = share_section(a, b) && place(old, a) == place(new, b);
            (are_comparable(a, b) && is_same_place).then_some(1.0)
        });
        Some(Self {
            moved,
            edited,
            replaced,
            ..difference
        })
    }

    /// Takes the best-scoring pairs out of `removed` and `added`, and returns them in file order.
    fn pair_off(&mut self, score: impl Fn(usize, usize) -> Option<f64>) -> Vec<(usize, usize)> {
        let mut scored = Vec::new();
        for &old in &self.removed {
            scored.extend(
                self.added
                    .iter()
                    .filter_map(|&new| Some((score(old, new)?, old, new))),
            );
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut pairs = Vec::new();
        for (_, old, new) in scored {
            if self.removed.contains(&old) && self.added.contains(&new) {
                self.removed.retain(|&it| it != old);
                self.added.retain(|&it| it != new);
                pairs.push((old, new));
            }
        }
        pairs.sort();
        pairs
    }
}

/// The nodes of `one` that `other` does not have under the same headings.
pub fn only_in(one: &Outline, other: &Outline) -> Vec<usize> {
    fn key<'a>(log: &'a Outline, node: &'a Node) -> impl Eq + std::hash::Hash + 'a {
        (version(log, node), &node.path, &node.text)
    }
    let mut counts = HashMap::<_, usize>::new();
    for node in &other.nodes {
        *counts.entry(key(other, node)).or_default() += 1;
    }
    let mut is_extra = |node| match counts.get_mut(&key(one, node)) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    (0..one.nodes.len())
        .filter(|&at| is_extra(&one.nodes[at]))
        .collect()
}

/// The outer `None` is for text outside every section, and the inner one for "Unreleased".
pub fn version<'a>(log: &'a Outline, node: &Node) -> Option<Option<&'a Version>> {
    log.section_of(node).map(|section| section.version.as_ref())
}

/// The headings above a node, and the name of the sibling before it.
fn place<'a>(log: &'a Outline, node: &'a Node) -> (&'a [String], Option<&'a str>) {
    let earlier = log
        .children(node.parent)
        .take_while(|it| it.span.start < node.span.start);
    (
        &node.path[..node.path.len().saturating_sub(1)],
        earlier.last().map(Node::name),
    )
}

fn words(node: &Node) -> BTreeSet<&str> {
    // The words of an address are the same in every link.
    let words = node
        .text
        .split(|c: char| c.is_whitespace() || "()[]".contains(c));
    let words = words.filter(|word| !word.contains("://"));
    let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    words.filter(|word| !word.is_empty()).collect()
}

/// From 0 to 1. An entry that was only extended scores at least `ALIKE`.
fn likeness(old: &Node, new: &Node) -> f64 {
    let (old, new) = (words(old), words(new));
    let shared = old.intersection(&new).count();
    let score = 2.0 * shared as f64 / (old.len() + new.len()).max(1) as f64;
    if shared == old.len() && shared >= 3 {
        score.max(ALIKE)
    } else {
        score
    }
}

/// Whether an edit only corrects spelling, markup or an address.
pub fn is_cosmetic(old: &Node, new: &Node) -> bool {
    let (old, new) = (words(old), words(new));
    let (gone, come) = (&old - &new, &new - &old);
    let is_respelled = |word: &&str| {
        let is_near = |old: &&str| strsim::osa_distance(old, word) <= 2;
        !word.contains(|c: char| c.is_ascii_digit()) && gone.iter().any(is_near)
    };
    come.iter().all(is_respelled)
}
