//! Cherry-picks what landed on the main branch to release branches, each in a worktree of its own.

mod advice;
mod apply;
mod backports;
mod base;
mod candidates;
mod conflicts;
mod earlier;
mod file_kinds;
mod fixes;
mod job;
mod locks;
mod outcome;
mod prerequisites;
mod progress;
mod publish;
mod select;
mod settle;
mod step;
mod suspects;
mod target;
mod trailers;
mod trial;
mod unmerged;

use serde::Serialize;
use xship_base::error::{Error, Result};
use xship_project::project::Session;

pub use backports::backports;
pub use candidates::candidates;
pub use job::Options;
pub use outcome::{Outcome, Report, Search, Status};

use crate::checkout::Checkout;
use crate::github::Lookup;
use crate::repo::Repo;
use apply::Applier;
use job::Job;
use progress::Progress;
use target::Target;

pub struct PickRequest {
    pub targets: Vec<String>,
    pub changes: Vec<String>,
    pub lookup: Lookup,
    pub dry_run: bool,
    pub options: Options,
}

pub fn start(session: &Session, request: &PickRequest) -> Result<Report> {
    let repo = Repo::open(session)?;
    let _lock = repo.lock()?;
    publish::check_templates(&repo)?;
    if !request.dry_run {
        if let Some(job) = Job::load(&repo)? {
            let branch = job.current().map_or("a branch", |target| &target.name);
            return Err(
                Error::new(format!("a cherry-pick to {branch} is under way")).help(
                    "finish it with `xship cherry-pick --continue`, or drop it with `--abort`",
                ),
            );
        }
        publish::prepare(&repo, request.options)?;
    }
    let bases = base::bases(&repo, &request.targets)?;
    let chosen = select::choose(&repo, &request.changes, &bases, request.lookup)?;
    let targets = bases
        .into_iter()
        .map(|base| Target::plan(&repo, base, &chosen));
    let targets = targets.collect::<Result<Vec<_>>>()?;
    publish::require_only_picks(&repo, &targets, request.options)?;
    publish::require_signoff(&repo, &targets, request.options)?;
    if request.dry_run {
        let outcomes = targets
            .iter()
            .map(|target| dry_run(&repo, target, request.options));
        return Report::of(outcomes.collect::<Result<_>>()?, true);
    }
    repo.require_identity()?;
    drive(&repo, Job::new(targets, request.options))
}

pub fn resume(session: &Session, options: Options) -> Result<Report> {
    let repo = Repo::open(session)?;
    let _lock = repo.lock()?;
    let mut job = paused(&repo)?;
    job.options = job.options.with(options);
    publish::prepare(&repo, job.options)?;
    publish::require_only_picks(&repo, &job.targets, job.options)?;
    drive(&repo, job)
}

#[derive(Serialize)]
pub struct Aborted {
    /// The branch that was dropped.
    pub aborted: Option<String>,
    /// The branches of earlier targets, which were finished.
    pub kept: Vec<String>,
}

pub fn abort(session: &Session) -> Result<Aborted> {
    let repo = Repo::open(session)?;
    let _lock = repo.lock()?;
    let job = paused(&repo)?;
    let mut aborted = None;
    if let (Some(progress), Some(target)) = (&job.progress, job.current()) {
        target.abandon(&repo, progress)?;
        aborted = Some(target.branch.clone());
    }
    Job::clear(&repo)?;
    let finished = job
        .targets
        .into_iter()
        .filter(|it| it.status == Some(Status::Picked));
    Ok(Aborted {
        aborted,
        kept: finished.map(|target| target.branch).collect(),
    })
}

fn paused(repo: &Repo) -> Result<Job> {
    let job = Job::load(repo)?.ok_or_else(|| {
        Error::new("no cherry-pick is under way")
            .help("start one: xship cherry-pick BRANCH CHANGE...")
    })?;
    let is_here = |progress: &Progress| repo.session.dir.starts_with(&progress.worktree);
    if job.progress.as_ref().is_some_and(is_here) {
        return Err(Error::new(
            "this is the cherry-pick's own worktree, which is removed when it ends",
        )
        .help("run this from the checkout where you started it"));
    }
    Ok(job)
}

/// Works through the targets until all are done or one stops. Only then does anything get pushed.
fn drive(repo: &Repo, mut job: Job) -> Result<Report> {
    while let Some(target) = job.current().cloned() {
        let mut progress = match job.progress.clone() {
            Some(progress) => progress,
            None => Progress::new(repo.worktree_folder()?, &target.base),
        };
        let options = job.options;
        let mut save = |progress: &Progress| {
            job.progress = Some(progress.clone());
            job.save(repo)
        };
        save(&progress)?;
        let conflicts = target
            .enter(repo, &mut progress)
            .and_then(|tree| {
                Applier::real(repo, &tree, options).run(&target, &mut progress, &mut save)
            })
            .map_err(|error| {
                error.help(format!(
                    "the cherry-pick waits in {}; go on with `xship cherry-pick --continue`, \
                     or drop it with `--abort`",
                    progress.worktree
                ))
            })?;
        if !conflicts.is_empty() {
            let tree = Checkout::holding(&progress.worktree)?;
            let mut outcome = Outcome {
                worktree: Some(progress.worktree),
                conflicts,
                resolved: progress.resolved,
                ..target.outcome(Status::Conflict)
            };
            advice::add(repo, &tree, &target, options, &mut outcome);
            return Report::of([job.outcomes(), vec![outcome]].concat(), false);
        }
        job.finish_current(target.leave(repo, &progress)?, progress);
        job.save(repo)?;
    }
    Job::clear(repo)?;
    let mut outcomes = job.outcomes();
    for (target, outcome) in job.targets.iter().zip(&mut outcomes) {
        publish::publish(repo, target, job.options, outcome)?;
    }
    Report::of(outcomes, false)
}

fn dry_run(repo: &Repo, target: &Target, options: Options) -> Result<Outcome> {
    if let Some(status) = target.status {
        return Ok(target.outcome(status));
    }
    repo.in_worktree(&target.base, |tree| {
        let (progress, conflicts) = Applier::dry_run(repo, tree, options).run_all(target)?;
        let status = match (conflicts.is_empty(), progress.head == target.base) {
            (false, _) => Status::Conflict,
            (true, false) => Status::Picked,
            (true, true) => Status::AlreadyApplied,
        };
        let mut outcome = Outcome {
            conflicts,
            resolved: progress.resolved,
            ..target.outcome(status)
        };
        if status == Status::Conflict {
            advice::add(repo, tree, target, options, &mut outcome);
        }
        Ok(outcome)
    })
}
