//! Tells whether a release holds anything that its commit does not.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::Result;
use xship_base::files;
use xship_base::git::Git;
use xship_base::process::both;
use xship_base::worktree::Worktree;
use xship_project::plan::Plan;
use xship_project::project::Project;
use xship_project::workspace::crate_dir;

/// Files that bear on every build without being a crate's source.
const SETTINGS: [&str; 6] = [
    "Cargo.toml",
    ".cargo/config.toml",
    ".cargo/config",
    "rust-toolchain.toml",
    "rust-toolchain",
    "build/pins.toml",
];

/// How things stood when the release was planned.
pub struct Watch<'a> {
    project: &'a Project,
    plan: &'a Plan,
    before: Option<Arc<Worktree>>,
    out: &'a Utf8Path,
    /// When `release.prepare` began, if there is one.
    prepared_since: Option<SystemTime>,
    started: SystemTime,
}

impl<'a> Watch<'a> {
    pub fn new(
        project: &'a Project,
        plan: &'a Plan,
        before: Option<Arc<Worktree>>,
        out: &'a Utf8Path,
        prepared_since: Option<SystemTime>,
    ) -> Self {
        Self {
            project,
            plan,
            before: before.filter(|_| plan.stamp.commit.is_some()),
            out,
            prepared_since,
            started: SystemTime::now(),
        }
    }

    /// Call it once all is packaged. `compiled` are the local files that the compiler read.
    pub fn why_dirty(&self, compiled: &BTreeSet<Utf8PathBuf>) -> Result<Option<String>> {
        let root = self.project.root();
        let (Some(before), Some(git)) = (&self.before, Git::discover(root)) else {
            return Ok(None);
        };
        let name = |path: &Utf8Path| files::display(&before.top, path).to_owned();
        if let Some(path) = self.changed(before) {
            return Ok(Some(format!("{} differs from the commit", name(path))));
        }
        let compiled: Vec<Utf8PathBuf> = compiled.iter().filter_map(|path| real(path)).collect();
        let outsiders = self.outsiders(before, &compiled);
        if let Some(path) = outsiders
            .iter()
            .find(|path| !self.is_prepared(before, path))
        {
            return Ok(Some(format!(
                "{} is not in the commit as it is here",
                name(path)
            )));
        }
        let (head, after) = both(|| git.head(), || Worktree::read(root));
        if head?.map(|head| head.id) != self.plan.stamp.commit {
            return Ok(Some("HEAD moved during the release".to_owned()));
        }
        let after = after?.unwrap_or_default();
        let saved = compiled
            .iter()
            .find(|path| before.holds(path) && self.was_saved(path));
        let changed = self.changed(&after).or(saved);
        Ok(changed.map(|path| format!("{} changed during the release", name(path))))
    }

    fn changed<'w>(&self, worktree: &'w Worktree) -> Option<&'w Utf8PathBuf> {
        // Some projects commit what they release.
        let out = real(self.out).filter(|out| !worktree.top.starts_with(out));
        let is_output = |path: &Utf8Path| out.as_ref().is_some_and(|out| path.starts_with(out));
        worktree.changed.iter().find(|path| !is_output(path))
    }

    /// The files that went into the release and that the commit does not hold.
    fn outsiders(&self, worktree: &Worktree, compiled: &[Utf8PathBuf]) -> Vec<Arc<Utf8Path>> {
        let Project {
            workspace, config, ..
        } = self.project;
        let lock = self.project.distro_lock_path();
        let settings = SETTINGS
            .into_iter()
            .chain([config.source.name.as_str(), lock.as_str()]);
        let settings = settings.filter_map(|path| real(&workspace.root.join(path)));
        let target = real(&workspace.target_dir);
        let is_new = |path: &Utf8PathBuf| {
            worktree.stored(path).is_none()
                && path.is_file()
                && !path.iter().any(|part| part == ".git")
                && target
                    .as_ref()
                    .is_none_or(|target| !path.starts_with(target))
        };
        // An ignored file among the settings holds a user's own settings for Cargo.
        let settings = settings
            .filter(|path| path.starts_with(&worktree.top) && worktree.ignored_by(path).is_none());
        // A build script may watch files of the system, and may write ignored ones into its crate.
        let compiled = compiled.iter().filter(|path| {
            if path.starts_with(&worktree.top) {
                worktree.ignored_by(path).is_none() || !self.has_build_script(path)
            } else {
                path.extension() == Some("rs")
            }
        });
        let sources = settings.chain(compiled.cloned()).filter(is_new);
        self.plan
            .uncommitted
            .iter()
            .cloned()
            .chain(sources.map(Arc::from))
            .collect()
    }

    /// Whether the commit's own `prepare` commands account for a file.
    fn is_prepared(&self, worktree: &Worktree, path: &Utf8Path) -> bool {
        // The kernel dates files by a clock that lags a little.
        const LAG: Duration = Duration::from_millis(20);
        self.prepared_since.is_some_and(|since| {
            worktree.ignored_by(path).is_some()
                || !path.starts_with(&worktree.top)
                || path.is_dir()
                || modified(path).is_some_and(|time| time + LAG >= since)
        })
    }

    /// Whether a source was written during the build, even if it was then put back as it was.
    fn was_saved(&self, path: &Utf8Path) -> bool {
        // A build script may write its crate's generated files again on every run.
        modified(path).is_some_and(|time| (self.started..SystemTime::now()).contains(&time))
            && !self.has_build_script(path)
    }

    /// Whether the file lies in a crate that has one.
    fn has_build_script(&self, path: &Utf8Path) -> bool {
        self.project.workspace.crates.iter().any(|krate| {
            krate.targets.iter().any(|target| target.is_custom_build())
                && real(crate_dir(krate)).is_some_and(|folder| path.starts_with(folder))
        })
    }
}

fn real(path: &Utf8Path) -> Option<Utf8PathBuf> {
    path.canonicalize_utf8().ok()
}

fn modified(path: &Utf8Path) -> Option<SystemTime> {
    path.symlink_metadata()
        .and_then(|facts| facts.modified())
        .ok()
}
