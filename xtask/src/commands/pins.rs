//! Reads and moves pinned versions, and updates the files that mention them.

use std::collections::BTreeMap;

use xship_base::error::Result;
use xship_project::generate::{self, Mode, Outcome, Step, pins};
use xship_project::project::{Project, Session};

pub fn run(session: &Session, mode: Mode) -> Result<Outcome> {
    let (project, _lock) = generate::open(session, mode)?;
    Ok(Step::Pins.run(session, &project, mode))
}

pub fn set(session: &Session, name: &str, version: &str) -> Result<Outcome> {
    let (project, _lock) = generate::open(session, Mode::Write)?;
    pins::set(&project, name, version, |version, text| {
        super::lock::record(session, &project, name, version, text)
    })
}

pub fn get(session: &Session, name: &str) -> Result<String> {
    let project = Project::load(session)?;
    Ok(pins::find(&project, name)?.1.version.trim().to_owned())
}

pub fn list(session: &Session) -> Result<BTreeMap<String, String>> {
    let project = Project::load(session)?;
    let pins = project.pins.0.iter();
    Ok(pins
        .map(|(name, pin)| (name.as_str().into(), pin.version.trim().into()))
        .collect())
}
