//! Each fix against each supported release branch.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;
use serde::Serialize;
use xship_base::error::{Error, Result};
use xship_changes::Oid;
use xship_changes::entries::Entry;
use xship_changes::markdown::escape;
use xship_changes::message::Name;
use xship_project::config::history::Supported;
use xship_project::project::Session;

use super::base::{self, Base};
use super::file_kinds::FileKinds;
use super::fixes::{Fixes, Standing};
use super::trial::{self, Applied, Trial};
use crate::contents::BranchContents;
use crate::github::Lookup;
use crate::notes::label;
use crate::repo::Repo;

const USUALLY_SUPPORTED: usize = 3;

#[derive(Serialize)]
pub struct Backports {
    pub branches: Vec<String>,
    /// In the order of landing.
    pub fixes: Vec<Fix>,
}

#[derive(Serialize)]
pub struct Fix {
    pub pr: Option<u64>,
    pub commit: Oid,
    pub title: String,
    pub branches: BTreeMap<String, Cell>,
}

#[derive(Serialize)]
pub struct Cell {
    pub status: FixStatus,
    /// The branch's first release that has the fix.
    pub tag: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FixStatus {
    Inherited,
    Released,
    Picked,
    Missing,
    Conflict,
    /// The main branch has reverted a change that this branch never had.
    Unaffected,
}

pub fn backports(session: &Session, names: &[String], lookup: Lookup) -> Result<Backports> {
    let repo = Repo::open(session)?;
    let bases = if names.is_empty() {
        base::bases(&repo, &supported(&repo)?)?
    } else {
        base::bases(&repo, names)?
    };
    let fixes = Fixes::new(&repo, lookup)?;
    let standings: Vec<_> = bases
        .iter()
        .map(|base| fixes.on(&base.tip))
        .collect::<Result<_>>()?;
    let tips = fixes.main.iter().chain(bases.iter().map(|base| &base.tip));
    let fork = repo
        .checkout
        .git(["merge-base", "--octopus"])
        .args(tips.map(|tip| &tip.0));
    let fork = fork.answer()?.map(Oid);
    let rows = rows(&repo, &fixes.main, fork.as_ref(), &standings)?;
    let mut table: Vec<_> = rows
        .iter()
        .map(|entry| Fix {
            pr: entry.pr,
            commit: entry.diff.clone(),
            title: entry.title.clone(),
            branches: BTreeMap::new(),
        })
        .collect();
    let kinds = FileKinds::of(&repo, &repo.checkout, true);
    let trial = Trial {
        git: &repo.checkout,
        kinds: &kinds,
        merges_locks: true,
        deadline: None,
    };
    let trial = trial::require_support(&repo.checkout).map(|()| trial);
    let trial = trial.map_err(|error| session.reporter.warn(error)).ok();
    for (base, standing) in bases.iter().zip(&standings) {
        let column = Column {
            tags: first_tags(&repo, base, fork.as_ref())?,
            contents: BranchContents::of(&repo, &base.tip, &fixes.main)?,
            lacking: standing
                .lacking
                .iter()
                .fold(HashMap::new(), |mut commits, entry| {
                    commits
                        .entry(entry.identity())
                        .or_insert_with(Vec::new)
                        .push(&entry.diff);
                    commits
                }),
            copied: standing
                .copied
                .iter()
                .map(|(entry, copy)| (entry.identity(), copy))
                .collect(),
        };
        let cells = rows
            .par_iter()
            .map(|entry| column.cell(entry, &base.tip, trial.as_ref()));
        for (fix, cell) in table.iter_mut().zip(cells.collect::<Result<Vec<_>>>()?) {
            fix.branches.insert(base.name.clone(), cell);
        }
    }
    Ok(Backports {
        branches: bases.into_iter().map(|base| base.name).collect(),
        fixes: table,
    })
}

/// `git.supported`, or else the newest release branches, newest first.
fn supported(repo: &Repo) -> Result<Vec<String>> {
    let count = match &repo.config.git.supported {
        Some(Supported::Named(names)) => return Ok(names.clone()),
        Some(Supported::Newest(count)) => *count,
        None => USUALLY_SUPPORTED,
    };
    let names = repo.all_branches()?.into_keys();
    let names: BTreeMap<_, _> = names
        .filter_map(|name| Some((repo.branches.series_of(&name)?, name)))
        .collect();
    if names.is_empty() || count == 0 {
        return Err(
            Error::new("there is no supported release branch").help(format!(
                "run `git fetch {}`, name the branches, or set `branch` or `supported` under [git]",
                repo.remote()
            )),
        );
    }
    Ok(names.into_values().rev().take(count).collect())
}

/// Each fix once, in the order of landing.
fn rows<'a>(
    repo: &Repo,
    main: &[Oid],
    fork: Option<&Oid>,
    standings: &'a [Standing],
) -> Result<Vec<&'a Entry>> {
    let list = repo.checkout.git(["rev-list", "--topo-order", "--reverse"]);
    let listed = list
        .args(main.iter().map(|tip| &tip.0))
        .args(fork.map(|it| format!("^{it}")))
        .arg("--")
        .read()?;
    let order: HashMap<&str, usize> = listed.lines().zip(0..).collect();
    let of = |it: &'a Standing| {
        it.lacking
            .iter()
            .chain(it.copied.iter().map(|(entry, _)| entry))
    };
    let mut rows: Vec<_> = standings.iter().flat_map(of).collect();
    rows.sort_by_cached_key(|entry| order.get(&*entry.commit));
    let mut seen = HashSet::new();
    rows.retain(|entry| seen.insert(entry.identity()));
    Ok(rows)
}

