//! One target branch: what it lacks, and the branch and worktree that will carry that.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use xship_base::error::{Error, Result};
use xship_changes::Oid;

use super::base::Base;
use super::outcome::{Outcome, Status};
use super::progress::{Progress, Stage};
use super::select::SelectedChange;
use super::step::Step;
use crate::checkout::Checkout;
use crate::contents::BranchContents;
use crate::repo::Repo;

/// git keeps a branch in a file of its name, with `.lock` added while it writes.
const LONGEST_NAME: usize = 250;

#[derive(Clone, Deserialize, Serialize)]
pub struct Target {
    pub name: String,
    pub base: Oid,
    pub branch: String,
    pub steps: Vec<Step>,
    /// `None` while there is work left.
    pub status: Option<Status>,
    /// The files that xship settled, once the target is finished.
    #[serde(default)]
    pub resolved: BTreeSet<Utf8PathBuf>,
}

impl Target {
    pub fn plan(repo: &Repo, base: Base, chosen: &[SelectedChange]) -> Result<Self> {
        let ids: Vec<_> = chosen.iter().map(|it| it.step.commit.clone()).collect();
        // This reads back to where the branch parted from any of them, since the branch may have
        // reverted a change that it inherited.
        let contents = BranchContents::of(repo, &base.tip, &ids)?;
        let mut lacking = chosen.iter().flat_map(|it| it.entries.clone()).collect();
        contents.drop_adapted(&mut lacking);
        contents.drop_recorded(&mut lacking);
        contents.drop_same_patches(repo, &mut lacking)?;
        let mut wanted = Vec::new();
        for one in chosen {
            let Step { commit, .. } = &one.step;
            let needed = if repo.checkout.contains(&base.tip, commit)? {
                one.entries.iter().any(|entry| contents.reverted(entry))
            } else {
                lacking.iter().any(|entry| entry.commit == *commit)
            };
            if needed {
                wanted.push(one)
            } else {
                one.step.report_skipped(repo, &base.name)
            }
        }
        let mut labels: Vec<_> = wanted.iter().map(|it| it.step.label.as_str()).collect();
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
            resolved: BTreeSet::new(),
        };
        if let Some(tip) = target.unmerged_tip(repo)? {
            // An earlier run's branch is taken as it is, so that --push can follow a look at it.
            let there = BranchContents::of(repo, &tip, std::slice::from_ref(&target.base))?;
            if !wanted
                .iter()
                .flat_map(|it| &it.entries)
                .any(|it| there.recorded_copy(it).is_some())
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
        if progress.stage == Stage::New && self.unmerged_tip(repo)?.is_some() {
            Ok(())
        } else {
            self.delete_branch(repo)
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
            resolved: self.resolved.clone(),
            needs: Vec::new(),
            need_titles: Vec::new(),
            search: None,
            command: None,
            pushed: false,
            pull_request: None,
        }
    }
}
