//! Lists what the packages of a release hold.

use camino::Utf8Path;
use serde::Serialize;
use xship_base::error::Result;
use xship_project::project::Session;

use crate::checking::release::Release;
use crate::checking::selection::Selection;
use crate::checking::survey::{Surveyed, survey};

#[derive(Serialize)]
pub struct Outcome {
    pub packages: Vec<Surveyed>,
}

pub fn run(session: &Session, place: &Utf8Path, mut selection: Selection) -> Result<Outcome> {
    let mut release = Release::open(&session.dir, place)?;
    selection.check(&release.packages)?;
    release
        .packages
        .retain(|it| selection.has_file(it) && selection.has_name(&it.name));
    let mut packages = survey(&release.packages)?;
    packages.retain(|it| selection.has_arch(it.arch()));
    Ok(Outcome { packages })
}
