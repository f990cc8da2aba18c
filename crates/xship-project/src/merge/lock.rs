//! Gives a branch's Cargo.lock the changes that one pick made to the main branch's, and no others.
//!
//! A lock file does not say which versions a crate requires. So the merge first proposes to leave
//! every other crate where the branch has it. If Cargo then finds one too old, that one moves to
//! the version that the pick was tested with.

use std::collections::{BTreeMap, BTreeSet};

use cargo_metadata::Package;
use xship_base::pattern;

use super::lock_graph::{Crate, Graph, Slot};

pub struct LockMerge<'a> {
    before: Graph,
    after: Graph,
    branch: Graph,
    /// The crates that take the version which they have after the pick.
    moved: BTreeSet<Slot>,
    /// Crates that Cargo needs, though no dependency in the three files leads to them.
    extra: BTreeSet<Slot>,
    /// The workspace's members after the pick. Empty if they are unknown.
    members: &'a [Package],
}

pub struct Proposal {
    pub text: String,
    /// Whether the three files and the manifests prove it right, without Cargo.
    pub is_certain: bool,
    graph: Graph,
}

/// What to make of the lock file that Cargo wrote in place of a proposal.
pub enum Review {
    Accept,
    /// The merge has learnt what else must move, and has a new proposal.
    ProposeAgain,
    /// Cargo dropped one of the pick's versions. `cargo update SPEC --precise` must put it back.
    Insist {
        spec: String,
        precise: String,
    },
    Reject,
}

impl<'a> LockMerge<'a> {
    pub fn new(before: &str, after: &str, branch: &str, members: &'a [Package]) -> Option<Self> {
        let mut merge = Self {
            before: Graph::parse(before)?,
            after: Graph::parse(after)?,
            branch: Graph::parse(branch)?,
            moved: BTreeSet::new(),
            extra: BTreeSet::new(),
            members,
        };
        merge.moved = merge.own_moves()?;
        merge.moved.extend(merge.required_by_manifests());
        Some(merge)
    }

    /// The pick's version changes that apply to the branch.
    fn own_moves(&self) -> Option<BTreeSet<Slot>> {
        let mut moved = BTreeSet::new();
        for (slot, new) in self
            .after
            .crates
            .iter()
            .filter(|(slot, _)| !slot.is_local())
        {
            let Some(old) = self
                .before
                .crates
                .get(slot)
                .filter(|it| !it.is_same_release(new))
            else {
                continue;
            };
            let Some(own) = self.branch.crates.get(slot) else {
                // The branch has another series of this crate, which may need a fix of its own.
                let is_twin =
                    |it: &Slot| it.name == slot.name && !self.before.crates.contains_key(it);
                if self.branch.crates.keys().any(is_twin) {
                    return None;
                }
                continue;
            };
            // Commits have no order that a lock file shows.
            let is_upgrade = slot.series.is_some() && new.version > old.version;
            let is_downgrade = slot.series.is_some() && new.version < old.version;
            if own.is_same_release(old) || (is_upgrade && own.version < new.version) {
                moved.insert(slot.clone());
            } else if !(own.is_same_release(new)
                || is_upgrade
                || is_downgrade && own.version < new.version)
            {
                return None;
            }
        }
        Some(moved)
    }

    /// The crates that are too old for the manifests on the branch, but new enough on main.
    fn required_by_manifests(&self) -> Vec<Slot> {
        let wanted: Vec<_> = self
            .members
            .iter()
            .flat_map(|it| &it.dependencies)
            .collect();
        let required = self.branch.crates.iter().filter(|(slot, own)| {
            self.after.crates.get(slot).is_some_and(|new| {
                let mut named = wanted
                    .iter()
                    .filter(|it| it.name == slot.name && !slot.is_local());
                named.any(|it| it.req.matches(&new.version) && !it.req.matches(&own.version))
            })
        });
        required.map(|(slot, _)| slot.clone()).collect()
    }

