//! Groups commits into the changes that landed, from one run of `git log`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Read};
use std::sync::mpsc;

use camino::Utf8PathBuf;
use xship_base::error::{Error, Result};
use xship_base::pattern;

use crate::checkout::Oid;
use crate::message::{Message, Name};
use crate::repo::Repo;

/// How many bytes of the log one thread parses at a time.
const BATCH: u64 = 256 << 10;

/// A merged pull request with its commits, or a commit that landed on its own.
#[derive(Clone, Debug)]
pub struct Change {
    pub id: Oid,
    pub parents: Vec<Oid>,
    /// The author's time and address, which a rebase keeps.
    pub authored: String,
    pub message: Message,
    /// The commits that a merge brought in, less those that are changes of their own.
    pub members: Vec<Change>,
}

/// The author's time and address, and the title. A backport keeps these even if its patch differs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Authorship(String, String);

impl Change {
    pub fn authorship(&self) -> Authorship {
        // A backport's title often opens with its branch, as in `[1.4] Fix it`.
        let mut title = self.message.title.clone();
        if title.starts_with('[') {
            title = pattern!(r"^\[[^\]]*[0-9]\.[0-9x][^\]]*\] *")
                .replace(&title, "")
                .into_owned();
        }
        Authorship(self.authored.clone(), title)
    }

    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        let pull = self.message.pr.map(Name::Pull);
        pull.into_iter().chain([Name::Commit(self.id.clone())])
    }
}

impl Repo<'_> {
    /// The changes that `tips` hold and `without` does not, in the order in which they landed.
    pub fn changes(&self, tips: &[Oid], without: &[Oid]) -> Result<Vec<Change>> {
        let excluded = without.iter().map(|id| format!("^{id}"));
        let commits = self.log(&[], tips.iter().map(Oid::to_string).chain(excluded))?;
        let reaches_root = commits.iter().any(|commit| commit[0].parents.is_empty());
        if reaches_root && self.checkout.plain.is_shallow()? {
            return Err(Error::new(
                "this is a shallow clone, which lacks the history that is needed",
            )
            .help("run `git fetch --unshallow --tags`; in CI, set fetch-depth to 0"));
        }
        Ok(group(commits, tips))
    }

    /// Those of the commits that this clone has, each on its own.
    pub fn commits<'a>(&self, ids: impl IntoIterator<Item = &'a Oid>) -> Result<Vec<Change>> {
        let mut ids = ids.into_iter().map(Oid::to_string).peekable();
        if ids.peek().is_none() {
            return Ok(Vec::new());
        }
        let commits = self.log(&["--no-walk=unsorted", "--ignore-missing"], ids)?;
        Ok(commits.into_iter().flatten().collect())
    }

    /// Returns one change for each commit, or several where a bot merged a batch.
    fn log(
        &self,
        flags: &[&str],
        revisions: impl Iterator<Item = String>,
    ) -> Result<Vec<Vec<Change>>> {
        let log = self
            .checkout
            .git(["log", "-z", "--format=%H %P%n%at %ae%n%B"])
            .args(flags)
            .args(["--stdin", "--"])
            // Otherwise git flushes the pipe after every commit.
            .env("GIT_FLUSH", "0")
            .input_lines(revisions);
        let conventional = self.config.notes.conventional;
        let parse = |record: &str| {
            let (ids, rest) = record.split_once('\n')?;
            let (authored, text) = rest.split_once('\n')?;
            let mut ids = ids.split_whitespace().map(Oid::from);
            let (id, parents) = (ids.next()?, ids.collect::<Vec<_>>());
            let change = |mut message: Message| {
                if conventional {
                    message.read_conventional(&crate::body::clean(text));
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
        };
        // Each batch is parsed while git prints the next.
        log.stream(|mut output| {
            let (sender, parsed) = mpsc::channel();
            rayon::in_place_scope(|scope| {
                let mut rest = Vec::new();
                for place in 0.. {
                    let is_last = (&mut output).take(BATCH).read_to_end(&mut rest)? == 0;
                    let end = rest.iter().rposition(|&byte| byte == 0 || is_last);
                    let unfinished = rest.split_off(end.map_or(0, |end| end + 1));
                    let (batch, sender) =
                        (std::mem::replace(&mut rest, unfinished), sender.clone());
                    scope.spawn(move |_| {
                        let text = String::from_utf8_lossy(&batch);
                        let commits: Vec<_> = text.split('\0').filter_map(parse).collect();
                        let _ = sender.send((place, commits));
                    });
                    if is_last {
                        break;
                    }
                }
                io::Result::Ok(())
            })?;
            let batches: BTreeMap<usize, _> = parsed.try_iter().collect();
            Ok(batches.into_values().flatten().collect())
        })
    }

    /// The files that each commit changed against its first parent.
    pub fn touched(&self, commits: &HashSet<&Oid>) -> Result<HashMap<Oid, Vec<Utf8PathBuf>>> {
        let listed = self
            .checkout
            .git(DIFF_EACH)
            .args(["--raw", "-z"])
            .input_lines(commits)
            .read()?;
        let mut touched = HashMap::<Oid, Vec<_>>::new();
        let (mut fields, mut commit) = (listed.split_terminator('\0'), "");
        while let Some(field) = fields.next() {
            if field.starts_with(':') {
                let files = touched.entry(commit.into()).or_default();
                files.extend(fields.next().map(Utf8PathBuf::from));
            } else {
                commit = field;
            }
        }
        Ok(touched)
    }
}

/// Frees a long history on another thread, since that takes as long as printing the result.
pub fn discard(history: impl Send + 'static) {
    std::thread::spawn(move || drop(history));
}

/// Compares each commit on the standard input with its first parent.
pub const DIFF_EACH: [&str; 6] = [
    "diff-tree",
    "--stdin",
    "-r",
    "--root",
    "--no-renames",
    "--diff-merges=first-parent",
];

/// Walks first parents first, so that a commit belongs to the earliest merge that holds it.
fn group(mut commits: Vec<Vec<Change>>, tips: &[Oid]) -> Vec<Change> {
    enum Visit {
        Enter(usize, Option<usize>),
        Leave(usize, Option<usize>),
    }
    let index: HashMap<&Oid, usize> = commits
        .iter()
        .map(|commit| &commit[0].id)
        .zip(0..)
        .collect();
    let starts = tips.iter().rev().filter_map(|tip| index.get(tip));
    let mut stack: Vec<_> = starts.map(|&at| Visit::Enter(at, None)).collect();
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
                    stack.extend(index.get(parent).map(|&parent| Visit::Enter(parent, owner)));
                }
            }
            Visit::Leave(at, owner) => order.push((at, owner)),
        }
    }
    let mut changes = Vec::new();
    for (at, owner) in order {
        for change in std::mem::take(&mut commits[at]) {
            let message = &change.message;
            let stands_alone =
                change.is_merge() || (message.pr.is_some() && !message.is_backport());
            match owner.map(|owner| &mut commits[owner][..]) {
                // A merge that only joins two lines of work is no change: its commits are.
                _ if change.is_merge() && !is_own_change(message) => {}
                Some([owner]) if !stands_alone => owner.members.push(change),
                // Nothing says which pull request of a batch a commit came with.
                Some(_) if !stands_alone && !message.statement.answered() => {}
                _ => changes.push(change),
            }
        }
    }
    changes
}

/// Whether a merge is a change in itself, and does not merely join two lines of work.
fn is_own_change(message: &Message) -> bool {
    message.pr.is_some() || message.statement.answered() || message.is_backport()
}
