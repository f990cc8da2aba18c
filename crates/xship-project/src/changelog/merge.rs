//! Repeats on a release branch's changelog what one change did to the main branch's.
//!
//! git goes by the lines around an entry. On the branch those are missing, or have been released.
//! Each step here returns `None` where the right result is not certain.

use std::collections::BTreeSet;

use super::difference::{Difference, is_cosmetic, only_in, version};
use super::insert::Place;
use super::outline::{Definition, Node, Outline, Role};

/// Applies the change from `before` to `after` to the `branch`'s changelog.
///
/// `by_git` is git's result, if it met no conflict. That is kept if it has the right entries in
/// the right places.
pub fn merge(before: &str, after: &str, branch: &str, by_git: Option<&str>) -> Option<String> {
    let (before, after) = (Outline::parse(before), Outline::parse(after));
    let change = Change {
        difference: Difference::between(&before, &after)?,
        before,
        after,
    };
    let merged = change.apply(Outline::parse(branch));
    let Some(by_git) = by_git.map(Outline::parse) else {
        return Some(merged?.log.text);
    };
    let result = match merged {
        Some(merged) if !is_equivalent(&merged, &by_git) => merged,
        Some(_) => by_git,
        None => change.relocate(&Outline::parse(branch), by_git)?,
    };
    Some(result.log.text)
}

fn is_equivalent(a: &Outline, b: &Outline) -> bool {
    let has_more = |a: &Outline, b| only_in(a, b).into_iter().any(|at| a.nodes[at].is_entry());
    !has_more(a, b)
        && !has_more(b, a)
        && a.definitions
            .iter()
            .all(|it| b.definition(&it.label).is_some())
}

struct Change {
    before: Outline,
    after: Outline,
    difference: Difference,
}

impl Change {
    fn apply(&self, mut log: Outline) -> Option<Outline> {
        let Difference {
            added,
            removed,
            moved,
            edited,
            replaced,
        } = &self.difference;
        let markup = |log: &Outline| log.markup.iter().cloned().collect::<BTreeSet<_>>();
        let is_empty = [moved, edited, replaced]
            .iter()
            .all(|pairs| pairs.is_empty())
            && added.is_empty()
            && removed.is_empty()
            && self.changed_definitions().next().is_none();
        if is_empty || markup(&self.before) != markup(&self.after) || self.makes_a_release() {
            return None;
        }
        let mut arriving: BTreeSet<usize> = added.iter().copied().collect();
        let mut leaving: BTreeSet<usize> = removed.iter().copied().collect();
        for &(old, new) in moved {
            let (source, target) = (&self.before.nodes[old], &self.after.nodes[new]);
            let place = log.place_for(&self.after, target);
            if log
                .find(log.place_for(&self.before, source), &source.path)
                .is_some()
            {
                leaving.insert(old);
                arriving.insert(new);
            } else if matches!(place, Place::Release(_)) && log.find(place, &target.path).is_none()
            {
                return None;
            }
        }
        for &old in leaving.iter().rev() {
            self.remove(&mut log, &self.before.nodes[old])?;
        }
        let adds_entries = added.iter().any(|&at| self.after.nodes[at].is_entry());
        for &(old, new) in edited.iter().chain(replaced) {
            let (source, target) = (&self.before.nodes[old], &self.after.nodes[new]);
            if !self.edit(&mut log, source, target)? {
                // The branch lacks the entry, so the edit is about another change of main's.
                let is_aside = adds_entries || is_cosmetic(source, target);
                (is_aside && source.is_entry() && !replaced.contains(&(old, new))).then_some(())?;
            }
        }
        for node in arriving.iter().map(|&at| &self.after.nodes[at]) {
            if node.role == Role::Section {
                self.add_patch_release(&mut log, node);
            } else if node.is_entry() && !node.is_placeholder() {
                self.add(&mut log, node)?;
            } else if node.section.is_none() {
                return None;
            }
        }
        let written = arriving
            .into_iter()
            .chain(edited.iter().chain(replaced).map(|pair| pair.1));
        self.update_definitions(&mut log, &written.collect::<Vec<_>>())?;
        Some(log)
    }

