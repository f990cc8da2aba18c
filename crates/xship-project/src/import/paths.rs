//! Paths and globs as the two tools read them, respelled from the workspace's root.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;
use xship_base::error::{Context, Result};

use crate::workspace::Workspace;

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

/// One part of a glob. To the two tools, braces and backslashes are plain characters.
pub fn matcher(part: &str) -> Result<GlobMatcher> {
    let escaped = part.replace('{', "[{]").replace('}', "[}]");
    let glob = GlobBuilder::new(&escaped).backslash_escape(false).build();
    Ok(glob
        .context(|| "this glob cannot be read")?
        .compile_matcher())
}

/// The files and folders that a glob matches under `base`, through linked folders too, in order.
pub fn matches(workspace: &Workspace, base: &Utf8Path, glob: &str) -> Result<Vec<Utf8PathBuf>> {
    let below = |top: &Utf8Path, depths: [usize; 2]| -> Vec<Utf8PathBuf> {
        let walk = WalkDir::new(top)
            .follow_links(depths[1] > 1)
            .min_depth(depths[0])
            .max_depth(depths[1]);
        let own = walk.into_iter().filter_entry(|entry| {
            entry.file_name() != ".git" && entry.path() != workspace.target_dir
        });
        own.flatten()
            .filter_map(|entry| entry.into_path().try_into().ok())
            .collect()
    };
    let mut found = vec![base.to_owned()];
    let last = glob.ends_with("**").then_some("*");
    for part in glob.split('/').filter(|part| !part.is_empty()).chain(last) {
        let folders = found.iter().filter(|path| path.is_dir());
        found = if part == "**" {
            folders
                .flat_map(|folder| below(folder, [0, usize::MAX]))
                .collect()
        } else if part.contains(WILDCARDS) {
            let matcher = matcher(part)?;
            let all = folders.flat_map(|folder| below(folder, [1, 1]));
            all.filter(|path| matcher.is_match(path.file_name().unwrap_or_default()))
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

/// A path before its first part with a wildcard, and from there on.
pub fn split_glob(pattern: &str) -> Option<(&str, &str)> {
    let wildcard = pattern.find(WILDCARDS)?;
    Some(pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1)))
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
