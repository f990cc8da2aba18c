//! Says what a release would make, and for which targets, without building anything.

use serde_json::Value;
use xship_base::error::{Error, Result};
use xship_package::model::{Arch, BuildId, Target};
use xship_project::plan::{self, Request, view};
use xship_project::preflight;
use xship_project::project::{Project, Session};

/// Returns the whole plan, or with `matrix` only its CI jobs.
pub fn run(session: &Session, mut request: Request, matrix: bool) -> Result<Value> {
    let (project, plan) = preflight::plan(session, &mut request)?;
    if let Some(warnings) = &plan.warnings {
        session.reporter.warn(warnings.clone());
    }
    if matrix {
        return Ok(view::matrix(&plan));
    }
    Ok(view::json(&project, &request, &plan))
}

/// The builds that the config makes for a Rust target.
pub fn builds_of_triple(session: &Session, triple: &str) -> Result<Vec<BuildId>> {
    let is_musl = |arch: &Arch| arch.row().musl_target == triple;
    let musl = Arch::ALL.into_iter().find(is_musl);
    let arch = musl.map_or_else(|| triple.parse(), Ok)?;
    let request = Request {
        arches: vec![arch],
        ..Request::default()
    };
    let targets = plan::targets(&Project::load(session)?, &request)?;
    let is_only_an_arch = musl.is_none() && triple != arch.row().gnu_target;
    let fitting = targets
        .values()
        .filter(|it| is_only_an_arch || it.triple == triple);
    let ids: Vec<BuildId> = fitting.map(Target::id).collect();
    if !ids.is_empty() {
        return Ok(ids);
    }
    let built = targets.values().next().map_or("nothing", |it| &it.triple);
    Err(Error::new(format!(
        "the config builds {arch} for {built}, not for {triple}"
    ))
    .help(format!(
        "set target = \"{triple}\" under [arch.{arch}], or pass --arch {arch}"
    )))
}
