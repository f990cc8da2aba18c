//! Tells what a generator made from what a person wrote, before either is removed or replaced.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::files;
use xship_base::git::Git;

use super::generator::{Generator, Product};
use super::stamp::digest;
use crate::generate::outcome::Mode;
use crate::generate::paths;
use crate::generate::sync::Change;
use crate::project::{Project, Session};

/// How far into a file its "do not edit" line is looked for.
const HEAD: usize = 2000;

/// The digest of each file's content, by its path from the workspace root.
pub type Digests = BTreeMap<Utf8PathBuf, String>;

pub fn digests(project: &Project, generator: &Generator, product: &Product) -> Result<Digests> {
    let output = paths::resolve(project.root(), generator.output.path())?;
    Ok(match product {
        Product::Printed(bytes) => [(output, digest([bytes]))].into(),
        Product::Files(tree) => tree
            .iter()
            .map(|(name, content)| (output.join(name), digest([content.bytes()])))
            .collect(),
    })
}

/// The files of this checkout that generators are known to have made.
pub struct Ledger<'a> {
    project: &'a Project,
    made: Digests,
    /// Whether git's index counts as a copy, as where it holds a commit that is being picked.
    trusts_index: bool,
}

impl<'a> Ledger<'a> {
    /// Without a readable ledger, nothing counts as generated here.
    pub fn load(project: &'a Project, trusts_index: bool) -> Self {
        let bytes = fs::read(Self::path(project)).unwrap_or_default();
        Self {
            project,
            made: serde_json::from_slice(&bytes).unwrap_or_default(),
            trusts_index,
        }
    }

    fn path(project: &Project) -> Utf8PathBuf {
        project.workspace.scratch_dir().join("codegen/made.json")
    }

    /// Adds generated files that the tree holds.
    pub fn record(mut self, made: Digests) -> Result<()> {
        if made.is_empty() {
            return Ok(());
        }
        let root = self.project.root();
        self.made
            .retain(|path, _| root.join(path).symlink_metadata().is_ok());
        self.made.extend(made);
        let json = serde_json::to_vec(&self.made).context(|| "cannot list generated files")?;
        files::replace(&Self::path(self.project), &json)
    }

    /// The changes that lose nobody's work. Of the others, an ignored file is left where it is,
    /// an edited generated file is copied aside, and the rest are noted as problems.
    pub fn protect_edits(
        &self,
        session: &Session,
        generator: &Generator,
        mut changes: Vec<Change>,
        mode: Mode,
        problems: &mut Problems,
    ) -> Result<Vec<Change>> {
        // A check replaces nothing, and its diff shows what a run would.
        let at_risk = |change: &Change| {
            let old = change.old.as_ref()?.bytes();
            let is_made = self.made.get(&change.path) == Some(&digest([old]));
            let is_safe = change
                .new
                .as_ref()
                .is_some_and(|new| mode == Mode::Check || old.is_empty() || new.bytes() == old);
            (!is_made && !is_safe).then(|| old.to_vec())
        };
        if !changes.iter().any(|change| at_risk(change).is_some()) {
            return Ok(changes);
        }
        let root = self.project.root();
        let output = paths::resolve(root, generator.output.path())?;
        let git = InGit::read(root, &output, self.trusts_index)?;
        changes.retain(|change| {
            let (path, name) = (&change.path, generator.name);
            let Some(old) = at_risk(change).filter(|_| !git.saved.contains(path)) else {
                return true;
            };
            let is_removed = change.new.is_none();
            if is_removed && git.ignored.contains(path) {
                return false;
            }
            let is_edited_output = self.made.contains_key(path)
                || git.tracked.contains(path)
                || git.ignored.contains(path)
                || says_generated(&old);
            if is_edited_output && !is_removed {
                return problems
                    .record(self.copy_aside(session, path, &old))
                    .is_some();
            }
            let verb = if is_removed { "remove" } else { "overwrite" };
            problems.push(
                Error::new(format!(
                    "`{name}` would {verb} {path}, whose text is neither generated nor committed"
                ))
                .at(generator.at.clone())
                .help(format!(
                    "move {path} out of the generator's output, or delete it if nobody needs it"
                )),
            );
            false
        });
        Ok(changes)
    }

    fn copy_aside(&self, session: &Session, path: &Utf8Path, bytes: &[u8]) -> Result<()> {
        let folder = self.project.workspace.scratch_dir().join("replaced");
        let copy = folder.join(&digest([bytes])[..12]).join(path);
        files::replace(&copy, bytes)?;
        let shown = files::display(self.project.root(), &copy);
        let note = format!("the uncommitted text of {path} as {shown}");
        session.reporter.status("Keeping", note);
        Ok(())
    }
}

fn says_generated(bytes: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD)]).to_lowercase();
    head.contains("@generated") || head.contains("do not edit")
}

/// What git knows of the files of one output. Outside a repository it knows none.
#[derive(Default)]
struct InGit {
    tracked: HashSet<Utf8PathBuf>,
    /// The files that git could restore exactly.
    saved: HashSet<Utf8PathBuf>,
    ignored: HashSet<Utf8PathBuf>,
}

impl InGit {
    fn read(root: &Utf8Path, output: &Utf8Path, trusts_index: bool) -> Result<Self> {
        // git runs beside the files, since they may lie in a submodule.
        let (folder, name) = match output.parent().zip(output.file_name()) {
            Some(file) if !root.join(output).is_dir() => file,
            _ => (output, "."),
        };
        let git = Git::discover(&root.join(folder));
        let Some(git) = git.filter(|_| which::which("git").is_ok()) else {
            return Ok(Self::default());
        };
        let list = |args: &str| -> Result<Vec<String>> {
            let args = ["--literal-pathspecs"].into_iter().chain(args.split(' '));
            let listed = git.read(args.chain(["-z", "--", name]))?;
            Ok(listed.split_terminator('\0').map(str::to_owned).collect())
        };
        let mut known = Self::default();
        for line in list("ls-files -v")? {
            let (tag, path) = line.split_once(' ').unwrap_or_default();
            known.tracked.insert(folder.join(path));
            // Any other tag marks a conflict, or a file whose edits git was told to overlook.
            known.saved.extend((tag == "H").then(|| folder.join(path)));
        }
        let mut edited = list("diff --name-only --relative --no-renames")?;
        if !trusts_index {
            edited.extend(list("diff --name-only --relative --no-renames --cached")?);
        }
        for path in edited {
            known.saved.remove(&folder.join(path));
        }
        let ignored = list("ls-files --others --ignored --exclude-standard")?;
        known.ignored = ignored.iter().map(|path| folder.join(path)).collect();
        Ok(known)
    }
}
