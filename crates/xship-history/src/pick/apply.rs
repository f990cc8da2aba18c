//! Applies a target's steps in its worktree, and keeps the generated files there fresh.

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::digest::hash_file;
use xship_base::error::{Error, Result};
use xship_changes::Oid;
use xship_project::generate;
use xship_project::project::Project;

use super::file_kinds::{FileKind, FileKinds};
use super::job::Options;
use super::progress::{Progress, Stage};
use super::step::Step;
use super::target::Target;
use super::{conflicts, locks, settle};
use crate::checkout::Checkout;
use crate::config_check;
use crate::repo::Repo;

pub struct Applier<'a> {
    repo: &'a Repo<'a>,
    tree: &'a Checkout,
    options: Options,
    /// Runs no generator, and makes commits that need no key or name.
    dry_run: bool,
    is_proof: bool,
}

impl<'a> Applier<'a> {
    pub fn real(repo: &'a Repo<'a>, tree: &'a Checkout, options: Options) -> Self {
        Self {
            repo,
            tree,
            options,
            dry_run: false,
            is_proof: false,
        }
    }

    pub fn dry_run(repo: &'a Repo<'a>, tree: &'a Checkout, options: Options) -> Self {
        Self {
            dry_run: true,
            ..Self::real(repo, tree, options)
        }
    }

    /// A dry run that prints no progress, and has Cargo check every lock file.
    pub fn proof(repo: &'a Repo<'a>, tree: &'a Checkout, options: Options) -> Self {
        Self {
            is_proof: true,
            ..Self::dry_run(repo, tree, options)
        }
    }

    /// Applies every step without storing the progress. Also returns the conflicting files.
    pub fn run_all(&self, target: &Target) -> Result<(Progress, Vec<Utf8PathBuf>)> {
        let mut progress = Progress::new(self.tree.top.clone(), &target.base);
        let conflicts = self.run(target, &mut progress, &mut |_| Ok(()))?;
        Ok((progress, conflicts))
    }

    /// Applies the steps that `progress` has left, and returns the conflicting files, if any.
    pub fn run(
        &self,
        target: &Target,
        progress: &mut Progress,
        save: &mut dyn FnMut(&Progress) -> Result<()>,
    ) -> Result<Vec<Utf8PathBuf>> {
        while let Some(step) = target.steps.get(progress.done) {
            let mut may_be_stale = true;
            let mut picked_cleanly = None;
            if let Stage::Applied { conflicts, marked } = progress.stage.clone() {
                progress.visited = true;
                self.settle_locks(step, progress)?;
                save(progress)?;
                conflicts::accept(self.tree, step, &progress.head, &conflicts, &marked)?;
            } else {
                if !self.is_proof {
                    let doing = format!("{} to {}: {}", step.label, target.name, step.title);
                    self.repo.session.reporter.status("Picking", doing);
                }
                let unmerged = self.apply(step, &progress.head)?;
                may_be_stale = !unmerged.is_empty() || !self.tree.staged()?.is_empty();
                let conflicts = self.settle(step, unmerged, progress)?;
                progress.stage = Stage::Applied {
                    marked: conflicts::marked(self.tree, step, &progress.head, &conflicts)?,
                    conflicts: conflicts.clone(),
                };
                save(progress)?;
                if !conflicts.is_empty() {
                    return Ok(conflicts);
                }
                picked_cleanly = Some(&step.commit);
            }
            // This comes first, since a generator that runs Cargo would rewrite the lock file.
            if may_be_stale && (self.is_proof || !self.dry_run) {
                locks::require_fit(self.repo, self.tree, picked_cleanly, &mut progress.resolved)?;
            }
            if may_be_stale && !self.dry_run {
                self.regenerate()
                    .map_err(|error| error.and(self.regeneration_advice()))?;
            }
            if progress.done + 1 == target.steps.len() && !self.dry_run {
                self.check_config(target)?;
            }
            if !self.tree.staged()?.is_empty() || (may_be_stale && self.dry_run) {
                progress.head = self.commit(step)?;
            } else if !self.is_proof {
                step.report_skipped(self.repo, &target.name);
            }
            progress.done += 1;
            progress.stage = Stage::Clean;
            save(progress)?;
        }
        Ok(Vec::new())
    }

    /// Returns the files that git could not merge.
    fn apply(&self, step: &Step, head: &Oid) -> Result<Vec<Utf8PathBuf>> {
        self.tree.git(["reset", "-q", "--hard", head]).run()?;
        let pick = self.tree.git(["cherry-pick", "--no-commit"]);
        let picked = pick
            .args(step.is_merge.then_some("--mainline=1"))
            .args([&*step.commit])
            .run();
        let unmerged = conflicts::unmerged(self.tree)?;
        if unmerged.is_empty() {
            picked.map(|()| unmerged)
        } else {
            Ok(unmerged)
        }
    }

