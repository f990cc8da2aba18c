//! Puts files in place so that a reader, or a crash, finds all of the old or all of the new.

use std::fs::{self, File};
use std::io::{self, Read};

use camino::{Utf8Path, Utf8PathBuf};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;
use walkdir::WalkDir;
use xship_base::error::{Context, Result};
use xship_package::index::Files;

use crate::output::staging::unless_missing;

const STAGING: &str = ".xship-partial";

/// Removes what this run, or one that died, had not yet put in place.
pub fn clear(top: &Utf8Path) -> Result<()> {
    let staging = top.join(STAGING);
    unless_missing(fs::remove_dir_all(&staging)).context(|| format!("cannot remove {staging}"))
}

/// Copies each package, from the first path to the second.
pub fn copy_all(top: &Utf8Path, copies: &[(Utf8PathBuf, Utf8PathBuf)]) -> Result<()> {
    let staged = top.join(STAGING).join("package");
    for (from, to) in copies {
        let copy = || {
            write(&staged, File::open(from)?)?;
            rename(&staged, to)?;
            sync_parent(to)
        };
        copy().context(|| format!("cannot write {to}"))?;
    }
    clear(top)
}

/// Gives `folder` the new files, in one step. Its other files stay, except the `dropped`.
pub fn replace_folder(
    top: &Utf8Path,
    folder: &Utf8Path,
    files: &Files,
    dropped: &[String],
) -> Result<()> {
    let next = top.join(STAGING).join("index");
    let replace = || {
        for (path, bytes) in files {
            write(&next.join(path), &bytes[..])?;
            sync_parent(&next.join(path))?;
        }
        if !folder.exists() {
            return rename(&next, folder);
        }
        let (gone, kept): (Vec<_>, Vec<_>) = files_in(folder)?
            .into_iter()
            .filter(|path| !next.join(path).exists())
            .partition(|path| dropped.iter().any(|it| it == path));
        for path in kept {
            let (old, new) = (folder.join(&path), next.join(&path));
            create_parent(&new)?;
            fs::hard_link(&old, &new).or_else(|_| write(&new, File::open(&old)?))?;
        }
        match renameat_with(
            CWD,
            next.as_str(),
            CWD,
            folder.as_str(),
            RenameFlags::EXCHANGE,
        ) {
            // NFS, FUSE and the lower layer of an overlay cannot exchange folders.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP | Errno::XDEV) => {
                for (path, _) in files {
                    rename(&next.join(path), &folder.join(path))?;
                }
                gone.iter()
                    .try_for_each(|path| fs::remove_file(folder.join(path)))
            }
            result => Ok(result?),
        }
    };
    replace()
        .and_then(|()| sync_parent(folder))
        .context(|| format!("cannot write {folder}"))?;
    clear(top)
}

fn files_in(folder: &Utf8Path) -> io::Result<Vec<Utf8PathBuf>> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            let path = Utf8PathBuf::try_from(entry.into_path()).map_err(io::Error::other)?;
            paths.push(path.strip_prefix(folder).map_err(io::Error::other)?.into());
        }
    }
    Ok(paths)
}

fn write(path: &Utf8Path, mut content: impl Read) -> io::Result<()> {
    create_parent(path)?;
    let mut file = File::create(path)?;
    io::copy(&mut content, &mut file)?;
    file.sync_data()
}

fn rename(from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
    create_parent(to)?;
    fs::rename(from, to)
}

fn create_parent(path: &Utf8Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn sync_parent(path: &Utf8Path) -> io::Result<()> {
    path.parent()
        .map_or(Ok(()), |folder| File::open(folder)?.sync_all())
}
