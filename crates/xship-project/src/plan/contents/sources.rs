//! Turns what an entry's `src` names into entries, and refuses what must not ship.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use camino::Utf8Path;
use globset::{GlobBuilder, GlobSet};
use xship_base::body::Body;
use xship_base::error::{Context, Error, Location, Result};
use xship_base::files;
use xship_base::listing::{Content, Found, FoundKind, Listing};
use xship_package::model::{Access, Entry, InstallPath, Kind, Mode, Role};

use super::values::{Grant, destination, link_target};
use super::{Contents, Placed};
use crate::config::Text;
use crate::config::package::File;
use crate::plan::artifact::{Origin, SourceLink};
use crate::plan::quoting::Syntax;
use crate::plan::tree::{Placing, Tree};

/// An entry of `files` that has a `src`.
struct Declared<'a> {
    file: &'a File,
    grant: &'a Grant,
    location: Location,
}

impl Contents<'_> {
    pub(super) fn add_source(
        &mut self,
        file: &File,
        src: &Text,
        dst: &Text,
        grant: &Grant,
    ) -> Option<()> {
        let scope = &self.subject.scope;
        let listing = scope.parse(src, |pattern| scope.planner.sources.list(pattern));
        let top: Option<InstallPath> = scope.value(dst);
        let declared = Declared {
            file,
            grant,
            location: scope.planner.project.config.at(dst),
        };
        let listing = listing?;
        match &*listing {
            Listing::Nothing(_) if self.subject.lenient => {}
            Listing::Nothing(error) => scope.planner.reject(src, error.clone()),
            Listing::One(found) => {
                let path = scope.parse(dst, |dst| destination(dst, &found.relative))?;
                let was = self.earlier_path(file, |was| destination(was, &found.relative));
                let placed = self.admit(&declared, path, was, found, false)?;
                self.place(placed);
            }
            Listing::Many(all) => self.add_tree(&declared, src, top?, &listing, all),
        }
        Some(())
    }

    fn add_tree(
        &mut self,
        declared: &Declared,
        src: &Text,
        top: InstallPath,
        listing: &Rc<Listing>,
        all: &[Found],
    ) {
        let Declared {
            file,
            grant,
            location,
        } = declared;
        let planner = self.subject.scope.planner;
        let was = self.earlier_path(file, str::parse);
        let placing = Placing {
            top: top.clone(),
            access: [Mode::FILE, Mode::EXECUTABLE].map(|mode| grant.access(mode)),
            switches: [
                file.config,
                file.noreplace,
                file.missingok,
                file.doc,
                file.template,
                file.inspect_elf,
            ],
        };
        let tree = Tree::find(&mut planner.trees.borrow_mut(), listing, all, placing);
        let mut members = Vec::with_capacity(all.len());
        for (index, found) in self.select(file, src, all) {
            let shared = &tree.entries[index];
            if let (Some(entry), None) = (shared.get(), &was) {
                members.push(Placed {
                    incidental: entry.is_folder(),
                    entry: entry.clone(),
                    location: Some(location.clone()),
                });
                continue;
            }
            let placed = |error: Error| error.at(location.clone());
            let under =
                |top: &InstallPath| planner.record(top.join(&found.relative).map_err(placed));
            let was = was.as_ref().map(|was| was.as_ref().and_then(under));
            let Some(member) =
                under(&top).and_then(|path| self.admit(declared, path, was, found, true))
            else {
                continue;
            };
            // Making an entry for a wanted package also notes the use of its source.
            if self.subject.wanted && is_same_everywhere(file, found) {
                let _ = shared.set(member.entry.clone());
            }
            members.push(member);
        }
        self.place_all(members);
    }

    /// The key `was`, if it is set: a path, or `None` for a file that is new.
    fn earlier_path(
        &self,
        file: &File,
        parse: impl FnOnce(&str) -> Result<InstallPath>,
    ) -> Option<Option<InstallPath>> {
        let parse = |text: &str| (!text.is_empty()).then(|| parse(text)).transpose();
        self.subject.scope.parse(file.was.as_ref()?, parse)
    }

    /// The members of a tree or glob that are not excluded, nor ignored by git, with their places.
    fn select<'f>(&self, file: &File, src: &Text, all: &'f [Found]) -> Vec<(usize, &'f Found)> {
        let planner = self.subject.scope.planner;
        let root = planner.project.root();
        let excluded = self.exclusions(file);
        let is_excluded = |found: &Found| {
            let is_match = |path: &Utf8Path| path.ancestors().any(|path| excluded.is_match(path));
            !found.relative.is_empty() && {
                let from_root = found.path.strip_prefix(root).unwrap_or(&found.path);
                let mut below_top = from_root.ancestors().zip(Utf8Path::new(&found.relative));
                is_match(found.relative.as_ref())
                    || below_top.any(|(path, _)| excluded.is_match(path))
            }
        };
        let mut kept: Vec<_> = all.iter().enumerate().collect();
        if !excluded.is_empty() {
            kept.retain(|(_, found)| !is_excluded(found));
        }
        // Where git ignores all of it, the entry can mean nothing else, unless it is a hidden file.
        let is_meant = |path: &Utf8Path| {
            let name = path.file_name().unwrap_or_default();
            !name.starts_with('.') || name == ".gitignore" || path.is_dir()
        };
        let (mut causes, mut has_tracked) = (Vec::<&Arc<Utf8Path>>::new(), false);
        for (_, found) in &kept {
            let is_file = !matches!(found.kind, FoundKind::Folder);
            match &found.ignored_by {
                Some(path) if causes.last().is_some_and(|last| Arc::ptr_eq(last, path)) => {}
                Some(path) => causes.push(path),
                None => has_tracked |= is_file,
            }
        }
        if !has_tracked && causes.iter().all(|path| is_meant(path)) {
            return kept;
        }
        let ignored: BTreeSet<_> = causes.into_iter().collect();
        let real_root = root.canonicalize_utf8().unwrap_or_else(|_| root.to_owned());
        for path in ignored
            .into_iter()
            .filter(|path| self.subject.wanted && !self.names(path))
        {
            let name = files::display(&real_root, path);
            let message = format!("`{src}` holds {name}, which git ignores");
            let help = if planner.project.imported {
                "delete it, or run `xship init` and give the entry an `exclude`".to_owned()
            } else {
                format!("add exclude = [{name:?}] to this entry, or ship it by an entry of its own")
            };
            planner.reject(src, Error::new(message).help(help));
        }
        kept.retain(|(_, found)| found.ignored_by.is_none());
        kept
    }

    fn exclusions(&self, file: &File) -> GlobSet {
        let glob = |pattern: &str| {
            let pattern = pattern.trim_end_matches('/');
            let anywhere = if pattern.contains('/') { "" } else { "**/" };
            let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
            let glob = GlobBuilder::new(&format!("{anywhere}{pattern}"))
                .literal_separator(true)
                .build();
            glob.context(|| "this glob cannot be read")
        };
        let globs = file
            .exclude
            .iter()
            .filter_map(|text| self.subject.scope.parse(text, glob));
        GlobSet::new(globs.collect::<Vec<_>>()).unwrap_or_default()
    }

    /// Whether an entry of the package ships this ignored path, or some of it, and nothing else.
    fn names(&self, ignored: &Utf8Path) -> bool {
        let scope = &self.subject.scope;
        let sources = self
            .subject
            .table
            .files
            .iter()
            .filter_map(|file| file.get_ref().src.as_ref());
        let mut listings =
            sources.filter_map(|src| scope.parse(src, |src| scope.planner.sources.list(src)));
        listings.any(|listing| {
            let all = match &*listing {
                Listing::One(found) => std::slice::from_ref(found),
                Listing::Many(all) => all,
                Listing::Nothing(_) => &[],
            };
            let is_whole = all.len() == 1
                || ignored.is_dir()
                || !ignored.file_name().unwrap_or_default().starts_with('.');
            is_whole
                && all.iter().all(|found| found.ignored_by.is_some())
                && all
                    .iter()
                    .any(|found| found.ignored_by.as_deref() == Some(ignored))
        })
    }

    /// The entry for a source, unless it is refused.
    fn admit(
        &mut self,
        declared: &Declared,
        path: InstallPath,
        was: Option<Option<InstallPath>>,
        found: &Found,
        in_tree: bool,
    ) -> Option<Placed> {
        let planner = self.subject.scope.planner;
        let placed = |error: Error| error.at(declared.location.clone());
        if let FoundKind::Link {
            leads_to: Some(end),
            ..
        } = &found.kind
        {
            let content = self.follow(declared, path.clone(), found, end, in_tree);
            self.source_links.push(SourceLink {
                path: path.clone(),
                content: content.map_err(placed),
            });
        }
        let entry = match self.entry(declared, path, found) {
            Ok(entry) => entry,
            Err(_) if !self.subject.wanted => return None,
            Err(error) => return planner.record(Err(placed(error))),
        };
        match was {
            Some(was) if entry.is_config() => drop(self.origins.insert(entry.path.clone(), was)),
            Some(_) if !in_tree => {
                let error = Error::new(format!("{} is not a config file", entry.path));
                planner.error(placed(error.help("remove `was`, or set config = true")));
            }
            _ => {}
        }
        Some(Placed {
            incidental: in_tree && entry.is_folder(),
            entry: entry.into(),
            location: Some(declared.location.clone()),
        })
    }

    /// The entry for what a link leads to.
    fn follow(
        &self,
        declared: &Declared,
        path: InstallPath,
        link: &Found,
        end: &Found,
        in_tree: bool,
    ) -> Result<Entry<Origin>> {
        let [name, to] = [link, end].map(|found| self.name_of(found));
        let dangling = |what: &str, help: String| {
            let message = format!("{name} is a link to {what} {to}, which no package installs");
            Err(Error::new(message).help(help))
        };
        match end.kind {
            FoundKind::Folder => dangling(
                "the folder",
                format!("exclude the link, and add {{ src = {to:?}, dst = \"{path}\" }}"),
            ),
            _ if in_tree && end.ignored_by.is_some() && link.ignored_by.is_none() => dangling(
                "the git-ignored",
                format!("add exclude = [{name:?}] to this entry"),
            ),
            _ => self.entry(declared, path, end),
        }
    }

    fn name_of<'f>(&self, found: &'f Found) -> &'f str {
        files::display(self.subject.scope.planner.project.root(), &found.path)
    }

    fn entry(
        &self,
        declared: &Declared,
        path: InstallPath,
        found: &Found,
    ) -> Result<Entry<Origin>> {
        let Declared { file, grant, .. } = declared;
        if self.subject.wanted {
            self.subject.scope.planner.sources.note_use(found);
        }
        let (executable, content, body) = match &found.kind {
            FoundKind::Unfit(error) => return Err(error.clone()),
            FoundKind::Link { to, .. } => return Ok(Entry::link(path, link_target(to)?)),
            FoundKind::Folder if path.is_shared_folder() => return Ok(Entry::folder(path)),
            FoundKind::Folder => {
                let access = Access {
                    mode: Mode::EXECUTABLE,
                    caps: None,
                    ..grant.access(Mode::EXECUTABLE)
                };
                let kind = Kind::Folder;
                return Ok(Entry { path, kind, access });
            }
            FoundKind::File {
                executable,
                content,
                body,
            } => (*executable, content, body),
        };
        let role = if file.config.unwrap_or(path.is_under("/etc")) {
            Role::Config {
                noreplace: file.noreplace.unwrap_or(true),
                missingok: file.missingok.unwrap_or(false),
            }
        } else if file.doc == Some(true) {
            Role::Document
        } else {
            Role::Plain
        };
        Ok(Entry {
            path,
            kind: Kind::File(self.origin(file, found, content, body)?, role),
            access: grant.access(if executable {
                Mode::EXECUTABLE
            } else {
                Mode::FILE
            }),
        })
    }

    fn origin(
        &self,
        file: &File,
        found: &Found,
        content: &Content,
        body: &Option<Arc<Body>>,
    ) -> Result<Origin> {
        let scope = &self.subject.scope;
        content.check(|| self.name_of(found))?;
        if file.template == Some(true) {
            return Ok(Origin::text(
                scope.read(&found.path, None, Syntax::of_file)?.0,
            ));
        }
        // Other tools' metadata knows no templates.
        if let Content::Ordinary(names) = content
            && file.template.is_none()
            && !scope.planner.project.imported
            && let Some(name) = names.iter().find(|name| scope.is_variable(name))
        {
            let message = format!("{} holds `{{{{ {name} }}}}`", self.name_of(found));
            return Err(Error::new(message).help(
                "add template = true to substitute it, or template = false to ship the braces",
            ));
        }
        Ok(Origin::Disk {
            path: found.path.clone(),
            body: body.clone(),
            inspect_elf: file.inspect_elf.unwrap_or(true),
        })
    }
}

/// Whether a source's entry is the same whatever the package, format and architecture.
fn is_same_everywhere(file: &File, found: &Found) -> bool {
    match &found.kind {
        FoundKind::Folder => true,
        FoundKind::File {
            content: Content::Ordinary(names),
            ..
        } => !file.template.unwrap_or(!names.is_empty()),
        _ => false,
    }
}
