//! Reads the output of `git log`, and groups its commits into the changes that landed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Read};
use std::sync::mpsc;

use crate::change::Change;
use crate::message::Message;
use crate::{Oid, body};

/// With `-z`, this makes git print what [`read`] takes.
pub const FORMAT: &str = "--format=%H %P%n%at %ae%n%B";
/// How many bytes of the log one thread parses at a time.
const BATCH: u64 = 256 << 10;

/// One change, or several where a bot merged a batch of pull requests.
pub type Commit = Vec<Change>;

/// The commits that some tips hold and some others do not.
pub struct History {
    /// In the order in which they landed.
    pub changes: Vec<Change>,
    /// Where the walk from the tips stopped. All else that the tips hold lies behind these.
    pub boundary: Vec<Oid>,
}

/// Each batch of bytes is parsed while git prints the next.
pub fn read(output: &mut dyn Read, conventional: bool) -> io::Result<Vec<Commit>> {
    let (sender, parsed) = mpsc::channel();
    rayon::in_place_scope(|scope| {
        let mut rest = Vec::new();
        for place in 0_usize.. {
            rest.reserve(BATCH as usize);
            let is_last = output.take(BATCH).read_to_end(&mut rest)? == 0;
            let end = rest.iter().rposition(|&byte| byte == 0 || is_last);
            let unfinished = rest.split_off(end.map_or(0, |end| end + 1));
            let (batch, sender) = (std::mem::replace(&mut rest, unfinished), sender.clone());
            scope.spawn(move |_| {
                let text = String::from_utf8_lossy(&batch);
                let commits = text.split('\0').filter_map(|it| parse(it, conventional));
                let _ = sender.send((place, commits.collect::<Vec<_>>()));
            });
            if is_last {
                break;
            }
        }
        io::Result::Ok(())
    })?;
    let batches: BTreeMap<_, _> = parsed.try_iter().collect();
    Ok(batches.into_values().flatten().collect())
}

fn parse(record: &str, conventional: bool) -> Option<Commit> {
    let (ids, rest) = record.split_once('\n')?;
    let (authored, text) = rest.split_once('\n')?;
    let mut ids = ids.split_ascii_whitespace().map(Oid::from);
    let (id, parents) = (ids.next()?, ids.collect::<Vec<_>>());
    let change = |mut message: Message| {
        if conventional {
            message.read_conventional(&body::clean(text));
        }
        Change {
            id: id.clone(),
            parents: parents.clone(),
            authored: authored.to_owned(),
            message,
            members: Vec::new(),
        }
    };
    Some(Message::parse(text).into_iter().map(change).collect())
}

/// Walks first parents first, so that a commit belongs to the earliest merge that holds it.
pub fn group(mut commits: Vec<Commit>, tips: &[Oid]) -> History {
    enum Visit {
        Enter(usize, Option<usize>),
        Leave(usize, Option<usize>),
    }
    let index: HashMap<&Oid, usize> = commits
        .iter()
        .map(|commit| &commit[0].id)
        .zip(0..)
        .collect();
    let mut boundary = BTreeSet::new();
    let mut enter = |id: &Oid, owner| {
        let found = index.get(id).map(|&at| Visit::Enter(at, owner));
        boundary.extend(found.is_none().then(|| id.clone()));
        found
    };
    let mut stack: Vec<_> = tips
        .iter()
        .rev()
        .filter_map(|tip| enter(tip, None))
        .collect();
    let mut seen = vec![false; commits.len()];
    let mut order = Vec::with_capacity(commits.len());
    while let Some(visit) = stack.pop() {
        match visit {
            Visit::Enter(at, _) if seen[at] => {}
            Visit::Enter(at, owner) => {
                seen[at] = true;
                stack.push(Visit::Leave(at, owner));
                let commit = &commits[at][0];
                for (rank, parent) in commit.parents.iter().enumerate().rev() {
                    let owns = rank > 0 && is_own_change(&commit.message);
                    let owner = if owns { Some(at) } else { owner };
                    stack.extend(enter(parent, owner));
                }
            }
            Visit::Leave(at, owner) => order.push((at, owner)),
        }
    }
    let mut changes = Vec::with_capacity(order.len());
    for (at, owner) in order {
        for change in std::mem::take(&mut commits[at]) {
            let message = &change.message;
            let stands_alone =
                change.is_merge() || (message.pr.is_some() && !message.is_backport());
            match owner.map(|owner| &mut commits[owner][..]) {
                // A merge that only joins two lines of work is no change: its commits are.
                _ if change.is_merge() && !is_own_change(message) => {}
                Some([owner]) if !stands_alone => {
                    // Most merges bring one commit, and a first push would make room for four.
                    owner
                        .members
                        .reserve_exact(usize::from(owner.members.is_empty()));
                    owner.members.push(change);
                }
                // Nothing says which pull request of a batch a commit came with.
                Some(_) if !stands_alone && !message.statement.answered() => {}
                _ => changes.push(change),
            }
        }
    }
    History {
        changes,
        boundary: boundary.into_iter().collect(),
    }
}

/// Whether a merge is a change in itself, and does not merely join two lines of work.
fn is_own_change(message: &Message) -> bool {
    message.pr.is_some() || message.statement.answered() || message.is_backport()
}
