//! One target branch: what it lacks, and the branch and worktree that will carry that.

use serde::{Deserialize, Serialize};
use xship_base::error::{Error, Result};

use super::job::{Progress, Stage};
use super::select::Chosen;
use super::step::Step;
use super::{Outcome, Status};
use crate::checkout::{Checkout, Oid};
use crate::presence::Presence;
use crate::repo::Repo;

/// git keeps a branch in a file of its name, with `.lock` added while it writes.
const LONGEST_NAME: usize = 250;

pub struct Base {
    pub name: String,
    pub tip: Oid,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Target {
    pub name: String,
    pub base: Oid,
    pub branch: String,
    pub steps: Vec<Step>,
    /// `None` while there is work left.
    pub status: Option<Status>,
}

/// The newest state that this clone knows of each branch. `1.4` stands for that series' branch.
pub fn bases(repo: &Repo, names: &[String]) -> Result<Vec<Base>> {
    let branches = repo.all_branches()?;
    let remote = repo.remote();
    let mut bases = Vec::<Base>::new();
    for typed in names
        .iter()
        .map(|name| name.trim())
        .filter(|name| !name.is_empty())
    {
        let spellings = [
            Some(typed.to_owned()),
            typed.strip_prefix(&format!("{remote}/")).map(str::to_owned),
            typed
                .parse()
                .ok()
                .map(|series| repo.branches.name_of(series)),
        ];
        let found = spellings
            .iter()
            .flatten()
            .find_map(|name| branches.get_key_value(name));
        let Some((name, tips)) = found else {
            let releases = branches
                .keys()
                .filter(|name| repo.branches.series_of(name).is_some());
            let fetch = format!(
                "; if it is new, run `git fetch {remote}`, or cut it with `xship branch X.Y`"
            );
            let error = Error::unknown("branch", typed, releases);
            let help = error.problems()[0].help.clone().unwrap_or_default();
            return Err(Error::new(error.to_string()).help(help + &fetch));
        };
        let tip = match (&tips.local, &tips.remote) {
            (Some(local), Some(theirs)) if repo.checkout.contains(local, theirs)? => local,
            (Some(local), Some(theirs)) if !repo.checkout.contains(theirs, local)? => {
                let message = format!("{name} and {remote}/{name} have diverged");
                let help = format!("going by {remote}/{name}");
                repo.session.reporter.warn(Error::new(message).help(help));
                theirs
            }
            (_, Some(tip)) | (Some(tip), None) => tip,
            (None, None) => continue,
        };
        if bases.iter().all(|base| base.name != *name) {
            bases.push(Base {
                name: name.clone(),
                tip: tip.clone(),
            });
        }
    }
    match bases.is_empty() {
        true => Err(Error::new("no target branch is named").help("for example: release-1.4")),
        false => Ok(bases),
    }
}

impl Target {
    pub fn plan(repo: &Repo, base: Base, chosen: &[Chosen]) -> Result<Self> {
        let ids = Vec::from_iter(chosen.iter().map(|it| it.step.commit.clone()));
        // Back to where the branch parted from any of them: a revert may follow an inherited change.
        let presence = Presence::of(repo, &base.tip, &ids)?;
        let mut entries = chosen.iter().flat_map(|it| it.entries.clone()).collect();
        presence.drop_adapted(&mut entries);
        let lacking = presence.lacking(repo, entries)?;
        let mut wanted = Vec::new();
        for one in chosen {
            let Step { commit, .. } = &one.step;
            let needed = match repo.checkout.contains(&base.tip, commit)? {
                true => one.entries.iter().any(|entry| presence.reverted(entry)),
                false => lacking.iter().any(|entry| entry.commit == *commit),
            };
            match needed {
                true => wanted.push(one),
                false => one.step.report_skipped(repo, &base.name),
            }
        }
        let mut labels = Vec::from_iter(wanted.iter().map(|it| it.step.label.as_str()));
        labels.dedup();
        let branch = format!(
            "automated-cherry-pick-of-{}-{}",
            labels.join("-"),
            base.name
        );
        if branch.len() > LONGEST_NAME {
            let message = format!("{} changes do not fit in one branch's name", labels.len());
            return Err(Error::new(message).help("pick up to 25 at a time"));
        }
        let mut target = Self {
            status: wanted.is_empty().then_some(Status::AlreadyApplied),
            steps: wanted.iter().map(|it| it.step.clone()).collect(),
            name: base.name,
            base: base.tip,
            branch,
        };
        if let Some(tip) = target.unmerged_tip(repo)? {
            // An earlier run's branch is taken as it is, so that --push can follow a look at it.
            let there = Presence::of(repo, &tip, std::slice::from_ref(&target.base))?;
            if !wanted
                .iter()
                .flat_map(|it| &it.entries)
                .any(|it| there.records(it))
            {
                return Err(target.name_taken());
            }
            repo.session.reporter.status("Reusing", &target.branch);
            target.status = Some(Status::Picked);
        }
        Ok(target)
    }

