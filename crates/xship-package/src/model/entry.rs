//! The files, folders and links that a package installs.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use globset::{GlobBuilder, GlobSet};
use serde::Serialize;
use xship_base::error::{Error, Result};

use super::Account;

const LONGEST_NAME: usize = 245;

/// An absolute, normal path on the machine that installs. A folder sorts before all that it holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct InstallPath(Arc<str>);

impl InstallPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Without the leading slash.
    pub fn relative(&self) -> &str {
        &self.0[1..]
    }

    /// The folder, with its final slash, and the name in it.
    pub fn split(&self) -> (&str, &str) {
        // This runs many times for each file, and iterators here come from unoptimised crates.
        let (bytes, mut name) = (self.0.as_bytes(), self.0.len());
        while name > 0 && bytes[name - 1] != b'/' {
            name -= 1;
        }
        self.0.split_at(name)
    }

    pub fn name(&self) -> &str {
        self.split().1
    }

    pub fn is_root(&self) -> bool {
        &*self.0 == "/"
    }

    /// The folders above it, nearest first, without `/`.
    pub fn ancestors(&self) -> impl Iterator<Item = &str> {
        self.0
            .rmatch_indices('/')
            .map(|(slash, _)| &self.0[..slash])
            .filter(|path| !path.is_empty())
    }

    pub fn is_under(&self, folder: &str) -> bool {
        self.0
            .strip_prefix(folder)
            .is_some_and(|rest| rest.starts_with('/'))
    }

    pub fn join(&self, relative: &str) -> Result<Self> {
        let mut path = String::with_capacity(self.0.len() + 1 + relative.len());
        path.push_str(&self.0);
        path.push('/');
        path.push_str(relative);
        // This runs for each file of a tree, and nearly all such paths need no cleaning.
        let bytes = path.as_bytes();
        let is_plain = |pair: &[u8]| pair[1].is_ascii_graphic() && !matches!(pair, b"//" | b"/.");
        if bytes.len() <= LONGEST_NAME && !path.ends_with('/') && bytes.windows(2).all(is_plain) {
            return Ok(Self(path.into()));
        }
        path.parse()
    }

    /// Where a link at this path points.
    pub fn resolve(&self, target: &str) -> Self {
        let start = if target.starts_with('/') {
            ""
        } else {
            self.split().0
        };
        let mut parts = Vec::new();
        for part in start.split('/').chain(target.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                name => parts.push(name),
            }
        }
        Self(format!("/{}", parts.join("/")).into())
    }

    /// Whether it is a man page that is not compressed yet.
    pub fn is_manual(&self) -> bool {
        self.is_under("/usr/share/man") && !self.0.ends_with(".gz")
    }

    /// Whether its name holds `.so`.
    pub fn may_be_library(&self) -> bool {
        let mut rest = self.name().as_bytes();
        while let [first, others @ ..] = rest {
            if matches!((first, others), (b'.', [b's', b'o', ..])) {
                return true;
            }
            rest = others;
        }
        false
    }

    /// Whether the loader finds a library here unasked.
    pub fn is_in_loader_path(&self) -> bool {
        let folder = self.split().0.trim_start_matches("/usr");
        ["/lib/", "/lib64/"].contains(&folder)
            || folder
                .strip_prefix("/lib/")
                .is_some_and(|rest| rest.contains("-linux-gnu") && rest.matches('/').count() == 1)
    }

    /// Whether a folder here belongs to the system or to another well-known package.
    pub fn is_shared_folder(&self) -> bool {
        static SHARED: LazyLock<GlobSet> = LazyLock::new(|| shared_folders(|_| true));
        self.is_root() || SHARED.is_match(&*self.0)
    }

    /// Whether the system is known to have a folder of this very name, so that no file can take it.
    pub fn is_system_folder(&self) -> bool {
        static NAMED: LazyLock<GlobSet> =
            LazyLock::new(|| shared_folders(|pattern| !pattern.contains('*')));
        self.is_root() || NAMED.is_match(&*self.0)
    }
}

fn shared_folders(keep: impl Fn(&str) -> bool) -> GlobSet {
    let patterns = include_str!("shared_folders.txt")
        .lines()
        .filter(|line| line.starts_with('/') && keep(line));
    let globs = patterns.map(|line| {
        GlobBuilder::new(line)
            .literal_separator(true)
            .build()
            .expect("a fixed pattern")
    });
    GlobSet::new(globs.collect::<Vec<_>>()).expect("fixed patterns")
}

impl Borrow<str> for InstallPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl FromStr for InstallPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = |why: &str, help: String| {
            Err(Error::new(format!("the path `{}` {why}", text.escape_debug())).help(help))
        };
        if !text.starts_with('/') {
            return wrong("is not absolute", format!("did you mean `/{text}`?"));
        }
        let parts: Vec<&str> = text
            .split('/')
            .filter(|part| !matches!(*part, "" | "."))
            .collect();
        if parts.contains(&"..") {
            return wrong("holds `..`", "write the path that it leads to".to_owned());
        }
        // dpkg keeps its lists of files a path to a line, and trims each line.
        if text.contains(char::is_control) || text.ends_with(char::is_whitespace) {
            return wrong(
                "holds a control character or ends in a space",
                "rename the file".to_owned(),
            );
        }
        if text.len() > 4000 || parts.iter().any(|part| part.len() > LONGEST_NAME) {
            return wrong(
                "is too long",
                "keep names to 245 bytes and paths to 4000, which \
                                         leaves room for the installers' suffixes"
                    .to_owned(),
            );
        }
        Ok(Self(["/", &parts.join("/")].concat().into()))
    }
}

