//! Tells which files on disk are tracked, changed, untracked or ignored.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

use super::git::Git;
use crate::error::{Context, Result};
use crate::process::both;

/// A repository and its submodules at one moment. Every path is absolute, with no link in it.
#[derive(Debug, Default)]
pub struct Worktree {
    pub top: Utf8PathBuf,
    /// The key is the path as text, which hashes several times faster than a path.
    tracked: HashMap<String, Stored>,
    /// The files, and the topmost folders, that an ignore rule matches.
    ignored: HashMap<String, Arc<Utf8Path>>,
    /// Tracked files that differ from the commit.
    pub changed: BTreeSet<Utf8PathBuf>,
    /// Tracked files whose line ends differ from the commit's only through this clone's settings.
    converted: HashSet<String>,
    /// Paths of the commit that are not checked out: submodules, and sparse files.
    pub absent: Vec<(Utf8PathBuf, Absence)>,
    /// Whether a .gitattributes file may have git store some files in another form.
    pub has_attributes: bool,
}

/// What the commit holds at a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stored {
    File { executable: bool },
    Link,
    Folder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Absence {
    Submodule,
    Sparse,
}

impl Worktree {
    /// `None` outside a git repository.
    pub fn read(root: &Utf8Path) -> Result<Option<Self>> {
        let root = root
            .canonicalize_utf8()
            .context(|| format!("cannot read {root}"))?;
        let Some(top) = root.ancestors().find(|folder| folder.join(".git").exists()) else {
            return Ok(None);
        };
        let mut worktree = Self {
            top: top.to_owned(),
            ..Self::default()
        };
        worktree.tracked.insert(top.to_string(), Stored::Folder);
        worktree.add_repository(top).map_err(|error| {
            error.help("xship asks git which files the commit holds, so git must work here")
        })?;
        Ok(Some(worktree))
    }

    fn add_repository(&mut self, top: &Utf8Path) -> Result<()> {
        let git = Git::discover(top).expect("the caller has seen .git");
        let status = [
            "--no-optional-locks",
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--ignored=matching",
            "--untracked-files=all",
            "--ignore-submodules=dirty",
        ];
        let (status, (index, autocrlf)) = both(
            || git.read(status),
            || {
                let index = git.read(["ls-files", "-z", "--stage", "-v"]);
                (
                    index,
                    git.read(["config", "--default=false", "core.autocrlf"]),
                )
            },
        );
        for (code, path) in status?
            .split('\0')
            .filter_map(|line| line.split_at_checked(3))
        {
            let path = top.join(path.trim_end_matches('/'));
            match code {
                "?? " => {}
                "!! " => drop(self.ignored.insert(path.to_string(), path.into())),
                _ => drop(self.changed.insert(path)),
            }
        }
        let index = index?;
        let (mut hidden, mut files) = (Vec::new(), Vec::new());
        for (facts, name) in index.split('\0').filter_map(|line| line.split_once('\t')) {
            let mut facts = facts.split(' ');
            let [flag, mode, blob] = [(); 3].map(|()| facts.next().unwrap_or_default());
            let path = top.join(name);
            let stored = match mode {
                "160000" => Stored::Folder,
                "120000" => Stored::Link,
                _ => Stored::File {
                    executable: mode == "100755",
                },
            };
            self.has_attributes |= name.ends_with(".gitattributes");
            self.add_tracked(&path, stored);
            if stored == Stored::Folder && path.join(".git").exists() {
                self.add_repository(&path)?;
            } else if stored == Stored::Folder {
                self.absent.push((path, Absence::Submodule));
            } else if flag.eq_ignore_ascii_case("S") && path.symlink_metadata().is_err() {
                self.absent.push((path, Absence::Sparse));
            } else if stored != Stored::Link && flag != "H" {
                hidden.push((name, blob));
            } else if stored != Stored::Link {
                files.push((name, blob));
            }
        }
        self.find_hidden_changes(&git, top, &hidden)?;
        if self.has_attributes || autocrlf? != "false" {
            self.find_conversions(&git, top, &files)?;
        }
        Ok(())
    }