    /// Settles what it can with certainty, and returns the files that are left.
    fn settle(
        &self,
        step: &Step,
        mut unmerged: Vec<Utf8PathBuf>,
        progress: &mut Progress,
    ) -> Result<Vec<Utf8PathBuf>> {
        let kinds = FileKinds::of(self.repo, self.tree, !self.options.no_regenerate);
        let settled = settle::settle(self.repo, self.tree, &step.commit, &kinds)?;
        progress.resolved.extend(settled);
        progress.open_locks.clear();
        for path in unmerged
            .iter()
            .filter(|path| kinds.kind(path) == FileKind::Lock)
        {
            progress
                .open_locks
                .extend(self.hash(path).map(|hash| (path.clone(), hash)));
        }
        self.settle_locks(step, progress)?;
        if !unmerged.is_empty() {
            let left = self.settle_generated(conflicts::unmerged(self.tree)?)?;
            progress
                .resolved
                .extend(unmerged.extract_if(.., |path| !left.contains(path)));
            progress.resolved.retain(|path| !unmerged.contains(path));
        }
        Ok(unmerged)
    }

    fn settle_locks(&self, step: &Step, progress: &mut Progress) -> Result<()> {
        for (path, hash) in progress.open_locks.clone() {
            if self.hash(&path) == Some(hash)
                && locks::merge(self.repo, self.tree, &path, &step.commit)?
            {
                progress.open_locks.remove(&path);
                progress.resolved.insert(path);
            }
        }
        Ok(())
    }

    fn hash(&self, path: &Utf8Path) -> Option<String> {
        hash_file(&self.tree.top.join(path))
            .ok()
            .map(|(hash, _)| hash)
    }

    /// Gives each generated file the target's side, to be regenerated, and returns the others.
    fn settle_generated(&self, unmerged: Vec<Utf8PathBuf>) -> Result<Vec<Utf8PathBuf>> {
        if unmerged.is_empty() {
            return Ok(unmerged);
        }
        // The conflict may lie in the manifests or the config themselves.
        let Ok(Some(project)) = self.project() else {
            return Ok(unmerged);
        };
        let (generated, others): (Vec<_>, Vec<_>) = unmerged
            .into_iter()
            .partition(|path| generate::is_generated(&project, &self.tree.top.join(path)));
        for path in &generated {
            let ours = self
                .tree
                .git(["checkout", "-q", "HEAD", "--", path.as_str()]);
            if ours.answer()?.is_none() {
                self.tree
                    .git(["rm", "-q", "-f", "--", path.as_str()])
                    .run()?;
            }
        }
        Ok(others)
    }

    /// The worktree's project, if it has a config and regeneration is wanted.
    fn project(&self) -> Result<Option<Project>> {
        let session = self.repo.session_in(self.tree);
        let configured = session.config.is_some() || session.dir.join("build").is_dir();
        let wanted =
            !self.options.no_regenerate && configured && session.dir.join("Cargo.toml").is_file();
        wanted.then(|| Project::load(&session)).transpose()
    }

    fn regenerate(&self) -> Result<()> {
        let Some(project) = self.project()? else {
            return Ok(());
        };
        let session = self.repo.session_in(self.tree);
        let changed = generate::regenerate(&session, &project)?;
        for path in &changed {
            session.reporter.status("Regenerated", path.as_str());
        }
        // Ignored files stay out, and what an earlier, failed attempt wrote comes in.
        let seen = [
            "ls-files",
            "-z",
            "--modified",
            "--others",
            "--exclude-standard",
        ];
        let staged = self.tree.git(seen).paths()?.into_iter().filter(|path| {
            path.strip_prefix(&self.repo.prefix).is_ok_and(|path| {
                changed.iter().any(|it| it == path) || generate::is_generated(&project, path)
            })
        });
        let update = ["update-index", "--add", "--remove", "-z", "--stdin"];
        self.tree.git(update).input_paths(staged).run()
    }

    /// Refuses picks that break a config which was sound, as by naming a file the branch lacks.
    fn check_config(&self, target: &Target) -> Result<()> {
        if self.project()?.is_none() {
            return Ok(());
        }
        let check = |tree: &Checkout| config_check::require_valid(self.repo, tree);
        match check(self.tree) {
            Err(error) if self.repo.in_worktree(&target.base, check).is_ok() => {
                let message = format!("with these picks, {} would fail `verify`", target.name);
                Err(error.and(Error::new(message)))
            }
            _ => Ok(()),
        }
    }

    fn regeneration_advice(&self) -> Error {
        Error::new(format!("cannot regenerate files in {}", self.tree.top))
            .help("mend it there and run `xship cherry-pick --continue`, or add --no-regenerate")
    }

    fn commit(&self, step: &Step) -> Result<Oid> {
        let format = "--format=%an%n%ae%n@%ad";
        let author = self
            .tree
            .git(["log", "-1", "--date=raw", format, &step.authored_as, "--"])
            .read()?;
        let mut commit = self.tree.git([
            "commit",
            "-q",
            "--allow-empty",
            "--cleanup=verbatim",
            "-F",
            "-",
        ]);
        for (name, value) in ["NAME", "EMAIL", "DATE"].iter().zip(author.split('\n')) {
            commit = commit.env(&format!("GIT_AUTHOR_{name}"), value);
            if self.dry_run {
                commit = commit.env(&format!("GIT_COMMITTER_{name}"), value);
            }
        }
        let commit = commit.args(self.dry_run.then_some("--no-gpg-sign"));
        let commit = commit.args(self.options.signoff.then_some("--signoff"));
        commit.input(step.message(self.repo)?).run()?;
        self.tree.commit("HEAD")
    }
}
