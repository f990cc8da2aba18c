//! Finds source files, each tree and glob once however many artifacts it goes into.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Result, Source, closest};
use xship_base::files::{self, TEXT_LIMIT};
use xship_base::listing::{Found, FoundKind, Lister, Listing, SecretTest};
use xship_base::worktree::Worktree;

use super::artifact::Origin;
use crate::changelog::{Changelog, Section};
use crate::generate::translations::compiled_catalogues;
use crate::locked::downloads;
use crate::project::Project;

/// A domain's .mo files, each with the path that gettext looks for it at.
type Catalogues = Vec<(String, Origin)>;

pub struct Sources<'a> {
    project: &'a Project,
    lister: Lister,
    /// The files that go into an artifact and that the commit does not hold.
    uncommitted: RefCell<Vec<Arc<Utf8Path>>>,
    catalogues: RefCell<HashMap<String, Result<Catalogues>>>,
    sections: RefCell<HashMap<String, Rc<[Section]>>>,
    listings: RefCell<HashMap<String, Result<Rc<Listing>>>>,
    texts: RefCell<HashMap<Utf8PathBuf, Result<Arc<Source>>>>,
}

impl<'a> Sources<'a> {
    pub fn new(
        project: &'a Project,
        worktree: Option<Arc<Worktree>>,
        out: Option<&Utf8Path>,
    ) -> Self {
        let root = project.root();
        let dist = Some(root.join("dist")).filter(|dist| dist.join("SHA256SUMS").exists());
        let outputs = [Some(&*project.workspace.target_dir), out, dist.as_deref()];
        let outputs: Vec<&Utf8Path> = outputs.into_iter().flatten().collect();
        // Without a signing key, a secret key among the files cannot be a copy of it.
        let is_secret = project
            .config
            .sign
            .as_ref()
            .map(|_| xship_sign::holds_secret_key as SecretTest);
        let downloads = downloads::folder().ok();
        Self {
            project,
            lister: Lister::new(root, worktree, &outputs, downloads.as_deref(), is_secret),
            uncommitted: RefCell::default(),
            catalogues: RefCell::default(),
            sections: RefCell::default(),
            listings: RefCell::default(),
            texts: RefCell::default(),
        }
    }

    pub fn exists(&self, path: &Utf8Path) -> bool {
        self.project.workspace.root.join(path).exists()
    }

    pub fn text(&self, path: &Utf8Path) -> Result<Arc<Source>> {
        let read = || {
            let root = self.project.root();
            let real = root
                .join(path)
                .canonicalize_utf8()
                .map_err(|_| self.missing(path))?;
            let found = self.lister.examine(root.join(path), &real, String::new())?;
            if let FoundKind::File { content, .. } = &found.kind {
                content.check(|| files::display(root, path))?;
            }
            self.note_use(&found);
            files::read_source(root, path, TEXT_LIMIT)
        };
        self.texts
            .borrow_mut()
            .entry(path.to_owned())
            .or_insert_with(read)
            .clone()
    }

    /// What a changelog from [`Self::text`] holds.
    pub fn sections(&self, changelog: &Source) -> Rc<[Section]> {
        self.sections
            .borrow_mut()
            .entry(changelog.name.clone())
            .or_insert_with(|| Changelog::parse(&changelog.text).sections.into())
            .clone()
    }

    pub fn catalogues(&self, domain: &str) -> Result<Catalogues> {
        let place = |(locale, bytes): (String, Vec<u8>)| {
            (
                format!("/usr/share/locale/{locale}/LC_MESSAGES/{domain}.mo"),
                Origin::Bytes(bytes.into()),
            )
        };
        let compile = || {
            Ok(compiled_catalogues(self.project, domain)?
                .into_iter()
                .map(place)
                .collect())
        };
        self.catalogues
            .borrow_mut()
            .entry(domain.to_owned())
            .or_insert_with(compile)
            .clone()
    }

    /// The names in a folder, sorted; none if there is no such folder.
    pub fn names_in(&self, folder: &Utf8Path) -> Vec<String> {
        let entries = self
            .project
            .workspace
            .root
            .join(folder)
            .read_dir_utf8()
            .into_iter()
            .flatten()
            .flatten();
        let mut names: Vec<String> = entries.map(|entry| entry.file_name().to_owned()).collect();
        names.sort();
        names
    }

    pub fn list(&self, pattern: &str) -> Result<Rc<Listing>> {
        self.listings
            .borrow_mut()
            .entry(pattern.to_owned())
            .or_insert_with(|| {
                let listing = self.lister.list(pattern)?;
                Ok(Rc::new(listing.unwrap_or_else(|| {
                    Listing::Nothing(self.missing(pattern.into()))
                })))
            })
            .clone()
    }

    /// Records that a source goes into an artifact.
    pub fn note_use(&self, found: &Found) {
        self.uncommitted
            .borrow_mut()
            .extend(found.uncommitted.take());
    }

    pub fn take_uncommitted(&self) -> Vec<Arc<Utf8Path>> {
        self.uncommitted.take()
    }

    /// Whether a file in the folder was read, as a script or a template.
    pub fn has_read_in(&self, folder: &Utf8Path) -> bool {
        let root = self.project.root();
        let folder = root.join(folder);
        self.texts
            .borrow()
            .keys()
            .any(|path| root.join(path).starts_with(&folder))
    }

    fn missing(&self, path: &Utf8Path) -> Error {
        let error = Error::new(format!("there is no `{path}`"));
        // The first part of the path that is missing is where the slip is.
        let slip = path
            .ancestors()
            .take_while(|path| !self.exists(path))
            .last()
            .unwrap_or(path);
        let folder = slip.parent().unwrap_or("".into());
        let names = self.names_in(folder);
        match closest(
            slip.file_name().unwrap_or_default(),
            names.iter().map(String::as_str),
        ) {
            Some(name) => {
                let rest = &path.as_str()[slip.as_str().len()..];
                error.help(format!("did you mean `{}{rest}`?", folder.join(name)))
            }
            None => error.help(
                "paths start at the workspace's root and use `/`; \
                                `release.prepare` can make a file first",
            ),
        }
    }
}