    fn add_tracked(&mut self, path: &Utf8Path, stored: Stored) {
        self.tracked.insert(path.as_str().to_owned(), stored);
        for folder in path.ancestors().skip(1) {
            if self.tracked.contains_key(folder.as_str()) {
                break;
            }
            self.tracked.insert(folder.to_string(), Stored::Folder);
        }
    }

    /// `git status` does not look at files marked assume-unchanged or skip-worktree.
    fn find_hidden_changes(&mut self, git: &Git, top: &Utf8Path, files: &[Blob]) -> Result<()> {
        let (present, gone): (Vec<Blob>, Vec<Blob>) =
            files.iter().partition(|(name, _)| top.join(name).is_file());
        let names = present.iter().map(|(name, _)| *name);
        let hashes = read_with_list(git, &["hash-object", "--stdin-paths"], names, '\n')?;
        let differing = present.iter().zip(hashes.lines());
        let differing = differing.filter_map(|(file, hash)| (file.1 != hash).then_some(file));
        self.changed
            .extend(differing.chain(&gone).map(|(name, _)| top.join(name)));
        Ok(())
    }

    /// `git status` calls a file clean whose CRLF it would drop, though a fresh clone has other
    /// bytes.
    fn find_conversions(&mut self, git: &Git, top: &Utf8Path, files: &[Blob]) -> Result<()> {
        let blobs = files.iter().map(|(_, blob)| *blob);
        let sizes = read_with_list(
            git,
            &["cat-file", "--batch-check=%(objectsize)"],
            blobs,
            '\n',
        )?;
        let differs = |((name, _), size): &(&Blob, &str)| {
            top.join(name)
                .metadata()
                .is_ok_and(|facts| facts.len().to_string() != *size)
        };
        let names = files
            .iter()
            .zip(sizes.lines())
            .filter(differs)
            .map(|(file, _)| file.0);
        let arguments = [
            "check-attr",
            "-z",
            "--stdin",
            "eol",
            "filter",
            "ident",
            "working-tree-encoding",
        ];
        let answers = read_with_list(git, &arguments, names, '\0')?;
        let answers: Vec<&str> = answers.split('\0').collect();
        // git prints a path, a name and a value for each attribute. These convert in any clone.
        for answer in answers.chunks_exact(4 * 3) {
            let mut values = answer.iter().skip(2).step_by(3);
            if values.all(|value| matches!(*value, "unspecified" | "unset" | "lf")) {
                self.converted.insert(top.join(answer[0]).into_string());
            }
        }
        Ok(())
    }

    pub fn stored(&self, path: &Utf8Path) -> Option<Stored> {
        self.tracked.get(path.as_str()).copied()
    }

    /// Whether a fresh clone has this path, with the same line ends.
    pub fn holds(&self, path: &Utf8Path) -> bool {
        self.stored(path).is_some() && !self.converted.contains(path.as_str())
    }

    /// The ignored folder that the path lies in, or the path itself if a rule matches only that.
    pub fn ignored_by(&self, path: &Utf8Path) -> Option<&Arc<Utf8Path>> {
        let untracked = path
            .ancestors()
            .take_while(|path| self.stored(path).is_none());
        untracked
            .filter_map(|path| self.ignored.get(path.as_str()))
            .last()
    }
}

/// A file's path from its repository's top, and its object id.
type Blob<'a> = (&'a str, &'a str);

/// Runs git with a list on its standard input, and returns what it prints.
fn read_with_list<'a>(
    git: &Git,
    arguments: &[&str],
    items: impl Iterator<Item = &'a str>,
    end: char,
) -> Result<String> {
    let list: String = items.map(|item| format!("{item}{end}")).collect();
    if list.is_empty() {
        return Ok(list);
    }
    let output = git.call(arguments).input(list).bytes()?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}
