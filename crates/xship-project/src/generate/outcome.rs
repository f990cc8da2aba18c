//! What a step changed, or found stale.

use camino::Utf8PathBuf;
use xship_base::error::{Error, Problems, Result};

use super::sync::{self, Change};
use crate::project::Project;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Write,
    Check,
}

pub struct Outcome {
    pub mode: Mode,
    /// The folder that paths start from.
    pub root: Utf8PathBuf,
    /// The files that were written or, in a check, that are stale.
    pub changes: Vec<Change>,
    /// What regenerating would not mend.
    pub mistakes: Option<Error>,
}

impl Outcome {
    /// Makes the changes, unless this is a check or something is wrong.
    pub(super) fn settle(
        project: &Project,
        mode: Mode,
        mut changes: Vec<Change>,
        problems: Problems,
    ) -> Self {
        let mut result = problems.finish();
        if mode == Mode::Write {
            result = result.and_then(|()| sync::apply(project.root(), &changes));
            if result.is_err() {
                changes.clear();
            }
        }
        Self {
            mode,
            root: project.root().to_owned(),
            changes,
            mistakes: result.err(),
        }
    }

    /// The mistakes and, in a check, the stale files, as one error.
    pub fn result(&self) -> Result<()> {
        let mut problems = Problems::default();
        let stale = self.changes.iter().filter(|_| self.mode == Mode::Check);
        for error in stale.map(Change::as_error).chain(self.mistakes.clone()) {
            problems.push(error);
        }
        problems.finish()
    }
}
