//! Gathers what a package installs from its `bins` and `files`.

mod sources;
mod values;

use std::collections::BTreeMap;
use std::sync::Arc;

use toml::Spanned;
use xship_base::error::{Error, Location};
use xship_package::model::{Access, Entry, Format, InstallPath, Kind, Mode, PackageArch, Role};

use super::artifact::{Origin, SourceLink};
use super::binaries;
use super::builds::Assignment;
use super::subject::Subject;
use crate::config::package::File;
use crate::workspace::outputs::{self, Output};
use values::{Grant, destination, file_path, folder, link_target};

pub struct Contents<'a> {
    subject: &'a Subject<'a>,
    /// In order of path.
    entries: Vec<Placed>,
    /// Each config file that says where it was before. `None` says that it is new.
    pub origins: BTreeMap<InstallPath, Option<InstallPath>>,
    pub source_links: Vec<SourceLink>,
}

struct Placed {
    entry: Arc<Entry<Origin>>,
    /// The config's line for it.
    location: Option<Location>,
    /// A folder that came along with a tree gives way to one that is declared.
    incidental: bool,
}

impl<'a> Contents<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        Self {
            subject,
            entries: Vec::new(),
            origins: BTreeMap::new(),
            source_links: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Entry<Origin>, Option<&Location>)> {
        self.entries
            .iter()
            .map(|placed| (&*placed.entry, placed.location.as_ref()))
    }

    /// The names of the programs added so far.
    pub fn programs(&self) -> Vec<&str> {
        let names = self.entries.iter().map(|placed| placed.entry.path.name());
        names
            .filter(|name| Output::of(name) != Output::Library)
            .collect()
    }

    pub fn add(&mut self, entry: Entry<Origin>, location: Option<Location>) {
        self.place(Placed {
            entry: entry.into(),
            location,
            incidental: false,
        });
    }

    /// Adds a file that xship supplies, unless the config supplies its own.
    pub fn add_default(&mut self, path: &str, origin: Origin, role: Role) {
        let Some(path) = self
            .subject
            .scope
            .planner
            .record(path.parse::<InstallPath>())
        else {
            return;
        };
        if !self.has(path.as_str()) && !self.has(&format!("{path}.gz")) {
            self.add(
                Entry {
                    path,
                    kind: Kind::File(origin, role),
                    access: Access::root(Mode::FILE),
                },
                None,
            );
        }
    }

    /// Replaces each entry for which `change` returns another.
    pub fn rewrite(&mut self, change: impl Fn(&Entry<Origin>) -> Option<Entry<Origin>>) {
        let mut changed = Vec::new();
        self.entries.retain(|old| {
            let Some(entry) = change(&old.entry) else {
                return true;
            };
            changed.push(Placed {
                entry: entry.into(),
                location: old.location.clone(),
                incidental: false,
            });
            false
        });
        self.place_all(changed);
    }

    /// Takes out the entries that `pick` accepts.
    pub fn extract(
        &mut self,
        pick: impl Fn(&Entry<Origin>) -> bool,
    ) -> Vec<(Arc<Entry<Origin>>, Option<Location>)> {
        let picked = self.entries.extract_if(.., |placed| pick(&placed.entry));
        picked
            .map(|placed| (placed.entry, placed.location))
            .collect()
    }

    pub fn has(&self, path: &str) -> bool {
        self.position(path).is_ok()
    }

    pub fn has_under(&self, folder: &str) -> bool {
        let (Ok(first) | Err(first)) = self.position(&format!("{folder}/"));
        let next = self.entries.get(first);
        next.is_some_and(|placed| placed.entry.path.is_under(folder))
    }

    /// Where the entry for a path is, or would be.
    fn position(&self, path: &str) -> Result<usize, usize> {
        self.entries
            .binary_search_by(|placed| placed.entry.path.as_str().cmp(path))
    }

    fn place(&mut self, new: Placed) {
        self.place_all(vec![new]);
    }

    /// Only the entries that lie between the first and the last of the new ones are looked at.
    fn place_all(&mut self, mut new: Vec<Placed>) {
        let by_path = |a: &Placed, b: &Placed| a.entry.path.cmp(&b.entry.path);
        new.sort_by(by_path);
        let is_top = |placed: &Placed| placed.entry.path.is_root() && placed.entry.is_folder();
        new.drain(..new.iter().take_while(|it| is_top(it)).count());
        let (Some(first), Some(last)) = (new.first(), new.last()) else {
            return;
        };
        let start = self
            .entries
            .partition_point(|it| by_path(it, first).is_lt());
        let end = self.entries.partition_point(|it| by_path(it, last).is_le());
        if start < end {
            // The sort is stable, so of two entries for one path the older stays first.
            new.splice(..0, self.entries.drain(start..end));
            new.sort_by(by_path);
        }
        new.dedup_by(|new, old| {
            let is_twin = new.entry.path == old.entry.path;
            if is_twin {
                self.settle(old, new);
            }
            is_twin
        });
        self.entries.splice(start..start, new);
    }

    /// Leaves in `old` the one of two entries for a path that counts.
    fn settle(&self, old: &mut Placed, new: &mut Placed) {
        let are_folders = old.entry.is_folder() && new.entry.is_folder();
        if are_folders && (new.incidental || old.entry.access == new.entry.access) {
            return;
        }
        if are_folders && old.incidental {
            return std::mem::swap(old, new);
        }
        let first = old.location.as_ref().filter(|_| new.location.is_some());
        let first = first.map(|at| format!(", the first from line {}", at.position().0));
        let message = format!(
            "two sources for {}{}",
            new.entry.path,
            first.unwrap_or_default()
        );
        self.reject(
            new.location.as_ref().or(old.location.as_ref()),
            Error::new(message).help("remove one, or install it elsewhere"),
        );
    }

    pub fn reject(&self, location: Option<&Location>, error: Error) {
        self.subject.error(match location {
            Some(location) => error.at(location.clone()),
            None => error,
        });
    }

    pub fn add_binaries(&mut self, assignment: &Assignment) {
        let Subject {
            scope, member, id, ..
        } = self.subject;
        let config = &scope.planner.project.config;
        for binary in binaries::of(member, scope.planner, id.format) {
            let (name, entry) = (binary.name(), binary.entry.as_ref());
            let location = entry.map(|entry| config.at(&entry.name));
            let Some(&build) =
                assignment.get(&(id.name.clone(), binary.krate.name.to_string(), name.clone()))
            else {
                let error =
                    Error::new("an architecture-independent package cannot hold a compiled binary");
                self.reject(
                    location.as_ref(),
                    error
                        .help("remove `arches = [\"all\"]`, or move the binary to another package"),
                );
                continue;
            };
            let (folder, mode) = match (Output::of(&name), id.format.manager()) {
                (Output::Library, Some(manager)) => manager.library_place(id.arch),
                (Output::Library, None) => ("/usr/lib/", Mode::FILE),
                _ => ("/usr/bin/", Mode::EXECUTABLE),
            };
            let file = outputs::file_name(&name);
            let path = match entry.and_then(|entry| entry.dst.as_ref()) {
                Some(dst) => scope.parse(dst, |dst| destination(dst, file)),
                None => scope.planner.record(destination(folder, file)),
            };
            let grant = entry
                .map(|entry| {
                    Grant::read(
                        scope,
                        [&entry.mode, &entry.owner, &entry.group, &entry.caps],
                    )
                })
                .unwrap_or_default();
            if let Some(path) = path {
                let kind = Kind::File(
                    Origin::Built {
                        build,
                        bin: name.clone(),
                    },
                    Role::Plain,
                );
                self.add(
                    Entry {
                        path,
                        kind,
                        access: grant.access(mode),
                    },
                    location,
                );
            }
        }
    }

    pub fn add_files(&mut self) {
        let Subject {
            scope, id, table, ..
        } = self.subject;
        for file in &table.files {
            let File {
                arches, formats, ..
            } = file.get_ref();
            let for_arch = arches.as_ref().is_none_or(|texts| {
                scope
                    .values::<PackageArch>(texts)
                    .iter()
                    .any(|&arch| arch == id.arch || arch == PackageArch::All)
            });
            if for_arch
                & formats
                    .as_ref()
                    .is_none_or(|texts| scope.values::<Format>(texts).contains(&id.format))
            {
                self.add_file(file);
            }
        }
    }

    fn add_file(&mut self, spanned: &Spanned<File>) -> Option<()> {
        let scope = &self.subject.scope;
        let (file, location) = (
            spanned.get_ref(),
            scope.planner.project.config.at_span(spanned.span()),
        );
        let grant = Grant::read(scope, [&file.mode, &file.owner, &file.group, &file.caps]);
        let switches = [
            file.config,
            file.noreplace,
            file.missingok,
            file.doc,
            file.template,
        ];
        let for_files = file.caps.is_some()
            || file.was.is_some()
            || !file.exclude.is_empty()
            || switches.iter().any(Option::is_some);
        let for_no_link =
            for_files || file.mode.is_some() || file.owner.is_some() || file.group.is_some();
        let entry = match (&file.src, &file.dst, &file.dir, &file.link, &file.to) {
            (Some(src), Some(dst), None, None, None) => {
                return self.add_source(file, src, dst, &grant);
            }
            (None, None, Some(dir), None, None) if !for_files => {
                scope.parse(dir, |dir| folder(dir, grant.access(Mode::EXECUTABLE)))?
            }
            (None, None, None, Some(link), Some(to)) if !for_no_link => {
                let (path, to) = (scope.parse(link, file_path), scope.parse(to, link_target));
                Entry::link(path?, to?)
            }
            _ => {
                let help = "write { src, dst }, { dir } or { link, to }; a folder also takes \
                            mode, owner and group, and a link none of them";
                self.reject(
                    Some(&location),
                    Error::new("this is not one file, folder or link").help(help),
                );
                return None;
            }
        };
        self.add(entry, Some(location));
        Some(())
    }

    /// The entries in order, once none lies inside a file or a link.
    pub fn finish(self) -> Vec<Arc<Entry<Origin>>> {
        let mut checked = "";
        for Placed {
            entry, location, ..
        } in &self.entries
        {
            let (folder, _) = entry.path.split();
            if std::mem::replace(&mut checked, folder) == folder {
                continue;
            }
            if let Some(blocker) = entry.path.ancestors().find(|path| {
                self.position(path)
                    .is_ok_and(|above| !self.entries[above].entry.is_folder())
            }) {
                let error = Error::new(format!(
                    "{} lies inside {blocker}, which is not a folder",
                    entry.path
                ));
                self.reject(
                    location.as_ref(),
                    error.help("end `dst` with a slash to install into a folder"),
                );
            }
        }
        // Collecting in place would keep the larger allocation.
        self.entries
            .iter()
            .map(|placed| placed.entry.clone())
            .collect()
    }
}
