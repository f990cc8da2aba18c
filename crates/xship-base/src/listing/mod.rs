//! Lists what a `src` names, with what git says of each file.

mod content;

use std::cell::Cell;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;

pub use content::{Content, SecretTest};

use crate::body::Body;
use crate::error::{Context, Error, Result};
use crate::files;
use crate::glob::{self, DirEntry, Glob, Links, WILDCARDS};
use crate::worktree::{Absence, Stored, Worktree};

/// A file up to this size is hashed while it is checked, which saves opening it again.
const SMALL_FILE: u64 = 64 << 10;

pub enum FoundKind {
    File {
        executable: bool,
        content: Content,
        /// Set for a small file.
        body: Option<Arc<Body>>,
    },
    Folder,
    Link {
        to: String,
        /// What it leads to, if that lies in the repository.
        leads_to: Option<Box<Found>>,
    },
    /// Something that cannot be shipped, but may be excluded.
    Unfit(Error),
}

pub struct Found {
    pub path: Arc<Utf8Path>,
    /// From the tree's top, or from the folder before a glob's first wildcard.
    pub relative: String,
    pub kind: FoundKind,
    /// Its real path, if the commit does not hold it. The first user takes it, to report it once.
    pub uncommitted: Cell<Option<Arc<Utf8Path>>>,
    /// The real path that git's ignore rules match: its own, or a folder's above it.
    pub ignored_by: Option<Arc<Utf8Path>>,
}

pub enum Listing {
    One(Found),
    Many(Vec<Found>),
    Nothing(Error),
}

pub struct Lister {
    root: Utf8PathBuf,
    /// The real path of the repository, or of the workspace outside git.
    top: Utf8PathBuf,
    worktree: Option<Arc<Worktree>>,
    /// The real paths of Cargo's target folder and of the output folders.
    outputs: Vec<Utf8PathBuf>,
    /// The real path of the pinned downloads, which the commit vouches for by their checksums.
    downloads: Option<Utf8PathBuf>,
    is_secret: Option<SecretTest>,
}

impl Lister {
    /// No tree or glob includes the folders `outputs`.
    pub fn new(
        root: &Utf8Path,
        worktree: Option<Arc<Worktree>>,
        outputs: &[&Utf8Path],
        downloads: Option<&Utf8Path>,
        is_secret: Option<SecretTest>,
    ) -> Self {
        Self {
            root: root.to_owned(),
            top: worktree
                .as_ref()
                .map_or_else(|| real(root), |worktree| worktree.top.clone()),
            worktree,
            outputs: outputs.iter().copied().map(real).collect(),
            downloads: downloads.map(real),
            is_secret,
        }
    }

    /// Lists what a `src` names. Returns `None` for a plain path with nothing there.
    pub fn list(&self, pattern: &str) -> Result<Option<Listing>> {
        if pattern.is_empty() {
            return Err(Error::new("`src` is empty").help("name a file, a folder or a glob"));
        }
        let path = self.root.join(pattern);
        Ok(match path.symlink_metadata() {
            Ok(facts) if facts.is_dir() => {
                Some(Listing::Many(self.walk(&path, usize::MAX, |_| true)?))
            }
            Ok(_) => {
                let name = path.file_name().unwrap_or_default().to_owned();
                let real = real(path.parent().unwrap_or(&path)).join(&name);
                Some(Listing::One(self.examine(path, &real, name)?))
            }
            Err(_) if pattern.contains(WILDCARDS) => Some(self.glob(pattern)?),
            Err(_) => {
                let real = real(&self.root).join(pattern);
                let mut absent = self
                    .absent()
                    .filter(|(path, _)| path.starts_with(&real) || real.starts_with(path));
                absent
                    .next()
                    .map(|(path, why)| Listing::Nothing(self.absence(path, *why)))
            }
        })
    }

    fn glob(&self, pattern: &str) -> Result<Listing> {
        let (base, rest) = glob::split(pattern, &WILDCARDS).unwrap_or(("", pattern));
        let glob = Glob::new(rest).context(|| "this glob cannot be read")?;
        let base = self.root.join(base);
        // A folder that matches brings all that it holds.
        let matches = |relative: &Utf8Path| {
            relative
                .ancestors()
                .any(|path| !path.as_str().is_empty() && glob.is_match(path))
        };
        let mut all = if base.is_dir() {
            self.walk(&base, glob.depth, matches)?
        } else {
            Vec::new()
        };
        all.retain(|found| !found.relative.is_empty());
        if all.is_empty() {
            let help = "globs start at the workspace's root, and only `**` crosses folders";
            let error = Error::new(format!("`{pattern}` matches nothing")).help(help);
            return Ok(Listing::Nothing(error));
        }
        Ok(Listing::Many(all))
    }

