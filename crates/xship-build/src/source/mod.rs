//! Gathers the source tarball: a commit's files and submodules, and the crates that they need.

mod export;
mod vendor;

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use xship_base::error::{Context, Error, Result};
use xship_base::files;
use xship_base::git::Git;
use xship_package::model::{Entry, Mode};
use xship_package::payload::{Body, Store};
use xship_project::source::SourceRecord;

/// Fills `folder`, which must stay until the entries are written. `record` names the commit.
pub fn gather(
    root: &Utf8Path,
    mut record: SourceRecord,
    folder: &Utf8Path,
    store: &Store,
    offline: bool,
) -> Result<Vec<Entry<Arc<Body>>>> {
    let git = Git::discover(root).ok_or_else(|| Error::new("there is no git repository"))?;
    let top = Utf8PathBuf::from(git.read(["rev-parse", "--show-toplevel"])?);
    let tree = folder.join("tree");
    export::commit(&top, &record.commit, &tree, &folder.join("index"))?;
    let copy = tree.join(git.read(["rev-parse", "--show-prefix"])?);
    // The crates that were built must be the ones that are vendored, even if git ignores the lock.
    if !copy.join("Cargo.lock").exists() && root.join("Cargo.lock").exists() {
        std::fs::copy(root.join("Cargo.lock"), copy.join("Cargo.lock"))
            .context(|| "cannot copy Cargo.lock")?;
    }
    record.vendored = vendor::crates(root, &copy, offline)?;
    let json = serde_json::to_string_pretty(&record).expect("it has string keys") + "\n";
    files::replace(&copy.join(SourceRecord::PATH), json.as_bytes())?;

    let found: Result<Vec<_>, _> = walkdir::WalkDir::new(&tree)
        .min_depth(1)
        .into_iter()
        .collect();
    let found = found.context(|| format!("cannot read {tree}"))?;
    let entries = found.par_iter().map(|it| entry(&tree, it, store));
    let mut entries = entries.collect::<Result<Vec<_>>>()?;
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(entries)
}

fn entry(tree: &Utf8Path, found: &walkdir::DirEntry, store: &Store) -> Result<Entry<Arc<Body>>> {
    let unreadable = || {
        format!(
            "cannot put {} in the source tarball",
            found.path().display()
        )
    };
    let file: &Utf8Path = found.path().try_into().context(unreadable)?;
    let path = format!("/{}", files::display(tree, file)).parse()?;
    if found.file_type().is_dir() {
        return Ok(Entry::folder(path));
    }
    if found.path_is_symlink() {
        return Ok(Entry::link(
            path,
            file.read_link_utf8().context(unreadable)?.into(),
        ));
    }
    let mut entry = Entry::file(path, store.file(file)?);
    if found.metadata().context(unreadable)?.permissions().mode() & 0o100 != 0 {
        entry.access.mode = Mode::EXECUTABLE;
    }
    Ok(entry)
}