/// What is known of one branch.
struct Column<'a> {
    tags: HashMap<Oid, Option<String>>,
    contents: BranchContents,
    /// The commits of each fix that the branch lacks.
    lacking: HashMap<Name, Vec<&'a Oid>>,
    copied: HashMap<Name, &'a Oid>,
}

impl Column<'_> {
    fn cell(&self, entry: &Entry, tip: &Oid, trial: Option<&Trial>) -> Result<Cell> {
        let name = entry.identity();
        let lacking = |commits: &[&Oid]| -> Result<Cell> {
            let mut head = tip.clone();
            for (trial, commit) in trial
                .iter()
                .flat_map(|it| commits.iter().map(move |id| (it, id)))
            {
                match trial.apply(&head, commit)? {
                    Applied::Cleanly { tree, .. } => head = tree,
                    _ => {
                        return Ok(Cell {
                            status: FixStatus::Conflict,
                            tag: None,
                        });
                    }
                }
            }
            Ok(Cell {
                status: FixStatus::Missing,
                tag: None,
            })
        };
        if let Some(commits) = self.lacking.get(&name) {
            return lacking(commits);
        }
        let copy = self.copied.get(&name).copied();
        let copy = copy.or_else(|| self.contents.recorded_copy(entry));
        let copy = copy.map(|copy| self.tags.get(copy).cloned().flatten());
        let (status, tag) = match (copy, self.tags.get(&entry.diff)) {
            (Some(Some(tag)), _) => (FixStatus::Released, Some(tag)),
            (Some(None), _) => (FixStatus::Picked, None),
            (None, Some(_)) if self.contents.reverted(entry) => return lacking(&[&entry.diff]),
            (None, Some(tag)) => (FixStatus::Inherited, tag.clone()),
            (None, None) => (FixStatus::Unaffected, None),
        };
        Ok(Cell { status, tag })
    }
}

/// Each commit of a branch since `fork`, with the first release that holds it. A pre-release is
/// named only until there is a final one. The tags that `branch` makes are no releases.
fn first_tags(
    repo: &Repo,
    base: &Base,
    fork: Option<&Oid>,
) -> Result<HashMap<Oid, Option<String>>> {
    let list = repo.checkout.git(["rev-list", "--parents", &base.tip]);
    let listed = list
        .args(fork.map(|fork| format!("^{fork}")))
        .arg("--")
        .read()?;
    let lines = listed
        .lines()
        .map(|line| line.split_once(' ').unwrap_or((line, "")));
    let mut untagged: HashMap<&str, &str> = lines.collect();
    let mut tags = repo.release_tags(&format!("--merged={}", base.tip))?;
    tags.retain(|tag| !["rc.0", "alpha.0"].contains(&tag.version.pre.as_str()));
    tags.sort_by_key(|tag| !tag.version.pre.is_empty());
    let names = tags
        .iter()
        .map(|tag| format!("refs/tags/{}^{{commit}}", tag.name));
    let commits = repo
        .checkout
        .git(["cat-file", "--batch-check=%(objectname)"])
        .input_lines(names)
        .read()?;
    let mut first = HashMap::new();
    for (tag, commit) in tags.iter().zip(commits.lines()) {
        let mut pending = vec![commit];
        while let Some(id) = pending.pop() {
            if let Some(parents) = untagged.remove(id) {
                first.insert(id.into(), Some(tag.name.clone()));
                pending.extend(parents.split(' '));
            }
        }
    }
    first.extend(untagged.into_keys().map(|id| (id.into(), None)));
    Ok(first)
}

impl Backports {
    /// A heading row, and then a row for each fix.
    pub fn rows(&self) -> Vec<Vec<String>> {
        let heading = [
            &["Fix".to_owned()],
            &self.branches[..],
            &["Title".to_owned()],
        ]
        .concat();
        let rows = self.fixes.iter().map(|fix| {
            let cells = self.branches.iter().map(|branch| {
                let Cell { status, tag } = &fix.branches[branch];
                let status = format!("{status:?}").to_lowercase();
                tag.iter()
                    .fold(status, |status, tag| format!("{status} {tag}"))
            });
            [label(fix.pr, &fix.commit)]
                .into_iter()
                .chain(cells)
                .chain([fix.title.clone()])
                .collect()
        });
        [heading].into_iter().chain(rows).collect()
    }

    pub fn markdown(&self) -> String {
        let line = |row: &Vec<String>| {
            // A bar ends a cell even inside a code span. `#12` opens no heading here.
            let cells = row.iter().map(|cell| {
                escape(&format!(" {cell}"))
                    .replace("\\|", "|")
                    .replace('|', "\\|")
            });
            format!("|{} |\n", cells.collect::<Vec<_>>().join(" |"))
        };
        let mut lines: Vec<_> = self.rows().iter().map(line).collect();
        lines.insert(1, format!("|{}\n", "---|".repeat(self.branches.len() + 2)));
        lines.concat()
    }
}