    /// What `wanted` accepts under `top`. Below `depth`, only folders that it accepts are entered.
    fn walk(
        &self,
        top: &Utf8Path,
        depth: usize,
        wanted: impl Fn(&Utf8Path) -> bool,
    ) -> Result<Vec<Found>> {
        let real_top = real(top);
        let mut relatives = Vec::new();
        let keep = |entry: &DirEntry| {
            // The loop below reports a name that is not UTF-8.
            let Some(path) = Utf8Path::from_path(entry.path()).filter(|_| entry.depth() > 0) else {
                return true;
            };
            if entry.file_name() == ".git" || files::is_partial(entry.path()) {
                return false;
            }
            !entry.file_type().is_dir()
                || !self.outputs.iter().any(|output| output == path)
                    && (entry.depth() < depth
                        || wanted(path.strip_prefix(&real_top).unwrap_or(path)))
        };
        for entry in glob::walk(&real_top, usize::MAX, Links::Keep, keep) {
            let entry = entry.context(|| format!("cannot list {top}"))?;
            let path = Utf8Path::from_path(entry.path()).ok_or_else(|| {
                Error::new(format!("{} is not named in UTF-8", entry.path().display()))
                    .help("rename it")
            })?;
            let relative = path.strip_prefix(&real_top).unwrap_or(path);
            if wanted(relative) {
                relatives.push(relative.to_string());
            }
        }
        let examine = |relative: String| match relative.as_str() {
            "" => self.examine(top.to_owned(), &real_top, relative),
            name => self.examine(top.join(name), &real_top.join(name), relative),
        };
        // In two steps, so that the error is always the first file's.
        let examined: Vec<_> = relatives.into_par_iter().map(examine).collect();
        let mut all = examined.into_iter().collect::<Result<Vec<_>>>()?;
        for (path, why) in self.absent() {
            let Ok(relative) = path.strip_prefix(&real_top) else {
                continue;
            };
            // A glob might match anything inside a submodule that it can reach.
            if wanted(relative) || *why == Absence::Submodule && relative.iter().count() < depth {
                all.push(Found {
                    path: top.join(relative).into(),
                    relative: relative.join(".").into_string(),
                    kind: FoundKind::Unfit(self.absence(path, *why)),
                    uncommitted: Cell::new(None),
                    ignored_by: None,
                });
            }
        }
        Ok(all)
    }

    /// `real` is `path` with no link among its folders.
    pub fn examine(&self, path: Utf8PathBuf, real: &Utf8Path, relative: String) -> Result<Found> {
        let path: Arc<Utf8Path> = path.into();
        let name = || files::display(&self.root, &path);
        let unfit = |what: &str, help: &str| {
            FoundKind::Unfit(Error::new(format!("{} {what}", name())).help(help))
        };
        let facts = real
            .symlink_metadata()
            .context(|| format!("cannot read {}", name()))?;
        let worktree = self.worktree.as_deref();
        let stored = worktree.and_then(|worktree| worktree.stored(real));
        let kind = if facts.is_symlink() {
            let to = real
                .read_link_utf8()
                .context(|| format!("cannot read the link {}", name()))?;
            let end = real
                .canonicalize_utf8()
                .ok()
                .filter(|end| end.starts_with(&self.top));
            let end = end.map(|end| self.examine(end.clone(), &end, relative.clone()));
            match end.transpose()? {
                None if to.as_str().contains(".git/annex/") => {
                    unfit("is a git-annex link with no content", "run `git annex get`")
                }
                end => FoundKind::Link {
                    to: to.into_string(),
                    leads_to: end.map(Box::new),
                },
            }
        } else if facts.is_dir() {
            FoundKind::Folder
        } else if !facts.is_file() {
            unfit(
                "is a device, pipe or socket",
                "packages hold only files, folders and links; drop it with `exclude`",
            )
        } else if stored == Some(Stored::Link) && !self.is_changed(real) {
            unfit(
                "is a link in git, but was checked out as a file",
                "run `git config core.symlinks true`, and check it out again",
            )
        } else {
            // Only the owner's bit is the same under every umask, and some file systems lose it.
            let executable = match stored {
                Some(Stored::File { executable }) if !self.is_changed(real) => executable,
                _ => facts.permissions().mode() & 0o100 != 0,
            };
            let size = facts.len();
            match content::read_start(real, size) {
                Ok(bytes) => FoundKind::File {
                    executable,
                    content: Content::of(&bytes, size, self.is_secret),
                    body: (size <= SMALL_FILE).then(|| Body::of_file(path.clone(), &bytes).into()),
                },
                Err(error) => unfit(
                    &format!("cannot be read: {error}"),
                    "drop it with `exclude`",
                ),
            }
        };
        let is_pinned = self.downloads.iter().any(|it| real.starts_with(it));
        let outsider = worktree.filter(|worktree| !is_pinned && !worktree.holds(real));
        let is_real = path.as_str() == real.as_str();
        let real_path = |_| if is_real { path.clone() } else { real.into() };
        Ok(Found {
            uncommitted: Cell::new(outsider.map(real_path)),
            ignored_by: outsider.and_then(|worktree| worktree.ignored_by(real).cloned()),
            path,
            relative,
            kind,
        })
    }

    fn is_changed(&self, real: &Utf8Path) -> bool {
        self.worktree
            .as_ref()
            .is_some_and(|worktree| worktree.changed.contains(real))
    }

    fn absent(&self) -> impl Iterator<Item = &(Utf8PathBuf, Absence)> {
        self.worktree.iter().flat_map(|worktree| &worktree.absent)
    }

    fn absence(&self, path: &Utf8Path, why: Absence) -> Error {
        let name = files::display(&self.top, path);
        match why {
            Absence::Submodule => Error::new(format!("the submodule {name} is not checked out"))
                .help("run `git submodule update --init --recursive`"),
            Absence::Sparse => Error::new(format!("this sparse checkout leaves out {name}"))
                .help("run `git sparse-checkout disable`"),
        }
    }
}

/// The path with its links followed, if it exists.
fn real(path: &Utf8Path) -> Utf8PathBuf {
    path.canonicalize_utf8().unwrap_or_else(|_| path.to_owned())
}