    pub fn propose(&self) -> Option<Proposal> {
        let mut is_certain = self.before.trailer == self.after.trailer;
        let mut crates = BTreeMap::new();
        let mut pending = self.roots();
        while let Some(slot) = pending.pop() {
            if crates.contains_key(&slot) {
                continue;
            }
            let (krate, is_sure) = self.merged(&slot)?;
            is_certain &= is_sure;
            pending.extend(krate.needs.iter().cloned());
            crates.insert(slot, krate);
        }
        let mut graph = self.branch.clone();
        graph.crates = crates;
        // The pick must not pass for applied when all that it changes is missing here.
        let is_missing = |(slot, new): (&Slot, &Crate)| {
            self.before
                .crates
                .get(slot)
                .is_some_and(|old| !old.is_same_release(new))
                && !slot.is_local()
                && !graph.crates.contains_key(slot)
        };
        if graph.crates == self.branch.crates && self.after.crates.iter().any(is_missing) {
            return None;
        }
        Some(Proposal {
            is_certain: is_certain
                && self.fits_manifests(&graph)
                && self.has_tested_versions(&graph),
            text: graph.to_text(),
            graph,
        })
    }

    fn roots(&self) -> Vec<Slot> {
        let (before, after) = (&self.before.crates, &self.after.crates);
        let kept = self.branch.crates.keys();
        let kept = kept.filter(|it| after.contains_key(it) || !before.contains_key(it));
        let local = kept.chain(after.keys().filter(|it| !before.contains_key(it)));
        let local = local.filter(|it| it.is_local());
        let all = self.branch.crates.keys().chain(after.keys());
        let members = all.filter(|it| self.member(it).is_some());
        let local = local.filter(|_| self.members.is_empty());
        local.chain(members).chain(&self.extra).cloned().collect()
    }

    fn member(&self, slot: &Slot) -> Option<&Package> {
        let mut members = self.members.iter().filter(|_| slot.is_local());
        members.find(|member| *member.name == slot.name)
    }

    /// One crate after the merge, and whether its list of dependencies is beyond doubt. That list
    /// depends on the crate's version, and on the features that the rest of the graph turns on.
    fn merged(&self, slot: &Slot) -> Option<(Crate, bool)> {
        let [old, new, own] =
            [&self.before, &self.after, &self.branch].map(|it| it.crates.get(slot));
        let is_moved = self.moved.contains(slot);
        let (mut krate, is_sure) = match (old, new, own) {
            (Some(old), Some(new), Some(own)) => {
                let is_comparable = slot.is_local() || own.is_same_release(old);
                let mut krate = if is_moved { new.clone() } else { own.clone() };
                if is_comparable || !is_moved && new.is_same_release(old) {
                    let removed = &old.needs - &new.needs;
                    krate.needs = &(&own.needs - &removed) | &(&new.needs - &old.needs);
                }
                if slot.is_local() && own.version == old.version {
                    krate.version = new.version.clone();
                }
                let is_untouched = !is_moved && old.needs == new.needs;
                (
                    krate,
                    is_comparable || is_untouched || own.needs == old.needs,
                )
            }
            (None, Some(new), Some(own)) => {
                let krate = if is_moved { new } else { own };
                (krate.clone(), own.needs == new.needs)
            }
            // Features that only the main branch uses may have given it more dependencies.
            (old, Some(new), None) => (new.clone(), old.is_none() || new.needs.is_empty()),
            // The pick dropped it, so what still leads to it may be out of date.
            (old, None, own) => (own?.clone(), old.is_none()),
        };
        if let Some(member) = self.member(slot) {
            krate.version = member.version.clone();
        }
        Some((krate, is_sure))
    }

    fn fits_manifests(&self, graph: &Graph) -> bool {
        self.members.iter().all(|member| {
            let mut crates = graph.crates.iter();
            let found = crates.find(|(slot, _)| slot.is_local() && slot.name == *member.name);
            found.is_some_and(|(_, krate)| {
                let meets = |slot: &Slot, wanted: &cargo_metadata::Dependency| {
                    let is_any = wanted.req.comparators.is_empty();
                    slot.name == wanted.name
                        && (is_any || wanted.req.matches(&graph.crates[slot].version))
                };
                let (needs, wanted) = (&krate.needs, &member.dependencies);
                needs
                    .iter()
                    .all(|slot| wanted.iter().any(|it| meets(slot, it)))
                    && wanted
                        .iter()
                        .all(|it| needs.iter().any(|slot| meets(slot, it)))
            })
        })
    }