impl Display for InstallPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Permission bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mode(u16);

impl Mode {
    pub const FILE: Self = Self(0o644);
    pub const EXECUTABLE: Self = Self(0o755);
    pub const LINK: Self = Self(0o777);

    pub fn bits(self) -> u32 {
        self.0.into()
    }

    pub fn is_executable(self) -> bool {
        self.0 & 0o111 != 0
    }

    pub fn is_setuid(self) -> bool {
        self.0 & 0o4000 != 0
    }

    pub fn is_setgid(self) -> bool {
        self.0 & 0o2000 != 0
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let digits = text.trim().trim_start_matches("0o");
        match u16::from_str_radix(digits, 8) {
            Ok(bits @ ..=0o7777) if digits.len() >= 3 => Ok(Self(bits)),
            _ => Err(Error::new(format!("`{text}` is not a mode"))
                .help("write three or four octal digits, as in \"0644\"")),
        }
    }
}

impl Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04o}", self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Access {
    pub mode: Mode,
    pub owner: Account,
    pub group: Account,
    /// Capabilities, as setcap takes them.
    pub caps: Option<Box<str>>,
}

impl Access {
    pub const fn root(mode: Mode) -> Self {
        Self {
            mode,
            owner: Account::ROOT,
            group: Account::ROOT,
            caps: None,
        }
    }
}

/// How package managers treat a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Role {
    Plain,
    /// The administrator's edits survive an upgrade.
    Config {
        /// rpm leaves an edited file in place, and not beside the new one.
        noreplace: bool,
        /// rpm does not mind if it is deleted.
        missingok: bool,
    },
    License,
    Document,
}

/// `C` is a file's content: where it comes from in a plan, and its bytes in a package.
#[derive(Clone, Debug, Serialize)]
pub enum Kind<C> {
    File(C, Role),
    Folder,
    Link(String),
}

#[derive(Clone, Debug, Serialize)]
pub struct Entry<C> {
    pub path: InstallPath,
    pub kind: Kind<C>,
    pub access: Access,
}

/// The folders above some sorted paths that are not among them.
fn missing_ancestors(paths: &[&InstallPath]) -> Vec<InstallPath> {
    let is_missing = |folder: &&str| {
        paths
            .binary_search_by(|it| it.as_str().cmp(folder))
            .is_err()
    };
    let (mut missing, mut last) = (HashSet::new(), "");
    for path in paths {
        // Neighbours in one folder have the same ancestors.
        let (folder, _) = path.split();
        if std::mem::replace(&mut last, folder) != folder {
            missing.extend(path.ancestors().take_while(is_missing));
        }
    }
    let missing = missing.into_iter();
    missing.map(|path| InstallPath(path.into())).collect()
}

impl<C> Entry<C> {
    pub fn file(path: InstallPath, content: C) -> Self {
        Self {
            path,
            kind: Kind::File(content, Role::Plain),
            access: Access::root(Mode::FILE),
        }
    }

    pub fn folder(path: InstallPath) -> Self {
        Self {
            path,
            kind: Kind::Folder,
            access: Access::root(Mode::EXECUTABLE),
        }
    }

    pub fn link(path: InstallPath, target: String) -> Self {
        Self {
            path,
            kind: Kind::Link(target),
            access: Access::root(Mode::LINK),
        }
    }

    /// Adds each missing folder above the entries, and puts all in order of path.
    pub fn add_ancestors<E: Borrow<Self> + From<Self>>(entries: &mut Vec<E>) {
        let by_path = |a: &E, b: &E| a.borrow().path.cmp(&b.borrow().path);
        entries.sort_by(by_path);
        let paths: Vec<_> = entries.iter().map(|entry| &entry.borrow().path).collect();
        let missing = missing_ancestors(&paths).into_iter();
        let folders: Vec<E> = missing.map(|path| Self::folder(path).into()).collect();
        entries.reserve_exact(folders.len());
        entries.extend(folders);
        entries.sort_by(by_path);
    }

    pub fn content(&self) -> Option<&C> {
        match &self.kind {
            Kind::File(content, _) => Some(content),
            _ => None,
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.kind, Kind::Folder)
    }

    /// The user and the group whose rights a program runs with, where that is not root.
    pub fn runs_as(&self) -> [Option<&Account>; 2] {
        let Access {
            mode, owner, group, ..
        } = &self.access;
        [(mode.is_setuid(), owner), (mode.is_setgid(), group)].map(|(set, account)| {
            (set && !self.is_folder() && *account != Account::ROOT).then_some(account)
        })
    }

    /// A folder that is root's, with the usual mode.
    pub fn is_plain_folder(&self) -> bool {
        self.is_folder() && self.access == Access::root(Mode::EXECUTABLE)
    }

    pub fn is_config(&self) -> bool {
        matches!(self.kind, Kind::File(_, Role::Config { .. }))
    }

    pub fn try_map<D>(&self, convert: impl FnOnce(&C) -> Result<D>) -> Result<Entry<D>> {
        let kind = match &self.kind {
            Kind::File(content, role) => Kind::File(convert(content)?, *role),
            Kind::Folder => Kind::Folder,
            Kind::Link(target) => Kind::Link(target.clone()),
        };
        Ok(Entry {
            path: self.path.clone(),
            kind,
            access: self.access.clone(),
        })
    }
}