    /// Whether the change moves entries into a new release's section.
    fn makes_a_release(&self) -> bool {
        self.difference.moved.iter().any(|&(_, new)| {
            let section = self.after.section_of(&self.after.nodes[new]);
            let released = section
                .filter(|it| !it.is_pending)
                .and_then(|it| it.version.as_ref());
            released.is_some_and(|version| self.before.log.section(version).is_none())
        })
    }

    fn add(&self, log: &mut Outline, node: &Node) -> Option<()> {
        let place = log.place_for(&self.after, node);
        // A backport that was adapted by hand may have the entry under another heading.
        let is_there = node.role == Role::Item
            && node.end == node.span.end
            && log.nodes_in(place).any(|(_, it)| it.text == node.text)
            && !self.before.nodes.iter().any(|it| it.text == node.text)
            && self
                .after
                .nodes
                .iter()
                .filter(|it| it.text == node.text)
                .count()
                == 1;
        if !is_there {
            log.copy(&self.after, node, place)?;
        }
        Some(())
    }

    /// Copies the heading of a new release, if it is the next one in the branch's own series.
    fn add_patch_release(&self, log: &mut Outline, heading: &Node) {
        if let Some(section) = self.after.section_of(heading).filter(|it| !it.is_pending)
            && let Some(new) = &section.version
            && let Some(newest) = log.log.sections.iter().find(|it| it.version.is_some())
            && let Some(last) = &newest.version
            && (new.major, new.minor) == (last.major, last.minor)
            && new > last
        {
            let at = log.log.start_of(newest);
            log.insert_block(at, &self.after.log.slice(heading.span.clone()));
        }
    }

    fn remove(&self, log: &mut Outline, node: &Node) -> Option<()> {
        let place = log.place_for(&self.before, node);
        if node.role == Role::Section {
            return (place == Place::Upcoming).then_some(());
        }
        let found = log.find(place, &node.path).map(|at| &log.nodes[at]);
        // A heading stays while the branch has entries of its own under it.
        if let Some(found) = found.filter(|it| it.end == it.span.end) {
            log.delete(found.span.clone());
        }
        Some(())
    }

    /// Makes the same edit in `log`, and returns whether `log` has the entry.
    fn edit(&self, log: &mut Outline, old: &Node, new: &Node) -> Option<bool> {
        let place = log.place_for(&self.before, old);
        if old.role == Role::Section {
            let same = |it: &&Node| it.role == Role::Section && it.text == old.text;
            let span = log.nodes.iter().find(same)?.span.clone();
            log.replace(span, &self.after.log.slice(new.span.clone()));
            return Some(true);
        }
        let named = |name: &str| log.nodes_in(place).find(|(_, it)| it.name() == name);
        let mut found = log
            .find(place, &old.path)
            .or(named(old.name()).map(|it| it.0));
        if found.is_none() && named(new.name()).is_some() {
            return Some(true);
        }
        if found.is_none() && place == Place::Upcoming {
            // The branch may have released the entry. A new claim does not belong in that release.
            found = log.nodes.iter().position(|it| {
                let is_own = |version| self.before.log.section(version).is_none();
                it.name() == old.name() && version(log, it).flatten().is_some_and(is_own)
            });
            (found.is_none() || is_cosmetic(old, new)).then_some(())?;
        }
        let Some(at) = found else {
            return Some(false);
        };
        let here = &log.nodes[at];
        let parent = here.parent.map_or(here, |at| &log.nodes[at]);
        let (_, text) = log.restyled(&self.after, new, parent, Some(here));
        let has_moved = old.path[..old.path.len() - 1] != new.path[..new.path.len() - 1];
        if has_moved && here.path == old.path && here.end == here.span.end {
            log.delete(here.span.clone());
            log.copy(&self.after, new, place)?;
        } else {
            log.replace(here.span.clone(), &text);
        }
        Some(true)
    }

