//! The paths and globs of the config, kept inside the workspace.

use std::collections::BTreeSet;
use std::path::Path;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use xship_base::error::{Context, Error, Location, Result};
use xship_base::files;
use xship_base::glob::{self, DirEntry, Glob, Links, WILDCARDS};

use crate::workspace::Workspace;

/// A path as typed, without `.` parts, and known not to leave the workspace.
pub fn inside(text: &str) -> Result<Utf8PathBuf> {
    let parts = Utf8Path::new(text.trim()).components();
    let parts = parts.filter(|part| *part != Utf8Component::CurDir);
    parts
        .map(|part| match part {
            Utf8Component::Normal(name) if name != ".git" => Ok(name),
            _ => Err(Error::new(format!("`{text}` is outside the workspace"))
                .help("write a path from the workspace root, with no `..`")),
        })
        .collect()
}

/// Like [`inside`], for a path that will be written. The root itself is refused.
pub fn destination(text: &str) -> Result<Utf8PathBuf> {
    let path = inside(text)?;
    if path.as_str().is_empty() {
        return Err(Error::new("the workspace root cannot be an output")
            .help("name a file or folder that holds only what is generated"));
    }
    Ok(path)
}

/// Where a write to `path` would land, from the root, once links are followed.
pub fn resolve(root: &Utf8Path, path: &Utf8Path) -> Result<Utf8PathBuf> {
    let real = |path: &Utf8Path| {
        path.canonicalize_utf8()
            .context(|| format!("cannot follow {path}"))
    };
    let whole = root.join(path);
    let present = whole.ancestors().find(|part| part.exists()).unwrap_or(root);
    let rest = whole.strip_prefix(present).unwrap_or(path);
    match real(present)?.strip_prefix(real(root)?) {
        Ok(start) if !start.as_str().is_empty() || !rest.as_str().is_empty() => {
            Ok(start.iter().chain(rest).collect())
        }
        _ => Err(Error::new(format!("{path} leads out of the workspace"))
            .help("xship writes only below the workspace root; replace the link")),
    }
}

pub fn utf8(path: &Path) -> Result<&Utf8Path> {
    Utf8Path::from_path(path).ok_or_else(|| {
        Error::new(format!("the name of {} is not UTF-8", path.display())).help("rename it")
    })
}

/// A file, all that is below a folder, or a glob.
pub struct FileSet {
    text: Utf8PathBuf,
    /// The leading parts that hold no wildcard.
    pub base: Utf8PathBuf,
    glob: Option<Glob>,
    at: Location,
}

impl FileSet {
    pub fn new(root: &Utf8Path, text: &str, at: Location) -> Result<Self> {
        let text = inside(text).map_err(|error| error.at(at.clone()))?;
        let exists = root.join(&text).exists();
        let is_literal = |part: &&str| exists || !part.contains(WILDCARDS);
        let base: Utf8PathBuf = text.iter().take_while(is_literal).collect();
        let glob = (base != text)
            .then(|| Glob::new(text.as_str()))
            .transpose()
            .map_err(|error| {
                Error::new(error.to_string())
                    .at(at.clone())
                    .help("a glob may hold `*`, `**`, `?`, `[a-z]` and `{a,b}`")
            })?;
        Ok(Self {
            text,
            base,
            glob,
            at,
        })
    }

    pub fn contains(&self, path: &Utf8Path) -> bool {
        match &self.glob {
            Some(glob) => glob.is_match(path),
            None => path.starts_with(&self.base),
        }
    }

    /// Lists the matching files, by their paths from the root.
    pub fn list(&self, workspace: &Workspace) -> Result<BTreeSet<Utf8PathBuf>> {
        let start = workspace.root.join(&self.base);
        let mut found = BTreeSet::new();
        if !start.exists() {
            return Ok(found);
        }
        let levels = self.glob.as_ref().map_or(usize::MAX, |glob| glob.depth);
        for entry in walk(workspace, &start, levels - self.base.iter().count()) {
            let entry = entry.context(|| format!("cannot list {}", self.base))?;
            let path = entry.path();
            let is_file = entry.file_type().is_file() || entry.path_is_symlink() && path.is_file();
            if is_file && !files::is_partial(path) {
                let path = utf8(path.strip_prefix(&workspace.root).unwrap_or(path))?;
                if self.contains(path) {
                    found.insert(path.to_owned());
                }
            }
        }
        Ok(found)
    }

    /// Like [`Self::list`], but finding no file is an error in the config.
    pub fn list_some(&self, workspace: &Workspace) -> Result<BTreeSet<Utf8PathBuf>> {
        let found = self.list(workspace)?;
        if found.is_empty() {
            return Err(Error::new(format!("`{}` names no file", self.text))
                .at(self.at.clone())
                .help("paths start at the workspace root, and letter case counts"));
        }
        Ok(found)
    }
}

/// Walks a tree without entering build output, downloaded packages or another checkout.
pub fn walk(
    workspace: &Workspace,
    top: &Utf8Path,
    depth: usize,
) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    glob::walk(top, depth, Links::Keep, |entry| {
        entry.depth() == 0 || is_ours(workspace, entry)
    })
}

pub fn is_ours(workspace: &Workspace, entry: &DirEntry) -> bool {
    let path = entry.path();
    let foreign_folder = || {
        path == workspace.target_dir
            || entry.file_name() == "node_modules"
            || path.join("CACHEDIR.TAG").exists()
            || path.join(".git").exists()
    };
    entry.file_name() != ".git" && !(entry.file_type().is_dir() && foreign_folder())
}
