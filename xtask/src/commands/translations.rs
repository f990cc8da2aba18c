//! Keeps the message catalogues fresh, and adds, measures and exports them.

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::Result;
use xship_project::generate::translations::{self, Coverage};
use xship_project::generate::{self, Mode, Outcome, Step};
use xship_project::project::{Project, Session};

pub fn run(session: &Session, mode: Mode) -> Result<Outcome> {
    let (project, _lock) = generate::open(session, mode)?;
    Ok(Step::Translations.run(session, &project, mode))
}

pub fn add(
    session: &Session,
    domain: Option<&str>,
    locale: &str,
    plural_forms: Option<&str>,
) -> Result<Outcome> {
    let (project, _lock) = generate::open(session, Mode::Write)?;
    translations::add_locale(&project, domain, locale, plural_forms)
}

pub fn coverage(session: &Session, domain: Option<&str>) -> Result<Vec<Coverage>> {
    translations::coverage(&Project::load(session)?, domain)
}

pub fn export(session: &Session, domain: Option<&str>, to: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    translations::export(&Project::load(session)?, domain, &session.dir.join(to))
}
