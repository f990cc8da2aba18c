//! Paths and globs as the two tools read them, respelled from the workspace's root.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use xship_base::error::{Context, Result};
use xship_base::glob::{self, DirEntry, Glob, Links};

use crate::workspace::Workspace;

/// The two tools read a brace as a plain character.
pub const WILDCARDS: [char; 3] = ['*', '?', '['];

/// Drops each `.`, and each `..` with the name before it, without asking the disk.
pub fn normalize(path: &Utf8Path) -> Utf8PathBuf {
    let mut normal = Utf8PathBuf::new();
    for part in path.components() {
        match part {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}

/// The way from one absolute, normalized path to another.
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

/// Resolves every link in the part of the path that exists.
fn resolve_links(path: &Utf8Path) -> Utf8PathBuf {
    let resolve = |start: &Utf8Path| {
        Some(
            start
                .canonicalize_utf8()
                .ok()?
                .join(path.strip_prefix(start).ok()?),
        )
    };
    normalize(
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
    let (plain, real) = (normalize(path), resolve_links(path));
    let (root, path) = if !plain.is_symlink() && resolve_links(&plain) == real {
        (root.to_owned(), plain)
    } else {
        (resolve_links(root), real)
    };
    // The system's own files are in the same place wherever the checkout is.
    if root.iter().nth(1) == path.iter().nth(1) {
        relative(&root, &path).into_string()
    } else {
        path.into_string()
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
    let target = normalize(&folder.join(target));
    if folder.iter().nth(1) == target.iter().nth(1) {
        relative(folder, &target).into_string()
    } else {
        target.into_string()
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
