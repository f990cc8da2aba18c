//! Cuts a release branch, and tags both sides so that their snapshots sort rightly.
//!
//! A snapshot's version comes from the highest tag behind it. So the branch opens at X.Y.0-rc.0,
//! and the branch that it left moves on to the next series' alpha.0, each in a commit of its own.

use semver::Version;
use serde::{Deserialize, Serialize};
use xship_base::error::{Error, Result};
use xship_changes::Oid;
use xship_project::plan::version_to_bump;
use xship_project::project::{Project, Session};

use crate::bump::{self, versions};
use crate::checkout::Checkout;
use crate::repo::Repo;
use crate::series::Series;
use crate::transaction::{Edit, VersionCommit};

pub struct BranchRequest {
    pub series: Series,
    pub from: Option<String>,
    pub signoff: bool,
    pub dry_run: bool,
}

#[derive(Deserialize, Serialize)]
pub struct CutBranch {
    #[serde(flatten)]
    pub release: BranchVersion,
    /// The commit that the branch was cut at.
    pub from: Oid,
    /// The checked-out branch, unless it was already at a later series.
    pub main: Option<BranchVersion>,
    pub remote: String,
    /// How many earlier commits a push of both sides would send too.
    pub unpushed: usize,
    pub dry_run: bool,
}

#[derive(Deserialize, Serialize)]
pub struct BranchVersion {
    pub branch: String,
    pub version: Version,
    /// The new tag, where the version had to change.
    pub tag: Option<String>,
    #[serde(skip)]
    edits: Vec<Edit>,
    #[serde(skip)]
    message: String,
}

pub fn run(session: &Session, request: &BranchRequest) -> Result<CutBranch> {
    let repo = Repo::open(session)?;
    let _lock = repo.lock()?;
    let series = repo.branches.fit(request.series)?;
    let command = serde_json::json!({ "branch": series.to_string(), "from": request.from });
    if let Some(finished) = repo.recover(&command)? {
        return Ok(finished);
    }
    let name = repo.branches.name_of(series);
    if repo.all_branches()?.contains_key(&name) {
        return Err(Error::new(format!("the branch {name} exists"))
            .help(format!("work on it with `git switch {name}`")));
    }
    let head = repo.checkout.commit("HEAD")?;
    let from = repo
        .checkout
        .commit(request.from.as_deref().unwrap_or("HEAD"))?;
    let opening = series.opening("rc.0");
    let release = in_tree(&repo, &from, |tree| {
        BranchVersion::at_least(&repo, tree, name, opening, request.signoff)
    })?;
    require_matching_version(&repo, &release, series, &from)?;

    let mut main = None;
    if from == head
        || repo
            .branches
            .series_for(&version_to_bump(&Project::load(session)?)?)
            <= series
    {
        let branch = repo.branch_to_commit_to()?;
        if repo.branches.series_of(&branch).is_some() {
            return Err(Error::new(format!("{branch} is a release branch"))
                .help("switch to the main branch, and name the commit to cut at with --from"));
        }
        let mut side = BranchVersion::at_least(
            &repo,
            &repo.checkout,
            branch,
            series.next().opening("alpha.0"),
            request.signoff,
        )?;
        let changelogs = bump::without_entries_of(&repo, &Project::load(session)?, &from)?;
        side.edits
            .extend(Edit::from_top(changelogs, &repo.checkout.top)?);
        main = Some(side);
    }
    let unpushed = match &main {
        Some(side) => repo.unpushed(&head, &side.branch)?,
        None => repo.unpushed(&from, &release.branch)?,
    };
    let cut = CutBranch {
        release,
        from,
        main,
        remote: repo.remote().to_owned(),
        unpushed: unpushed.len(),
        dry_run: request.dry_run,
    };
    if request.dry_run {
        return Ok(cut);
    }
    repo.transaction(command, |work| {
        let mut tip = cut.from.clone();
        if let Some(draft) = cut.release.draft() {
            (tip, _) = in_tree(&repo, &cut.from, |tree| work.tagged_commit(tree, &draft))?;
            work.put_files_back()?;
        }
        work.create_branch(&cut.release.branch, &tip);
        if let Some(side) = &cut.main
            && let Some(draft) = side.draft()
        {
            let (commit, _) = work.tagged_commit(&repo.checkout, &draft)?;
            work.advance(&side.branch, &commit)?;
        }
        Ok(cut)
    })
}

/// Works in the user's checkout if it is at `commit`, since generators may need what is there.
fn in_tree<T>(repo: &Repo, commit: &Oid, work: impl FnOnce(&Checkout) -> Result<T>) -> Result<T> {
    if repo.checkout.commit("HEAD")? == *commit {
        return work(&repo.checkout);
    }
    repo.in_worktree(commit, work)
}

impl BranchVersion {
    /// Plans to raise the version in `tree` to `least`, if it is lower.
    fn at_least(
        repo: &Repo,
        tree: &Checkout,
        branch: String,
        least: Version,
        signoff: bool,
    ) -> Result<Self> {
        let project = Project::load(&repo.session_in(tree))?;
        let mut side = Self {
            branch,
            version: version_to_bump(&project)?,
            tag: None,
            edits: Vec::new(),
            message: String::new(),
        };
        if side.version < least {
            let tag = repo.config.tag_pattern()?.name_of(&least);
            repo.require_free_tag(&tag, &least)?;
            let values = [
                ("version", &*least.to_string()),
                ("previous", &side.version.to_string()),
                ("tag", &tag),
            ];
            let message = repo.render(&repo.config.bump.branch_message, &values)?;
            let message = message.unwrap_or_else(|| format!("Start {least}"));
            side.message = repo.version_message(&message, signoff)?;
            repo.require_ordered(&least)?;
            let edits = versions::edits(&project, tree, &side.version, &least)?;
            side.edits = Edit::from_top(edits, &tree.top)?;
            (side.version, side.tag) = (least, Some(tag));
        }
        Ok(side)
    }

    /// The commit to make, if the version has to change.
    fn draft(&self) -> Option<VersionCommit<'_>> {
        Some(VersionCommit {
            edits: &self.edits,
            message: &self.message,
            tag: self.tag.as_deref()?,
        })
    }
}

fn require_matching_version(
    repo: &Repo,
    release: &BranchVersion,
    series: Series,
    from: &Oid,
) -> Result<()> {
    let (git, tags) = (&repo.checkout, repo.release_tags("--list")?);
    let last = tags.iter().rfind(|tag| series.holds(&tag.version));
    let instead = format!(
        "to cut at an earlier commit, add --from {}",
        last.map_or("COMMIT", |tag| &tag.name)
    );
    if repo.branches.series_for(&release.version) > series {
        let message = format!("the version is {}, which is past {series}", release.version);
        return Err(Error::new(message).help(instead));
    }
    if let Some(tag) = last.filter(|tag| tag.version.pre.is_empty()) {
        let released = git.commit(&format!("refs/tags/{}", tag.name))?;
        if !git.contains(from, &released)? {
            let message = format!("{} would lack {}", release.branch, tag.name);
            return Err(Error::new(message).help(instead));
        }
        if released != *from {
            let message = format!("{} holds commits made since {}", release.branch, tag.name);
            repo.session
                .reporter
                .warn(Error::new(message).help(instead));
        }
    }
    Ok(())
}