    /// The link definitions that the change adds or alters, other than those of headings.
    fn changed_definitions(&self) -> impl Iterator<Item = &Definition> {
        self.after.definitions.iter().filter(|new| {
            let old = self.before.definition(&new.label);
            old.is_none_or(|old| old.address != new.address) && new.label != "[unreleased]"
        })
    }

    /// Brings the definitions that the `written` nodes use, and follows changes to the others.
    fn update_definitions(&self, log: &mut Outline, written: &[usize]) -> Option<()> {
        let is_used = |log: &Outline, label: &str| {
            let uses =
                |node: &Node| node.text.contains('[') && node.text.to_lowercase().contains(label);
            log.nodes.iter().any(uses)
        };
        let written = written
            .iter()
            .map(|&at| self.after.nodes[at].text.to_lowercase());
        let written: String = written.collect();
        let changed: Vec<_> = self.changed_definitions().map(|it| &it.label).collect();
        for new in &self.after.definitions {
            let is_wanted = changed.contains(&&new.label) || written.contains(&new.label);
            if !is_wanted || new.label == "[unreleased]" || !is_used(log, &new.label) {
                continue;
            }
            let line = self.after.log.slice(new.span.clone());
            match log.definition(&new.label) {
                None => self.add_definition(log, new, &line),
                Some(own) if own.address == new.address => {}
                Some(own) => {
                    // Otherwise the branch uses this label for something else.
                    (self.before.definition(&new.label)?.address == own.address).then_some(())?;
                    log.replace(own.span.clone(), &line);
                }
            }
        }
        for old in &self.before.definitions {
            if self.after.definition(&old.label).is_none()
                && let Some(own) = log.definition(&old.label)
                && !is_used(log, &old.label)
            {
                log.delete(own.span.clone());
            }
        }
        Some(())
    }

    fn add_definition(&self, log: &mut Outline, new: &Definition, line: &str) {
        // Some files define a section's links below its entries, and others at the very end.
        let mut later = self
            .after
            .nodes
            .iter()
            .filter(|it| it.span.start > new.span.start);
        let user = log
            .nodes
            .iter()
            .find(|it| it.text.to_lowercase().contains(&new.label));
        let section = user
            .and_then(|it| it.section)
            .filter(|_| later.any(|it| it.role == Role::Section));
        let (start, end) = match section {
            Some(at) => {
                let next = log.log.sections.get(at + 1);
                (
                    log.log.sections[at].end,
                    next.map_or(usize::MAX, |it| it.heading.start),
                )
            }
            None => (log.nodes.last().map_or(0, |it| it.span.end), usize::MAX),
        };
        let is_near = |it: &&Definition| (start..end).contains(&it.span.start);
        let earlier = self
            .after
            .definitions
            .iter()
            .take_while(|it| it.span.start < new.span.start);
        let previous = earlier
            .filter_map(|it| log.definition(&it.label))
            .filter(is_near)
            .last();
        match previous.or(log.definitions.iter().rfind(is_near)) {
            Some(above) => log.replace(above.span.end..above.span.end, &format!("\n{line}")),
            None => log.insert_block(start, line),
        }
    }

    /// Keeps git's result, but moves new entries out of releases that the branch has already made.
    fn relocate(&self, branch: &Outline, mut log: Outline) -> Option<Outline> {
        let added = self
            .difference
            .added
            .iter()
            .map(|&at| &self.after.nodes[at]);
        let added = added.filter(|it| branch.place_for(&self.after, it) == Place::Upcoming);
        let mut misplaced = Vec::new();
        for node in added.rev() {
            let strays = only_in(&log, branch).into_iter().map(|at| &log.nodes[at]);
            let mut strays = strays.filter(|it| {
                let section = version(&log, it)
                    .flatten()
                    .and_then(|it| branch.log.section(it));
                section.is_some_and(|section| !section.is_pending)
            });
            if let Some(stray) = strays.find(|it| it.text == node.text) {
                log.delete(stray.span.clone());
                misplaced.push(node);
            }
        }
        for node in misplaced.into_iter().rev().filter(|node| node.is_entry()) {
            log.copy(&self.after, node, Place::Upcoming)?;
        }
        Some(log)
    }
}
