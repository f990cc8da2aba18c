//! Finds what landed for each pull request number or commit.

use std::collections::{BTreeMap, HashSet};

use xship_base::error::{Error, Problems, Result};
use xship_base::pattern;
use xship_changes::Oid;
use xship_changes::change::Change;
use xship_changes::entries::Entry;
use xship_changes::message::Name;

use super::base::Base;
use super::step::Step;
use crate::github::{GitHub, Lookup};
use crate::notes;
use crate::repo::Repo;

/// GitHub does not rebase a pull request with more commits than this.
const LONGEST_REBASE: u64 = 100;

pub struct SelectedChange {
    pub step: Step,
    pub entries: Vec<Entry>,
}

/// Finds the named changes, and returns each once, in the order in which they landed.
pub fn choose(
    repo: &Repo,
    typed: &[String],
    bases: &[Base],
    lookup: Lookup,
) -> Result<Vec<SelectedChange>> {
    let mut problems = Problems::default();
    let words = typed.iter().flat_map(|text| text.split(',')).map(str::trim);
    let names = words
        .filter(|word| !word.is_empty())
        .map(|word| parse(repo, word));
    let names: Vec<Name> = names.filter_map(|name| problems.record(name)).collect();
    problems.finish()?;
    if names.is_empty() {
        return Err(
            Error::new("no change is named").help("give a pull request's number or a commit")
        );
    }
    let github = repo.github(lookup)?;
    let (main, everywhere) = (repo.main_tips()?, repo.landing_tips()?);
    let tips = main.iter().chain(bases.iter().map(|base| &base.tip));
    let fork = repo
        .checkout
        .git(["merge-base", "--octopus"])
        .args(tips.map(|tip| &tip.0));
    let fork: Vec<_> = fork.answer()?.into_iter().map(Oid).collect();
    // Most changes are recent ones on the main branch, so the rest is read only for the others.
    let search = |tips: &[Oid], without: &[Oid]| {
        find(repo, &repo.changes(tips, without)?, &names, github.as_ref())
    };
    let mut found = search(&main, &fork).or_else(|_| search(&everywhere, &[]))?;
    if let Some(github) = &github {
        github.fill(found.iter_mut().map(|(change, _)| change).collect())?;
    }
    let (changes, labels): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let entries = repo.entries(&changes, &fork, github.as_ref())?;
    let chosen = changes.iter().zip(labels).map(|(change, label)| {
        let entries: Vec<_> = entries
            .iter()
            .filter(|it| it.commit == change.id)
            .cloned()
            .collect();
        SelectedChange {
            step: Step::new(change, label, &entries),
            entries,
        }
    });
    let mut chosen: Vec<_> = chosen.collect();
    chosen.dedup_by(|a, b| a.step.commit == b.step.commit);
    Ok(chosen)
}

fn parse(repo: &Repo, word: &str) -> Result<Name> {
    let number = pattern!(r"^(?:#|\S+/pull/)?([0-9]+)/?$").captures(word);
    let number = number.and_then(|found| found[1].parse().ok());
    // One short id in thirty is all digits.
    let may_be_id = word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_digit());
    match number {
        Some(number) if !may_be_id || repo.checkout.resolve(word)?.is_none() => {
            Ok(Name::Pull(number))
        }
        _ if word.contains("..") => Err(Error::new(format!("`{word}` is a range")).help(format!(
            "name each change: `git rev-list --first-parent {word}` lists them"
        ))),
        _ => repo.checkout.commit(word).map(Name::Commit),
    }
}

/// Looks the names up in `history`, and returns the changes with their labels.
fn find(
    repo: &Repo,
    history: &[Change],
    names: &[Name],
    github: Option<&GitHub>,
) -> Result<Vec<(Change, String)>> {
    let mut problems = Problems::default();
    // The key is the place in the history, then the place in a merge. A whole merge has 0.
    let mut found = BTreeMap::<(usize, usize, Oid), (Change, String)>::new();
    for name in names {
        match name {
            Name::Pull(number) => {
                let places = problems.record(landed(repo, history, *number, github));
                for at in places.unwrap_or_default() {
                    let mut change = history[at].clone();
                    change.message.pr = Some(*number);
                    found.insert((at, 0, change.id.clone()), (change, format!("#{number}")));
                }
            }
            Name::Commit(id) => {
                for (at, rank, change) in locate(repo, history, id)? {
                    let label = id.short().to_owned();
                    found
                        .entry((at, rank, id.clone()))
                        .or_insert((change, label));
                }
            }
        }
    }
    problems.finish()?;
    let wholes: HashSet<usize> = found
        .keys()
        .filter(|key| key.1 == 0)
        .map(|key| key.0)
        .collect();
    found.retain(|(at, rank, _), _| *rank == 0 || !wholes.contains(at));
    for ((at, ..), (change, label)) in &found {
        let undoes = |later: &&Change| change.names().any(|it| later.message.reverts.contains(&it));
        if let Some(revert) = history.iter().skip(*at).find(undoes) {
            let by = notes::label(revert.message.pr, &revert.id);
            let warning = Error::new(format!("{label} was later reverted, by {by}"));
            repo.session.reporter.warn(warning);
        }
    }
    Ok(found.into_values().collect())
}

