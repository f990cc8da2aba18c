//! Finds a repository, and the key and the time with which to change it.

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Context, Error, Result};
use xship_base::stamp::Stamp;
use xship_project::project::{Project, Session};
use xship_project::signing;

use crate::output;
use crate::repository::destination;
use crate::repository::update::{Terms, Update};

/// The options that `repo` and its subcommands share.
pub struct Options {
    pub out: Option<Utf8PathBuf>,
    /// The default is `repo` in the output folder.
    pub to: Option<Utf8PathBuf>,
    pub no_sign: bool,
    pub change_key: bool,
    pub allow_unsigned: bool,
    pub dry_run: bool,
}

impl Options {
    pub fn folder(&self, session: &Session, project: &Project) -> Utf8PathBuf {
        let default = || output::folder(session, project, self.out.clone()).join("repo");
        let top = self.to.as_ref().map(|to| session.dir.join(to));
        destination::resolve(&top.unwrap_or_else(default))
    }

    pub fn terms(&self, project: &Project, signs: bool) -> Result<Terms> {
        let clock = jiff::Timestamp::now().as_second();
        let clock = u32::try_from(clock).context(|| "the clock is out of range")?;
        // An index is not dated by its commit, because a later one must never look older.
        let mut index_time = clock;
        if std::env::var("SOURCE_DATE_EPOCH").is_ok_and(|text| !text.trim().is_empty()) {
            index_time = Stamp::read(project.root(), &project.config.tag_pattern()?)?.time;
        }
        let signer = (signs && !self.no_sign).then(|| signing::signer(project, index_time));
        Ok(Terms {
            signer: signer.transpose()?.flatten(),
            change_key: self.change_key,
            index_time,
            // An old commit's SOURCE_DATE_EPOCH must not shorten a grace period.
            now: clock.max(index_time),
        })
    }

    /// Begins a change to a repository that exists. One that is not signed stays so.
    pub fn open_existing(&self, session: &Session) -> Result<Update> {
        let project = Project::load(session)?;
        let top = self.folder(session, &project);
        // Taking the lock would create the folder.
        if !top.exists() {
            return Err(no_repository(&top));
        }
        let update = Update::begin(&top, "", self.dry_run, session.reporter, |indexes| {
            if indexes.is_empty() {
                return Err(no_repository(&top));
            }
            let is_signed = indexes.iter().any(|it| it.catalogue.settings.key.is_some());
            let terms = self.terms(&project, is_signed || self.change_key)?;
            if is_signed && self.change_key && terms.signer.is_none() && !self.allow_unsigned {
                return Err(unsigned(&project, &top));
            }
            Ok(terms)
        })?;
        update.require_every_index()?;
        Ok(update)
    }
}

pub fn no_repository(top: &Utf8Path) -> Error {
    Error::new(format!("there is no repository in {top}"))
        .help("name its folder with --to: the one that holds `apt` and `rpm`")
}

pub fn unsigned(project: &Project, top: &Utf8Path) -> Error {
    let remedy = match project.config.sign {
        Some(_) => "leave out --no-sign".to_owned(),
        None => format!("name a key under [sign] in {}", project.config.source.name),
    };
    Error::new(format!(
        "{top} would not be signed, so its clients would install whatever is served to them"
    ))
    .help(format!("{remedy}, or pass --allow-unsigned"))
}
