//! Runs the workspace's code generators.

use xship_base::error::Result;
use xship_project::generate::{self, Mode, Outcome, codegen};
use xship_project::project::Session;

pub fn run(session: &Session, names: Vec<String>, force: bool, mode: Mode) -> Result<Outcome> {
    let options = codegen::Options {
        names,
        force,
        trusts_index: false,
    };
    let (project, _lock) = generate::open(session, mode)?;
    Ok(codegen::run(session, &project, &options, mode))
}
