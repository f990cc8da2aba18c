//! Drops each change that was reverted within a range, together with its revert.

use std::collections::{HashMap, HashSet};

use crate::entries::{ByName, Entry};
use crate::message::Name;

/// Works from the newest back, so that a reverted revert leaves the first change standing.
pub fn cancel(entries: Vec<Entry>) -> Vec<Entry> {
    if entries.iter().all(|entry| entry.reverts.is_empty()) {
        return entries;
    }
    let numbered = || entries.iter().enumerate();
    let wholes: ByName<usize> = numbered()
        .flat_map(|(at, entry)| entry.names.iter().map(move |name| (name.clone(), at)))
        .collect();
    let parts: ByName<usize> = numbered()
        .flat_map(|(at, entry)| {
            entry
                .members
                .iter()
                .map(move |id| (Name::Commit(id.clone()), at))
        })
        .collect();
    let mut gone = vec![false; entries.len()];
    // How many commits of a pull request have been reverted one by one, and by what.
    let mut partly_reverted = HashMap::<usize, (usize, Vec<usize>)>::new();
    for (at, entry) in numbered().rev() {
        if gone[at] {
            continue;
        }
        let (mut undid_pull, mut unmatched) = (false, false);
        let mut undone = Vec::new();
        for name in entry.reverts.iter().collect::<HashSet<_>>() {
            let before = undone.len();
            undone.extend(wholes.get(name).iter().filter(|&&target| target < at));
            let mut matched = undone.len() > before;
            undid_pull |= matched && matches!(name, Name::Pull(_));
            for &target in parts.get(name).iter().filter(|&&target| target < at) {
                let (count, reverts) = partly_reverted.entry(target).or_default();
                *count += 1;
                reverts.extend(entry.is_revert.then_some(at));
                if *count == entries[target].members.len() {
                    undone.push(target);
                    undone.append(reverts);
                    matched = true;
                }
            }
            unmatched |= !matched;
        }
        gone[at] = entry.is_revert && (undid_pull || !unmatched);
        undone
            .into_iter()
            .for_each(|target: usize| gone[target] = true);
    }
    let kept = entries.into_iter().zip(gone).filter(|(_, gone)| !gone);
    kept.map(|(entry, _)| entry).collect()
}
