//! Compares what the tree should hold with what it holds, and makes all of the changes or none.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{PermissionsExt, symlink};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use tempfile::TempPath;
use xship_base::error::{Context, Error, Result};
use xship_base::files;
use xship_base::glob::{self, Links};

use super::paths;
use super::step::Step;

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    File { bytes: Vec<u8>, executable: bool },
    Link(Utf8PathBuf),
}

/// What a folder holds, by path from that folder.
pub type Tree = BTreeMap<Utf8PathBuf, Content>;

impl Content {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::File { bytes, .. } => bytes,
            Self::Link(target) => target.as_str().as_bytes(),
        }
    }

    pub fn is_executable(&self) -> bool {
        matches!(self, Self::File { executable, .. } if *executable)
    }

    fn read(path: &Utf8Path) -> Result<Option<Self>> {
        let read = || {
            let metadata = path.symlink_metadata()?;
            if metadata.is_symlink() {
                return path.read_link_utf8().map(Self::Link);
            }
            if !metadata.is_file() {
                return Err(std::io::Error::other("it is not a regular file"));
            }
            Ok(Self::File {
                bytes: fs::read(path)?,
                executable: metadata.permissions().mode() & 0o100 != 0,
            })
        };
        match read() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => other.map(Some).context(|| format!("cannot read {path}")),
        }
    }

    /// Writes the content under a temporary name, as near to `path` as there is a folder.
    fn stage(&self, root: &Utf8Path, path: &Utf8Path) -> std::io::Result<TempPath> {
        let parents = path.parent().into_iter().flatten();
        let folders = parents.scan(root.to_owned(), |folder, name| {
            folder.push(name);
            (folder.is_dir() && !folder.is_symlink()).then(|| folder.clone())
        });
        let folder = folders.last().unwrap_or(root.to_owned());
        let file = files::write_partial(&folder, &root.join(path), self.bytes())?;
        let staged = file.into_temp_path();
        if let Self::Link(target) = self {
            fs::remove_file(&staged)?;
            symlink(target, &staged)?;
            return Ok(staged);
        }
        let mode = staged.metadata()?.permissions().mode();
        let mode = match (self.is_executable(), mode & 0o100 != 0) {
            (true, false) => mode | (mode & 0o444) >> 2,
            (false, true) => mode & !0o111,
            _ => return Ok(staged),
        };
        fs::set_permissions(&staged, Permissions::from_mode(mode))?;
        Ok(staged)
    }
}

/// A folder that is not there reads as an empty one.
pub fn read_tree(folder: &Utf8Path) -> Result<Tree> {
    let mut tree = Tree::new();
    if !folder.exists() {
        return Ok(tree);
    }
    for entry in glob::walk(folder, usize::MAX, Links::Keep, |_| true) {
        let entry = entry.context(|| format!("cannot list {folder}"))?;
        if entry.depth() > 0 && !entry.file_type().is_dir() && !files::is_partial(entry.path()) {
            let path = paths::utf8(entry.path())?;
            let name = path.strip_prefix(folder).unwrap_or(path);
            tree.extend(Content::read(path)?.map(|content| (name.to_owned(), content)));
        }
    }
    Ok(tree)
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Added,
    Changed,
    Removed,
}

/// A file that does not hold what it should.
#[derive(Debug)]
pub struct Change {
    /// From the workspace root.
    pub path: Utf8PathBuf,
    pub step: Step,
    pub(super) old: Option<Content>,
    pub(super) new: Option<Content>,
    /// Each stale place, where the step can tell more than that the file differs.
    pub(super) reasons: Option<Error>,
}

impl Change {
    pub fn kind(&self) -> Kind {
        match (&self.old, &self.new) {
            (None, _) => Kind::Added,
            (_, None) => Kind::Removed,
            _ => Kind::Changed,
        }
    }

    fn between(
        step: Step,
        path: Utf8PathBuf,
        old: Option<Content>,
        new: Option<Content>,
    ) -> Option<Self> {
        (old != new).then_some(Self {
            path,
            step,
            old,
            new,
            reasons: None,
        })
    }
}

