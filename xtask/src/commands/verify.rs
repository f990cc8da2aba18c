//! Checks the config and every generated file, and writes nothing.

use xship_base::error::Problems;
use xship_project::generate::{Mode, Outcome, check_all};
use xship_project::preflight;
use xship_project::project::{Project, Session};

use crate::checking::accept;

/// The config's mistakes and every check, in one report.
pub fn run(session: &Session) -> Outcome {
    let mut problems = Problems::default();
    let loaded = Project::load_leniently(session, &mut problems);
    match problems.record(loaded) {
        Some(project) => {
            problems.record(preflight::check(&project));
            problems.record(accept::entries(&project));
            problems.record(super::lock::check(&project));
            check_all(session, &project, problems)
        }
        None => Outcome {
            mode: Mode::Check,
            root: session.dir.clone(),
            changes: Vec::new(),
            mistakes: problems.finish().err(),
        },
    }
}
