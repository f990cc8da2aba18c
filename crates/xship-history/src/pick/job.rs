//! A cherry-pick under way, stored so that it outlives a conflict, a failure or a kill.

use std::fs;

use serde::{Deserialize, Serialize};
use xship_base::error::{Context, Error, Result};
use xship_base::files::{self, TEXT_LIMIT};

use super::outcome::{Outcome, Status};
use super::progress::Progress;
use super::target::Target;
use crate::repo::Repo;

const SCHEMA: u64 = 1;
const FILE: &str = "cherry-pick.json";

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Options {
    pub push: bool,
    pub pr: bool,
    pub no_regenerate: bool,
    #[serde(default)]
    pub signoff: bool,
}

impl Options {
    pub fn with(self, more: Self) -> Self {
        Self {
            push: self.push || more.push,
            pr: self.pr || more.pr,
            no_regenerate: self.no_regenerate || more.no_regenerate,
            signoff: self.signoff || more.signoff,
        }
    }
}

#[derive(Deserialize, Serialize)]
pub struct Job {
    schema: u64,
    pub options: Options,
    pub targets: Vec<Target>,
    /// The progress on the first target that has no status.
    pub progress: Option<Progress>,
}

impl Job {
    pub fn new(targets: Vec<Target>, options: Options) -> Self {
        Self {
            schema: SCHEMA,
            options,
            targets,
            progress: None,
        }
    }

    pub fn load(repo: &Repo) -> Result<Option<Self>> {
        let path = repo.state_dir.join(FILE);
        if !path.exists() {
            return Ok(None);
        }
        let text = files::read_exact_text(&repo.checkout.top, &path, TEXT_LIMIT)?;
        let damaged = |error| {
            Error::new(format!(
                "cannot read the paused cherry-pick in {path}: {error}"
            ))
            .help("delete that file, and remove the worktree that `git worktree list` shows")
        };
        let stored: serde_json::Value = serde_json::from_str(&text).map_err(damaged)?;
        if stored["schema"].as_u64() > Some(SCHEMA) {
            return Err(
                Error::new("a later release of xship paused this cherry-pick")
                    .help("use that release to finish it"),
            );
        }
        serde_json::from_value(stored).map_err(damaged)
    }

    pub fn save(&self, repo: &Repo) -> Result<()> {
        let bytes = serde_json::to_vec_pretty(self).context(|| "cannot store the cherry-pick")?;
        files::replace(&repo.state_dir.join(FILE), &bytes)
    }

    pub fn clear(repo: &Repo) -> Result<()> {
        let path = repo.state_dir.join(FILE);
        if path.exists() {
            fs::remove_file(&path).context(|| format!("cannot remove {path}"))
        } else {
            Ok(())
        }
    }

    pub fn current(&self) -> Option<&Target> {
        self.targets.iter().find(|target| target.status.is_none())
    }

    pub fn finish_current(&mut self, status: Status, progress: Progress) {
        if let Some(target) = self.targets.iter_mut().find(|it| it.status.is_none()) {
            target.status = Some(status);
            target.resolved = progress.resolved;
        }
        self.progress = None;
    }

    /// The outcomes of the targets that are finished.
    pub fn outcomes(&self) -> Vec<Outcome> {
        let finished = |target: &Target| Some(target.outcome(target.status?));
        self.targets.iter().filter_map(finished).collect()
    }
}