    /// Whether each new dependency is at least as new, and has the same features, as on main.
    fn has_tested_versions(&self, graph: &Graph) -> bool {
        let names = |krate: &Crate| {
            krate
                .needs
                .iter()
                .map(|it| it.name.clone())
                .collect::<BTreeSet<_>>()
        };
        graph.crates.iter().all(|(slot, krate)| {
            let own = self.branch.crates.get(slot);
            let own = own.filter(|own| slot.is_local() || own.is_same_release(krate));
            let mut fresh = krate
                .needs
                .iter()
                .filter(|it| own.is_none_or(|own| !own.needs.contains(it)));
            fresh.all(|need| {
                let (here, tested) = (&graph.crates[need], self.after.crates.get(need));
                // A member's requirements are known, and have been checked.
                need.is_local()
                    || tested.is_none_or(|tested| {
                        (self.member(slot).is_some() || here.version >= tested.version)
                            && names(here).is_superset(&names(tested))
                    })
            })
        })
    }

    /// Learns from Cargo's complaint that a locked crate clashes with a requirement, and returns
    /// whether there is a new proposal. Cargo reports this when other crates use that one too.
    pub fn resolve_clash(&mut self, said: &str) -> bool {
        let clashing = pattern!(r"previously selected package `(\S+) v([^\s`]+)");
        // If that crate is the pick's own, another may hold it at the old version.
        let holding = pattern!(r#" = "=[^"]*"`[^\n]* of package `(\S+) v([^\s`]+)"#);
        for found in clashing
            .captures_iter(said)
            .chain(holding.captures_iter(said))
        {
            let is_named = |slot: &Slot, own: &Crate| {
                slot.name == found[1] && own.version.to_string() == found[2] && !slot.is_local()
            };
            let named = self
                .branch
                .crates
                .iter()
                .find(|(slot, own)| is_named(slot, own));
            if let Some((slot, own)) = named
                && self
                    .after
                    .crates
                    .get(slot)
                    .is_some_and(|new| new.version > own.version)
                && self.moved.insert(slot.clone())
            {
                return true;
            }
        }
        false
    }

    /// Cargo may correct lists of dependencies, but every version must come from one of the files.
    pub fn review(&mut self, proposal: &Proposal, by_cargo: &str) -> Review {
        let Some(result) = Graph::parse(by_cargo) else {
            return Review::Reject;
        };
        let is_in = |graph: &Graph, slot: &Slot| {
            graph
                .crates
                .get(slot)
                .is_some_and(|it| it.is_same_release(&result.crates[slot]))
        };
        let is_as_proposed = |slot: &Slot| slot.is_local() || is_in(&proposal.graph, slot);
        let changed: Vec<_> = result
            .crates
            .keys()
            .filter(|it| !is_as_proposed(it))
            .collect();
        let is_picked =
            |slot: &Slot| self.moved.contains(slot) || !self.branch.crates.contains_key(slot);
        for slot in changed.iter().filter(|it| is_picked(it)) {
            if let Some(wanted) = proposal.graph.crates.get(slot) {
                return Review::Insist {
                    spec: format!("{}@{}", slot.name, result.crates[slot].version),
                    precise: wanted.precise(),
                };
            }
        }
        // Cargo takes the newest version, whose own needs may go beyond those of the tested one.
        // So only what a proposed crate needs is moved, and the rest is asked about again.
        let proposed = result
            .crates
            .iter()
            .filter(|(slot, _)| is_as_proposed(slot));
        let needed: BTreeSet<_> = proposed.flat_map(|(_, krate)| &krate.needs).collect();
        if changed.iter().all(|it| is_in(&self.branch, it)) {
            return Review::Accept;
        }
        let mut has_learnt = false;
        for &slot in changed.iter().filter(|it| needed.contains(*it)) {
            let is_known = [&self.branch, &self.after]
                .iter()
                .any(|it| it.crates.contains_key(slot));
            if is_known && !proposal.graph.crates.contains_key(slot) {
                has_learnt |= self.extra.insert(slot.clone());
            } else if self.after.crates.contains_key(slot) {
                has_learnt |= self.moved.insert(slot.clone());
            }
        }
        if has_learnt {
            Review::ProposeAgain
        } else {
            Review::Reject
        }
    }
}
