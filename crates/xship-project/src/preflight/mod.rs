//! From the command line to a plan that is known to be sound, as far as can be known without
//! compiling.

mod earlier;
mod order;
mod syntax;
pub mod tags;
mod upgrade;

use std::collections::BTreeSet;
use std::sync::Arc;

use xship_base::error::{Error, Problems, Result};
use xship_base::process::both;
use xship_base::stamp::{Stamp, snapshot_version};
use xship_base::worktree::Worktree;
use xship_package::model::Format;

pub use order::check_version_order;

use crate::plan::{self, Plan, Request};
use crate::project::{CONFIG_PATH, Project, Session};
use crate::source::SourceRecord;
use crate::workspace::lock;

/// Loads and plans, and reports every mistake of both together.
pub fn plan(session: &Session, request: &mut Request) -> Result<(Project, Plan)> {
    let mut problems = Problems::default();
    let project = Project::read(session, &mut problems)?;
    let plan = plan_of(session, &project, request, problems)?;
    Ok((project, plan))
}

/// The second half of [`plan`]. `problems` are those from [`Project::read`].
pub fn plan_of(
    session: &Session,
    project: &Project,
    request: &mut Request,
    mut problems: Problems,
) -> Result<Plan> {
    if session.config.is_none() && !project.root().join(CONFIG_PATH).exists() {
        session.reporter.status(
            "Reading",
            format!("Cargo.toml alone: there is no {CONFIG_PATH}"),
        );
    }
    if let Some(tags) = problems
        .record(project.config.tag_pattern())
        .filter(|_| request.snapshot)
    {
        request.version = problems.record(snapshot_version(project.root(), &tags));
    }
    let (lock, plan) = both(
        || lock::check(&project.workspace),
        || draft(project, request, &mut problems),
    );
    problems.record(lock);
    let has_commit = plan.stamp.commit.is_some() && request.worktree.is_some();
    if !has_commit && plan.parts().any(|spec| spec.id.format == Format::Src) {
        let error = Error::new("the format `src` holds a commit's files, and there is no commit");
        problems.push(error.help("commit the workspace to git, or leave `src` out with --format"));
    }
    problems.record(upgrade::check(session, project, request, &plan));
    problems.finish()?;
    if plan.artifacts.is_empty() {
        let help = if project.config.package.is_empty() && request.packages.is_empty() {
            "the workspace has no binary crate, or no architecture or format is chosen; a \
             [package.NAME] table in build/release.toml can ship other files"
        } else {
            "no chosen package is made in these formats for these architectures; see its `arches` \
             and `formats`"
        };
        return Err(Error::new("there is nothing to release").help(help));
    }
    Ok(plan)
}

/// The mistakes in a config that is already loaded, for `verify`.
pub fn check(project: &Project) -> Result<()> {
    replan(project, &mut Request::default()).map(drop)
}

/// What the release is called and what files it has. Its sources need not be at hand.
pub fn outline(project: &Project) -> Result<Plan> {
    let mut stamp = Stamp::read(project.root(), &project.config.tag_pattern()?)?;
    if let Some(record) = SourceRecord::read(project.root())? {
        record.restore(&mut stamp);
    }
    let (request, mut passed_over) = (Request::default(), Problems::default());
    Ok(plan::make(project, stamp, &request, &mut passed_over))
}

pub fn replan(project: &Project, request: &mut Request) -> Result<Plan> {
    let mut problems = Problems::default();
    let plan = draft(project, request, &mut problems);
    problems.finish().map(|()| plan)
}

/// The plan can be acted on only if this adds nothing to `problems`.
fn draft(project: &Project, request: &mut Request, problems: &mut Problems) -> Plan {
    let (root, tags) = (project.root(), project.config.tag_pattern());
    let (stamp, worktree) = both(|| Stamp::read(root, &tags?), || Worktree::read(root));
    request.worktree = problems.record(worktree).flatten().map(Arc::new);
    let mut stamp = problems.record(stamp).unwrap_or_default();
    if let Some(record) = problems
        .record(SourceRecord::read(project.root()))
        .flatten()
    {
        request.version = request.version.take().or(record.version.clone());
        record.restore(&mut stamp);
    }
    let plan = plan::make(project, stamp, request, problems);
    problems.record(plan::check_lock(project));
    let mut seen = BTreeSet::new();
    for spec in plan.packages() {
        let sh_is_bash = spec
            .manager()
            .is_some_and(|it| it.script_rules().sh_is_bash);
        let hooks = spec.lifecycle.hooks.values().map(|script| (script, false));
        let own = spec
            .lifecycle
            .own_scripts
            .values()
            .map(|script| (script, sh_is_bash));
        for (script, sh_is_bash) in hooks
            .chain(own)
            .filter(|(script, sh_is_bash)| seen.insert((&script.text, *sh_is_bash)))
        {
            let checked = syntax::check(script, sh_is_bash);
            problems
                .record(checked.map_err(|error| error.map_text(|text| plan.secrets.redact(text))));
        }
    }
    plan
}
