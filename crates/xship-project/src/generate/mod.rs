//! Keeps generated files and pinned versions fresh.
//!
//! Each step works out what the tree should hold. [`sync`] compares that with what it does hold,
//! and alone writes to it.

pub mod codegen;
mod diff;
mod outcome;
mod outputs;
mod paths;
pub mod pins;
mod step;
mod sync;
pub mod translations;

use camino::Utf8PathBuf;
use xship_base::error::{Problems, Result};
use xship_base::files::{self, FolderLock};

pub use outcome::{Mode, Outcome};
pub use outputs::is_generated;
pub use step::Step;
pub use sync::{Change, Kind};

use crate::project::{Project, Session};
use crate::workspace::Workspace;

impl Step {
    pub fn run(self, session: &Session, project: &Project, mode: Mode) -> Outcome {
        let mut problems = Problems::default();
        let changes = match self {
            Self::Pins => pins::changes(project, &mut problems),
            Self::Translations => translations::changes(project, &mut problems),
            Self::Codegen => return codegen::run(session, project, &Default::default(), mode),
        };
        Outcome::settle(project, mode, changes, problems)
    }
}

/// Loads the project. To write, it first waits for any other run that does, and keeps the next
/// one waiting until the lock is dropped.
pub fn open(session: &Session, mode: Mode) -> Result<(Project, Option<FolderLock>)> {
    let lock = (mode == Mode::Write).then(|| lock(session, &Workspace::load(&session.dir)?));
    let lock = lock.transpose()?;
    Ok((Project::load(session)?, lock))
}

/// Takes the tree for writing, and removes the partial files that an interrupted run left in it.
fn lock(session: &Session, workspace: &Workspace) -> Result<FolderLock> {
    let lock = FolderLock::acquire(&workspace.root, session.reporter)?;
    for entry in paths::walk(workspace, &workspace.root, usize::MAX).flatten() {
        files::remove_if_leftover(entry.path());
    }
    Ok(lock)
}

/// Fails with every stale file and every mistake. Writes nothing to the tree.
pub fn check(session: &Session, project: &Project) -> Result<()> {
    check_all(session, project, Problems::default()).result()
}

/// Checks every step, and adds what it finds to `problems`.
pub fn check_all(session: &Session, project: &Project, mut problems: Problems) -> Outcome {
    let mut changes = Vec::new();
    for step in Step::IN_ORDER {
        let outcome = step.run(session, project, Mode::Check);
        changes.extend(outcome.changes);
        if let Some(error) = outcome.mistakes {
            problems.push(error);
        }
    }
    Outcome::settle(project, Mode::Check, changes, problems)
}

/// Gives each file its text, or changes none. Returns the paths of those that changed.
pub fn write_all(project: &Project, texts: Vec<(Utf8PathBuf, String)>) -> Result<Vec<String>> {
    let mut changes = Vec::new();
    for (path, text) in texts {
        changes.extend(sync::file(project.root(), Step::Pins, &path, text.into())?);
    }
    sync::apply(project.root(), &changes)?;
    Ok(changes.iter().map(|it| it.path.to_string()).collect())
}

/// Runs every step, and returns the paths that changed, from the workspace root.
pub fn regenerate(session: &Session, project: &Project) -> Result<Vec<Utf8PathBuf>> {
    let _lock = lock(session, &project.workspace)?;
    // Like a pin, a locked version is a decision, which only a person may change.
    crate::plan::check_lock(project)?;
    let options = codegen::Options {
        trusts_index: true,
        ..Default::default()
    };
    let mut changed = Vec::new();
    let mut run = |step: Step| {
        let outcome = match step {
            Step::Codegen => codegen::run(session, project, &options, Mode::Write),
            _ => step.run(session, project, Mode::Write),
        };
        changed.extend(outcome.changes.iter().map(|change| change.path.clone()));
        outcome.result().map(|()| !outcome.changes.is_empty())
    };
    for step in Step::IN_ORDER {
        if run(step)? && step == Step::Translations {
            // A generator may read the catalogues.
            run(Step::Codegen)?;
        }
    }
    changed.sort();
    changed.dedup();
    Ok(changed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use xship_base::report::{Event, Reporter};

    struct Silent;

    impl Reporter for Silent {
        fn report(&self, _: Event) {}
    }

    #[test]
    fn one_regeneration_leaves_nothing_stale_whichever_step_feeds_which() {
        let guard = tempfile::tempdir().unwrap();
        let dir = camino::Utf8Path::from_path(guard.path())
            .unwrap()
            .to_owned();
        let config = "[translations.app]\nsources = ['src']\n\
            [codegen.code]\nrun = ['cat', 'pinned']\nstdout = 'src/code.rs'\n\
            [codegen.copy]\nrun = ['cp', 'translations/app/de.po', '{{ out }}']\noutput = 'copy'\n";
        for (path, text) in [
            ("Cargo.toml", "[workspace]"),
            ("build/release.toml", config),
            (
                "build/pins.toml",
                "a = { version = '2', refs = [{ path = 'pinned', match = 'a {{ version }}' }] }",
            ),
            ("pinned", "tr!(\"a 1\");"),
            ("src/code.rs", "// @generated\n<<<<<<< HEAD"),
            ("translations/app/de.po", ""),
        ] {
            xship_base::files::replace(&dir.join(path), text.as_bytes()).unwrap();
        }
        let session = Session {
            dir,
            config: None,
            variants: Vec::new(),
            offline: true,
            jobs: None,
            color: false,
            verbose: false,
            reporter: &Silent,
        };
        let project = Project::load(&session).unwrap();
        assert!(check(&session, &project).is_err());
        let changed = regenerate(&session, &project).unwrap();
        check(&session, &project).unwrap();
        let (whole, edited): (Vec<_>, Vec<_>) = changed
            .iter()
            .partition(|path| is_generated(&project, path));
        assert_eq!(
            whole,
            ["copy/de.po", "src/code.rs", "translations/app/template.pot"]
        );
        assert_eq!(edited, ["pinned", "translations/app/de.po"]);
    }
}