/// A commit's places in the history: several for a bot's batch.
fn locate(repo: &Repo, history: &[Change], id: &Oid) -> Result<Vec<(usize, usize, Change)>> {
    let mut places = Vec::new();
    for (at, change) in history.iter().enumerate() {
        let commits = [change].into_iter().chain(&change.members).enumerate();
        places.extend(
            commits
                .filter(|(_, it)| it.id == *id)
                .map(|(rank, it)| (at, rank, it.clone())),
        );
    }
    if places.is_empty() {
        // One from another branch follows the rest, and its own ancestors.
        let depth = repo
            .checkout
            .git(["rev-list", "--count", id, "--"])
            .read()?;
        let at = history.len() + depth.parse().unwrap_or(0);
        places.extend(
            repo.commits([id])?
                .into_iter()
                .map(|change| (at, 0, change)),
        );
    }
    Ok(places)
}

fn landed(
    repo: &Repo,
    history: &[Change],
    number: u64,
    github: Option<&GitHub>,
) -> Result<Vec<usize>> {
    let places = |test: &dyn Fn(&Change) -> bool| {
        // A copy on a release branch has its original's author, time and title.
        let mut seen = HashSet::new();
        let mut is_first = |it: &Change| seen.insert(it.authorship());
        (0..history.len())
            .filter(|&at| test(&history[at]) && is_first(&history[at]))
            .collect::<Vec<_>>()
    };
    let mut found = match github {
        Some(github) => {
            let commits = commits_from_github(repo, github, number)?;
            places(&|change| {
                commits.contains(&change.id) && change.message.pr.is_none_or(|pr| pr == number)
            })
        }
        None => Vec::new(),
    };
    if found.is_empty() {
        found = places(&|Change { message, .. }| {
            message.pr == Some(number) && !message.origins.contains(&Name::Pull(number))
        });
    }
    if found.is_empty() {
        let proposed = as_proposed(repo, number)?;
        let same =
            |a: &Change, b: &Change| a.authored == b.authored && a.message.title == b.message.title;
        found = places(&|change| proposed.iter().any(|commit| same(commit, change)));
    }
    let Some(id) = found.first().map(|&at| &history[at].id) else {
        let remote = repo.remote();
        return Err(
            Error::new(format!("found nothing that landed for #{number}")).help(format!(
                "if it is new, run `git fetch {remote}`; if it was rebased, \
             add --github or name its commits"
            )),
        );
    };
    if history.iter().filter(|change| change.id == *id).count() > 1 {
        return Err(Error::new(format!(
            "#{number} landed in one commit with other pull requests"
        ))
        .help(format!(
            "name its own commits, or {} to pick them all",
            id.short()
        )));
    }
    Ok(found)
}

/// A rebase leaves no number in the commits, but GitHub knows the last, and whose each one is.
fn commits_from_github(repo: &Repo, github: &GitHub, number: u64) -> Result<HashSet<Oid>> {
    let Some(pull) = github.pulls.get([number])?.remove(&number) else {
        return Ok(HashSet::new());
    };
    let landed = pull.landed.ok_or_else(|| {
        Error::new(format!("#{number} is not merged")).help("if it has been since, add --refresh")
    })?;
    let Some(last) = repo.checkout.resolve(&landed)? else {
        return Ok(HashSet::new());
    };
    let most = format!("--max-count={}", pull.commit_count.min(LONGEST_REBASE));
    let line = repo
        .checkout
        .git(["rev-list", "--first-parent", &most, &last, "--"])
        .read()?;
    let earlier = || line.lines().skip(1);
    let numbers = github.pulls.numbers_of(earlier().map(str::to_owned))?;
    let own = earlier().take_while(|&id| numbers.get(id) == Some(&number));
    Ok(own.map(Oid::from).chain([last]).collect())
}

/// The pull request's commits before they were rebased, where its head has been fetched.
fn as_proposed(repo: &Repo, number: u64) -> Result<Vec<Change>> {
    let remote = repo.remote();
    for name in [
        format!("refs/pull/{number}/head"),
        format!("refs/remotes/{remote}/pr/{number}"),
    ] {
        if let Some(head) = repo.checkout.resolve(&name)? {
            return repo.changes(&[head], &repo.main_tips()?);
        }
    }
    Ok(Vec::new())
}
