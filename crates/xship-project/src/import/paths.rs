//! Paths and globs as the two tools read them, respelled from the workspace's root.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use xship_base::error::{Context, Result};
use xship_base::glob::{self, DirEntry, Glob, Links};

use crate::workspace::Workspace;

/// The two tools read a brace as a plain character.
pub const WILDCARDS: [char; 3] = ['*', '?', '['];

/// Drops each `.`, and each `..` with the name before it, without asking the disk.
pub fn tidy(path: &Utf8Path) -> Utf8PathBuf {
    let mut tidy = Utf8PathBuf::new();
    for part in path.components() {
        match part {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir => drop(tidy.pop()),
            part => tidy.push(part),
        }
    }
    tidy
}

/// The way from one absolute, tidy path to another.
pub fn relative(from: &Utf8Path, to: &Utf8Path) -> Utf8PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let way: Utf8PathBuf = from
        .iter()
        .skip(shared)
        .map(|_| "..")
        .chain(to.iter().skip(shared))
        .collect();
    if way == "" { ".".into() } else { way }
}

/// With every link resolved, as far as the path exists.
fn physical(path: &Utf8Path) -> Utf8PathBuf {
    let resolve = |start: &Utf8Path| {
        Some(
            start
                .canonicalize_utf8()
                .ok()?
                .join(path.strip_prefix(start).ok()?),
        )
    };
    tidy(
        &path
            .ancestors()
            .find_map(resolve)
            .unwrap_or(path.to_owned()),
    )
}

/// How release.toml names what an absolute path leads to.
///
/// After a linked folder, `..` is the parent of the link's target, so only the disk can tell.
pub fn from_root(root: &Utf8Path, path: &Utf8Path) -> String {
    let (plain, real) = (tidy(path), physical(path));
    let (root, path) = match !plain.is_symlink() && physical(&plain) == real {
        true => (root.to_owned(), plain),
        false => (physical(root), real),
    };
    // The system's own files are in the same place wherever the checkout is.
    match root.iter().nth(1) == path.iter().nth(1) {
        true => relative(&root, &path).into_string(),
        false => path.into_string(),
    }
}

/// The files and folders that a glob matches under `base`, through linked folders too, in order.
pub fn matches(workspace: &Workspace, base: &Utf8Path, glob: &str) -> Result<Vec<Utf8PathBuf>> {
    let is_ours =
        |entry: &DirEntry| entry.file_name() != ".git" && entry.path() != workspace.target_dir;
    let path = |entry: DirEntry| Utf8PathBuf::try_from(entry.into_path()).ok();
    let mut found = vec![base.to_owned()];
    let last = glob.ends_with("**").then_some("*");
    for part in glob.split('/').filter(|part| !part.is_empty()).chain(last) {
        let folders = found.iter().filter(|path| path.is_dir());
        found = if part == "**" {
            let all = folders.flat_map(|top| glob::walk(top, usize::MAX, Links::Follow, is_ours));
            all.flatten().filter_map(path).collect()
        } else if part.contains(WILDCARDS) {
            let name = Glob::imported(part).context(|| "this glob cannot be read")?;
            let all = folders.flat_map(|top| glob::walk(top, 1, Links::Keep, |_| true));
            all.flatten()
                .filter(|entry| {
                    entry.depth() == 1 && is_ours(entry) && name.is_match(entry.file_name())
                })
                .filter_map(path)
                .collect()
        } else {
            folders
                .map(|folder| folder.join(part))
                .filter(|path| path.symlink_metadata().is_ok())
                .collect()
        };
    }
    found.sort();
    found.dedup();
    Ok(found)
}

/// A link's target as Debian Policy wants it: relative within one top folder, else absolute.
pub fn link_target(link: &str, target: &str) -> String {
    let folder = Utf8Path::new(link).parent().unwrap_or("/".into());
    let target = tidy(&folder.join(target));
    match folder.iter().nth(1) == target.iter().nth(1) {
        true => relative(folder, &target).into_string(),
        false => target.into_string(),
    }
}

/// Where a file goes: to `dest`, or into it if it ends in a slash.
pub fn destination(dest: &str, name: &str) -> String {
    let name = if dest.ends_with('/') { name } else { "" };
    let parts = dest
        .split('/')
        .chain(name.split('/'))
        .filter(|part| !matches!(*part, "" | "."));
    format!("/{}", parts.collect::<Vec<_>>().join("/"))
}
