//! Moves a staged release into the output folder. Wherever a run is killed, the folder shows all
//! of the old release or all of the new, and the next run finishes the move.
//!
//! Files with new names go in first. Each file that both releases have then becomes a link that
//! leads, through one shared link, to its old bytes. One rename turns the shared link to the new
//! bytes, and the staged files take the links' places. The old release's other files go last.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::{fs, io};

use camino::Utf8Path;
use xship_base::error::{Context, Result};
use xship_base::files;

use super::manifest::{CHECKSUMS, MANIFEST, Manifest};

pub const STAGING: &str = ".xship-partial";
/// The folder, in the staging folder, that keeps the old manifest and the files to be replaced.
const EARLIER: &str = ".earlier";
/// The shared link, in the staging folder.
const SHOWN: &str = ".shown";

/// Completes a run that had committed, and clears away one that had not. Any step can be repeated.
pub fn finish(folder: &Utf8Path) -> Result<()> {
    let staging = folder.join(STAGING);
    if let Some(new) = Manifest::read(&staging)? {
        let record = staging.join(EARLIER).join(MANIFEST);
        if let Some(old) = Manifest::read(folder)?.filter(|_| !record.exists()) {
            files::create_dir(&staging.join(EARLIER))?;
            // A hard link works even when the disk is full.
            fs::hard_link(folder.join(MANIFEST), &record)
                .or_else(|_| files::replace(&record, old.to_json().as_bytes()))?;
        }
        let paths = new.files().map(|(path, _)| path);
        let (taken, free): (Vec<_>, Vec<_>) = paths
            .chain([CHECKSUMS, MANIFEST])
            .filter(|path| staging.join(path).exists())
            .partition(|path| *path == MANIFEST || folder.join(path).symlink_metadata().is_ok());
        move_in(folder, &free)?;
        if record.exists() {
            // On a file system that has no links, the files change one by one.
            let _ = show_staged(folder, &taken);
        }
        move_in(folder, &taken)?;
    }
    remove_superseded(folder)?;
    unless_missing(fs::remove_dir_all(&staging)).context(|| format!("cannot remove {staging}"))
}

fn move_in(folder: &Utf8Path, paths: &[&str]) -> Result<()> {
    paths.iter().try_for_each(|path| {
        let place = folder.join(path);
        files::create_dir(place.parent().unwrap_or(folder))?;
        fs::rename(folder.join(STAGING).join(path), &place)
            .context(|| format!("cannot write {place}"))
    })
}

/// Makes all of `paths` show their staged bytes at one moment.
fn show_staged(folder: &Utf8Path, paths: &[&str]) -> io::Result<()> {
    let staging = folder.join(STAGING);
    let link = |target: &str, place: &Utf8Path| {
        let new = staging.join(".link");
        unless_missing(fs::remove_file(&new))?;
        symlink(target, &new)?;
        fs::rename(new, place)
    };
    let shown = staging.join(SHOWN);
    if !shown.is_symlink() {
        link(EARLIER, &shown)?;
    }
    for path in paths.iter().filter(|path| !folder.join(path).is_symlink()) {
        let (place, kept) = (folder.join(path), staging.join(EARLIER).join(path));
        if !kept.exists() {
            fs::create_dir_all(kept.parent().unwrap_or(&staging))?;
            fs::hard_link(&place, kept)?;
        }
        let up = "../".repeat(path.matches('/').count());
        link(&format!("{up}{STAGING}/{SHOWN}/{path}"), &place)?;
    }
    link(".", &shown)
}

fn remove_superseded(folder: &Utf8Path) -> Result<()> {
    let Some(old) = Manifest::read(&folder.join(STAGING).join(EARLIER))? else {
        return Ok(());
    };
    old.check_paths(folder)?;
    let new = Manifest::read(folder)?;
    let listed = new.iter().flat_map(Manifest::files);
    let kept: BTreeSet<&str> = listed.map(|(path, _)| path).collect();
    for (path, _) in old.files().filter(|(path, _)| !kept.contains(path)) {
        let path = folder.join(path);
        unless_missing(fs::remove_file(&path)).context(|| format!("cannot remove {path}"))?;
        // This removes only the folders that are empty.
        let _ = path
            .ancestors()
            .skip(1)
            .take_while(|above| *above != folder)
            .try_for_each(fs::remove_dir);
    }
    Ok(())
}

/// Takes the removal of a file that was not there for a success.
pub fn unless_missing(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