    pub fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    /// Where a branch of this name stands, if there is one and the target lacks some of it.
    fn unmerged_tip(&self, repo: &Repo) -> Result<Option<Oid>> {
        Ok(match repo.checkout.resolve(&self.reference())? {
            Some(tip) if !repo.checkout.contains(&self.base, &tip)? => Some(tip),
            _ => None,
        })
    }

    fn name_taken(&self) -> Error {
        Error::new(format!(
            "the branch {} exists and holds other work",
            self.branch
        ))
        .help("rename or delete it, and run this again")
    }

    /// The worktree, which is made if it is not there.
    pub fn enter(&self, repo: &Repo, progress: &mut Progress) -> Result<Checkout> {
        // One that only xship has worked in is made anew, since a kill may have left it half done.
        let holds_work = progress.visited || matches!(progress.stage, Stage::Applied { .. });
        if holds_work && progress.worktree.join(".git").exists() {
            return Checkout::holding(&progress.worktree);
        }
        repo.remove_worktree(&progress.worktree)?;
        if progress.stage == Stage::New && self.unmerged_tip(repo)?.is_some() {
            return Err(self.name_taken());
        }
        self.delete_branch(repo)?;
        let tree = repo.add_worktree(&progress.worktree, &progress.head)?;
        tree.git(["checkout", "-q", "--no-track", "-b", &self.branch])
            .run()?;
        progress.stage = Stage::Clean;
        Ok(tree)
    }

    /// Removes the worktree, which frees the branch to be checked out.
    pub fn leave(&self, repo: &Repo, progress: &Progress) -> Result<Status> {
        let tree = Checkout::holding(&progress.worktree)?;
        let strays = tree.git(["ls-files", "-z", "--others", "--exclude-standard"]);
        match strays.paths()?.first().filter(|_| progress.visited) {
            None => repo.remove_worktree(&tree.top)?,
            Some(stray) => {
                tree.git(["checkout", "-q", "--detach"]).run()?;
                let message =
                    format!("the worktree is kept: it has untracked files, such as {stray}");
                let help = format!(
                    "when done with them: git worktree remove --force {}",
                    tree.top
                );
                repo.session.reporter.warn(Error::new(message).help(help));
            }
        }
        if progress.head == self.base {
            self.delete_branch(repo)?;
            return Ok(Status::AlreadyApplied);
        }
        // The user may have left the branch while resolving.
        let point = ["update-ref", &self.reference(), &progress.head];
        repo.checkout.git(point).run().map(|()| Status::Picked)
    }

    pub fn abandon(&self, repo: &Repo, progress: &Progress) -> Result<()> {
        repo.remove_worktree(&progress.worktree)?;
        // Before the first step, a branch with work of its own is not ours.
        match progress.stage == Stage::New && self.unmerged_tip(repo)?.is_some() {
            true => Ok(()),
            false => self.delete_branch(repo),
        }
    }

    /// git refuses if someone has it checked out.
    fn delete_branch(&self, repo: &Repo) -> Result<()> {
        match repo.checkout.resolve(&self.reference())? {
            Some(_) => repo.checkout.git(["branch", "-D", &self.branch]).run(),
            None => Ok(()),
        }
    }

    pub fn outcome(&self, status: Status) -> Outcome {
        Outcome {
            status,
            target: self.name.clone(),
            branch: (status != Status::AlreadyApplied).then(|| self.branch.clone()),
            worktree: None,
            conflicts: Vec::new(),
            pushed: false,
            pull_request: None,
        }
    }
}
