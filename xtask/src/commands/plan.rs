//! Says what a release would make, and for which targets, without building anything.

use std::collections::BTreeMap;

use serde_json::Value;
use xship_base::error::{Error, Result};
use xship_package::model::{Arch, Target};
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

pub fn targets(project: &Project, arches: Vec<Arch>) -> Result<BTreeMap<Arch, Target>> {
    let request = Request {
        arches,
        ..Request::default()
    };
    plan::targets(project, &request)
}

/// The architecture that the config builds for a Rust target.
pub fn arch_of_triple(session: &Session, triple: &str) -> Result<Arch> {
    let is_musl = |arch: &Arch| arch.row().musl_target == triple;
    let musl = Arch::ALL.into_iter().find(is_musl);
    let arch = musl.map_or_else(|| triple.parse(), Ok)?;
    let built = &targets(&Project::load(session)?, vec![arch])?[&arch].triple;
    if built == triple || musl.is_none() && triple != arch.row().gnu_target {
        return Ok(arch);
    }
    Err(Error::new(format!(
        "the config builds {arch} for {built}, not for {triple}"
    ))
    .help(format!(
        "set target = \"{triple}\" under [arch.{arch}], or pass --arch {arch}"
    )))
}