/// The change that makes a file hold `bytes`, if any. The file keeps its mode and its links.
pub fn file(
    root: &Utf8Path,
    step: Step,
    path: &Utf8Path,
    bytes: Vec<u8>,
) -> Result<Option<Change>> {
    let path = paths::resolve(root, path)?;
    let old = Content::read(&root.join(&path))?;
    let executable = old.as_ref().is_some_and(Content::is_executable);
    let new = Content::File { bytes, executable };
    Ok(Change::between(step, path, old, Some(new)))
}

/// The changes that make a folder hold `wanted` and nothing else.
pub fn folder(root: &Utf8Path, step: Step, path: &Utf8Path, wanted: Tree) -> Result<Vec<Change>> {
    let path = paths::resolve(root, path)?;
    let mut present = read_tree(&root.join(&path))?;
    let mut changes = Vec::new();
    for (name, new) in wanted {
        let old = present.remove(&name);
        changes.extend(Change::between(step, path.join(name), old, Some(new)));
    }
    for (name, orphan) in present {
        changes.extend(Change::between(step, path.join(name), Some(orphan), None));
    }
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(changes)
}

/// Makes every change, or puts back those already made.
pub fn apply(root: &Utf8Path, changes: &[Change]) -> Result<()> {
    let mut seen = HashSet::new();
    for change in changes {
        if !seen.insert(&change.path) {
            return Err(
                Error::new(format!("{} would be written twice", change.path))
                    .help("give each output, and each catalogue, a file of its own"),
            );
        }
    }
    let sides = changes.iter().map(|change| (change, change.new.as_ref()));
    put(root, sides).map_err(|error| undo(root, changes, error))
}

/// Puts back the old content after `cause`, and returns what to report.
pub fn undo(root: &Utf8Path, changes: &[Change], cause: Error) -> Error {
    let touched = changes
        .iter()
        .filter(|change| Content::read(&root.join(&change.path)).unwrap_or_default() != change.old);
    match put(root, touched.map(|change| (change, change.old.as_ref()))) {
        Ok(()) => cause,
        Err(error) => Error::new(format!(
            "{cause}; then, putting the old files back: {error}"
        ))
        .help("see `git status` for what was changed"),
    }
}

fn put<'a>(
    root: &Utf8Path,
    sides: impl Iterator<Item = (&'a Change, Option<&'a Content>)>,
) -> Result<()> {
    let (mut removed, mut staged) = (Vec::new(), Vec::new());
    // Everything that takes room is done first, so that a full disk changes no file.
    for (change, content) in sides {
        let path = &change.path;
        match content.map(|content| content.stage(root, path)) {
            Some(file) => staged.push((path, file.context(|| format!("cannot write {path}"))?)),
            None => removed.push(path),
        }
    }
    // Removals are next, since a file may take the place of a folder, or a folder that of a file.
    for path in removed {
        let whole = root.join(path);
        fs::remove_file(&whole).context(|| format!("cannot remove {path}"))?;
        let mut parents = whole.ancestors().skip(1);
        parents.all(|parent| parent != root && fs::remove_dir(parent).is_ok());
    }
    // A new name may still need room, and is undone without any.
    staged.sort_by_cached_key(|(path, _)| root.join(path).exists());
    for (path, file) in staged {
        let whole = root.join(path);
        files::create_dir(whole.parent().unwrap_or(root))?;
        file.persist(whole)
            .context(|| format!("cannot write {path}"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_puts_the_earlier_ones_back() {
        let guard = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(guard.path()).unwrap();
        fs::write(root.join("a"), "old").unwrap();
        let changes = ["a", "new/b", "blocked/c"].map(|path| {
            let change = file(root, Step::Pins, path.into(), b"new".to_vec());
            change.unwrap().unwrap()
        });
        fs::write(root.join("blocked"), "").unwrap();
        assert!(apply(root, &changes).is_err());
        assert_eq!(fs::read(root.join("a")).unwrap(), b"old");
        assert!(!root.join("new").exists());
    }
}
