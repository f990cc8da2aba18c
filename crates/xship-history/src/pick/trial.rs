//! Tries picks in memory, with no worktree. git 2.38 brought the `merge-tree` that this needs.

use std::time::Instant;

use xship_base::error::{Error, Result};
use xship_base::pattern;
use xship_base::process::failure;
use xship_changes::Oid;
use xship_project::merge::LockMerge;

use super::file_kinds::{FileKind, FileKinds};
use super::settle;
use super::unmerged::{Blob, Unmerged, index_record};
use crate::checkout::Checkout;
use crate::index::Index;

pub struct Trial<'a> {
    pub git: &'a Checkout,
    pub kinds: &'a FileKinds,
    /// Whether a conflict in Cargo.lock may be settled. Cargo cannot check the result here.
    pub merges_locks: bool,
    pub deadline: Option<Instant>,
}

#[derive(Clone)]
pub enum Applied {
    Cleanly {
        tree: Oid,
        has_merged_a_lock: bool,
    },
    /// The files that xship would leave to a person.
    Conflict(Vec<Unmerged>),
    OutOfTime,
}

/// Fails if git is too old for trials.
pub fn require_support(git: &Checkout) -> Result<()> {
    let version = git.git(["version"]).read()?;
    if pattern!(r"version (?:1|2\.(?:[12]?[0-9]|3[0-7]))\.").is_match(&version) {
        let message = format!("{version} cannot try picks in memory");
        return Err(Error::new(message).help("install git 2.38 or later"));
    }
    Ok(())
}

impl Trial<'_> {
    /// Picks `commit` onto a tree, or onto a commit's tree.
    pub fn apply(&self, tree: &Oid, commit: &Oid) -> Result<Applied> {
        // A commit of the tree on top of the pick's parent makes that parent the merge base.
        let stand_in = |parent: &[&str]| {
            let tree = format!("{tree}^{{tree}}");
            let mut call = self
                .git
                .git(["commit-tree", "--no-gpg-sign", "-m", "Trial", &tree]);
            for role in ["AUTHOR", "COMMITTER"] {
                for (key, value) in [
                    ("NAME", "xship"),
                    ("EMAIL", "xship"),
                    ("DATE", "@4000000000 +0000"),
                ] {
                    call = call.env(&format!("GIT_{role}_{key}"), value);
                }
            }
            call.args(parent).read()
        };
        let branch = stand_in(&["-p", &format!("{commit}^")]).or_else(|_| stand_in(&[]))?;
        let merge = self
            .git
            .git(["merge-tree", "--write-tree", "-z", "--no-messages"]);
        let merge = merge.args(["--allow-unrelated-histories", &branch, commit]);
        let output = match self.deadline {
            Some(deadline) => merge.output_before(deadline)?,
            None => Some(merge.output()?),
        };
        let Some(output) = output else {
            return Ok(Applied::OutOfTime);
        };
        let printed = String::from_utf8_lossy(&output.stdout);
        let (tree, records) = printed
            .split_once('\0')
            .ok_or_else(|| failure("git", &output))?;
        if output.status.success() {
            return Ok(Applied::Cleanly {
                tree: tree.into(),
                has_merged_a_lock: false,
            });
        }
        self.settle(&tree.into(), Unmerged::parse(records))
    }

    fn settle(&self, tree: &Oid, files: Vec<Unmerged>) -> Result<Applied> {
        let kind = |file: &Unmerged| self.kinds.kind(&file.path);
        let (mut open, files): (Vec<_>, Vec<_>) = files
            .into_iter()
            .partition(|it| kind(it) == FileKind::Other);
        let mut records = Vec::new();
        for file in files.iter().filter(|_| open.is_empty()).collect::<Vec<_>>() {
            let blob = match kind(file) {
                FileKind::Generated => file.branch.clone(),
                FileKind::Lock => self.merged_lock(file)?,
                kind => settle::merged(self.git, file, kind)?,
            };
            if blob.is_none() && kind(file) != FileKind::Generated {
                open.push(file.clone());
            }
            records.push(index_record(&file.path, blob.as_ref(), tree.len()));
        }
        if !open.is_empty() || records.is_empty() {
            return Ok(Applied::Conflict(open));
        }
        let index = Index::of(self.git, tree)?;
        index
            .git(&["update-index", "-z", "--index-info"])
            .input_paths(records)
            .run()?;
        Ok(Applied::Cleanly {
            tree: Oid(index.git(&["write-tree"]).read()?),
            has_merged_a_lock: files.iter().any(|it| kind(it) == FileKind::Lock),
        })
    }

    fn merged_lock(&self, file: &Unmerged) -> Result<Option<Blob>> {
        let texts = file.texts(self.git)?.filter(|_| self.merges_locks);
        let proposal = texts.and_then(|[before, after, branch]| {
            LockMerge::new(&before, &after, &branch, &[])?.propose()
        });
        let merged = file.branch.as_ref().zip(proposal);
        merged
            .map(|(blob, proposal)| blob.with_text(self.git, proposal.text))
            .transpose()
    }
}
