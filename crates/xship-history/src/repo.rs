//! The user's clone with its settings, and the branches that they name.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Problems, Result};
use xship_base::git::ReleaseTag;
use xship_changes::Oid;
use xship_project::config::{Config, Document, Text};
use xship_project::project::{CONFIG_PATH, Project, Session};
use xship_project::workspace::Workspace;

use crate::checkout::Checkout;
use crate::series::BranchPattern;

pub struct Repo<'a> {
    pub session: &'a Session<'a>,
    pub checkout: Checkout,
    /// The workspace's root, from the top of the checkout.
    pub prefix: Utf8PathBuf,
    pub config: Document<Config>,
    pub branches: BranchPattern,
    /// xship's own folder inside .git, which all worktrees share and `cargo clean` spares.
    pub state_dir: Utf8PathBuf,
}

/// A branch as this clone has it, and as the remote had it when last fetched.
#[derive(Default)]
pub struct Tips {
    pub local: Option<Oid>,
    pub remote: Option<Oid>,
}

impl Tips {
    fn both(&self) -> impl Iterator<Item = Oid> {
        self.remote.iter().chain(&self.local).cloned()
    }
}

impl<'a> Repo<'a> {
    pub fn open(session: &'a Session<'a>) -> Result<Self> {
        let checkout = Checkout::holding(&session.dir)?;
        // Half-edited manifests must not stand in the way of work on the history.
        let root = Workspace::load(&session.dir)
            .ok()
            .map(|workspace| workspace.root)
            .filter(|root| root.starts_with(&checkout.top))
            .unwrap_or_else(|| checkout.top.clone());
        let mut problems = Problems::default();
        let config = match session.config {
            Some(_) => Project::load(session)?.config,
            None => Document::load(&root, CONFIG_PATH.into(), &mut problems)?,
        };
        problems.finish()?;
        let common = checkout.git(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
        Ok(Self {
            session,
            prefix: root.strip_prefix(&checkout.top).unwrap_or(&root).into(),
            branches: BranchPattern::of(&config)?,
            state_dir: Utf8Path::new(&common.read()?).join("xship"),
            checkout,
            config,
        })
    }

    pub fn remote(&self) -> &str {
        trimmed(&self.config.git.remote).unwrap_or("origin")
    }

    pub fn fork(&self) -> &str {
        trimmed(&self.config.git.fork).unwrap_or(self.remote())
    }

    pub fn release_tags(&self, filter: &str) -> Result<Vec<ReleaseTag>> {
        let pattern = self.config.tag_pattern()?;
        self.checkout.plain.release_tags(&pattern, filter)
    }

    /// A remote's address as it was typed, before any `insteadOf`.
    pub fn address_of(&self, remote: &str) -> Result<Option<String>> {
        let key = format!("remote.{remote}.url");
        self.checkout.git(["config", "--get", &key]).answer()
    }

    /// Every branch of this clone and of the remote, by name.
    pub fn all_branches(&self) -> Result<BTreeMap<String, Tips>> {
        let remote = format!("refs/remotes/{}/", self.remote());
        let format = "--format=%(objectname) %(refname)";
        let listed = self
            .checkout
            .git(["for-each-ref", format, "refs/heads/", &remote]);
        let mut branches = BTreeMap::<String, Tips>::new();
        for (id, name) in listed.read()?.lines().flat_map(|line| line.split_once(' ')) {
            if let Some(name) = name.strip_prefix("refs/heads/") {
                branches.entry(name.to_owned()).or_default().local = Some(id.into());
            } else if let Some(name) = name.strip_prefix(&remote).filter(|&name| name != "HEAD") {
                branches.entry(name.to_owned()).or_default().remote = Some(id.into());
            }
        }
        Ok(branches)
    }

    /// The commits of `tip` that the remote's `branch` lacks, oldest first. Where the remote has
    /// no such branch, those that none of its branches has.
    pub fn unpushed(&self, tip: &Oid, branch: &str) -> Result<Vec<Oid>> {
        let tracked = format!("refs/remotes/{}/{branch}", self.remote());
        let theirs = match self.checkout.resolve(&tracked)? {
            Some(theirs) => theirs.0,
            None => format!("--remotes={}", self.remote()),
        };
        let list = self.checkout.git(["rev-list", "--topo-order", "--reverse"]);
        let listed = list.args([tip, "--not", &theirs, "--"]).read()?;
        Ok(listed.lines().map(Oid::from).collect())
    }

    /// The tips of the main branch; HEAD where no branch goes by a usual name.
    pub fn main_tips(&self) -> Result<Vec<Oid>> {
        let branches = self.all_branches()?;
        if let Some(name) = &self.config.git.main {
            let tips = branches.get(name.trim()).ok_or_else(|| {
                Error::new(format!("this clone has no branch `{name}`"))
                    .at(self.config.at(name))
                    .help(format!("fetch it: git fetch {}", self.remote()))
            })?;
            return Ok(tips.both().collect());
        }
        let remote = format!("refs/remotes/{}/", self.remote());
        let default = self
            .checkout
            .git(["symbolic-ref", "-q", &format!("{remote}HEAD")])
            .answer()?;
        let default = default
            .as_deref()
            .and_then(|name| name.strip_prefix(&remote))
            .filter(|name| self.branches.series_of(name).is_none());
        let mut names = default.into_iter().chain(["main", "master", "trunk"]);
        Ok(match names.find_map(|name| branches.get(name)) {
            Some(tips) => tips.both().collect(),
            None => vec![self.checkout.commit("HEAD")?],
        })
    }

    /// Where a change may have landed first: the main branch, then the release branches.
    pub fn landing_tips(&self) -> Result<Vec<Oid>> {
        let mut tips = self.main_tips()?;
        for (name, branch) in self.all_branches()? {
            if self.branches.series_of(&name).is_some() {
                tips.extend(branch.both());
            }
        }
        Ok(tips)
    }
}

fn trimmed(text: &Option<Text>) -> Option<&str> {
    text.as_deref().map(str::trim)
}
