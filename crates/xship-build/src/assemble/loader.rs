//! Follows the dynamic loader through a package, to find shipped libraries that it would not reach.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::File;
use std::io::Read;

use xship_base::error::Error;
use xship_package::model::{Entry, Format, InstallPath, Kind};
use xship_project::plan::{Origin, PackageSpec};

use super::loadable::Loadable;

/// How much of a script, a unit or a list of folders is read.
const TEXT_LIMIT: u64 = 64 << 10;
/// The kernel follows no more links than this in one path.
const LINK_LIMIT: usize = 40;

pub struct Loader<'a> {
    spec: &'a PackageSpec,
    loadables: &'a [Loadable<'a>],
    /// The folders that ldconfig adds to the loader's own.
    configured: Vec<String>,
    /// Each link's path and target.
    links: BTreeMap<&'a str, (&'a InstallPath, &'a str)>,
}

/// A library that the release ships where a program that needs it does not look.
pub struct Miss<'a> {
    pub soname: &'a str,
    user: &'a Loadable<'a>,
    shipped: &'a InstallPath,
}

impl Miss<'_> {
    pub fn error(&self, format: Format) -> Error {
        let (soname, folder) = (self.soname, self.shipped.split().0.trim_end_matches('/'));
        let message = format!(
            "{} needs {soname}, and does not look for it in {folder}, so it could not start",
            self.user.name
        );
        Error::new(message).help(format!(
            "link it with -Wl,-rpath,{folder}, or install the library in /usr/lib; if something \
             else leads the loader there, set {format}.libraries = {{ \"{soname}\" = \"\" }}"
        ))
    }
}

impl<'a> Loader<'a> {
    pub fn new(spec: &'a PackageSpec, loadables: &'a [Loadable<'a>]) -> Self {
        let usual = spec
            .manager()
            .into_iter()
            .flat_map(|it| it.layout().loader_folders);
        let mut configured: Vec<String> = usual.map(ToString::to_string).collect();
        for entry in &spec.entries {
            if entry.path.is_under("/etc/ld.so.conf.d") && entry.path.name().ends_with(".conf") {
                let text = text_of(entry);
                let lines = text.lines().filter_map(|line| line.split('#').next());
                configured.extend(lines.map(|line| line.trim().trim_end_matches('/').to_owned()));
            }
        }
        configured.retain(|folder| folder.starts_with('/'));
        let links = spec.entries.iter().filter_map(|entry| match &entry.kind {
            Kind::Link(to) => Some((entry.path.as_str(), (&entry.path, to.as_str()))),
            _ => None,
        });
        Self {
            links: links.collect(),
            spec,
            loadables,
            configured,
        }
    }

    /// Whether any program finds a library at this path.
    pub fn searches(&self, path: &InstallPath) -> bool {
        let folder = path.split().0.trim_end_matches('/');
        path.is_in_loader_path() || self.configured.iter().any(|known| known == folder)
    }

    /// A private library that nothing here needs is a plugin, whose host may have loaded the rest.
    pub fn misses(&self) -> Vec<Miss<'a>> {
        let starts = self
            .loadables
            .iter()
            .filter(|loadable| loadable.elf.interpreter.is_some() || self.searches(loadable.path));
        let misses: Vec<Miss> = starts.flat_map(|start| self.load(start)).collect();
        if !misses.is_empty() && self.sets_library_path() {
            return Vec::new();
        }
        misses
    }

    /// Goes breadth first and loads each name once, as glibc does.
    fn load(&self, start: &'a Loadable<'a>) -> Vec<Miss<'a>> {
        let (mut misses, mut loaded) = (Vec::new(), BTreeSet::new());
        let mut queue = VecDeque::from([(start, Vec::new())]);
        while let Some((user, mut inherited)) = queue.pop_front() {
            let mut folders = user.elf.library_folders(user.path.as_str());
            if user.elf.hands_down_run_path || folders.is_empty() {
                inherited.splice(0..0, folders);
                folders = inherited.clone();
            }
            // What `$LIB` and `$PLATFORM` stand for is known only on the machine that runs it.
            let is_unknown = folders.iter().any(|folder| folder.contains('$'));
            for soname in user.elf.needs.keys().filter(|name| loaded.insert(*name)) {
                let copies = || self.shipped().filter(|path| path.name() == soname);
                let private = folders
                    .iter()
                    .filter(|folder| folder.starts_with('/'))
                    .map(|folder| self.follow(user.path.resolve(&format!("{folder}/{soname}"))))
                    .find(|path| self.shipped().any(|shipped| shipped == path));
                let public = || copies().find(|path| self.searches(path));
                match private.or_else(|| Some(self.follow(public()?.clone()))) {
                    Some(path) => {
                        let library = self.loadables.iter().find(|it| *it.path == path);
                        queue.extend(library.map(|library| (library, inherited.clone())));
                    }
                    None if is_unknown => {}
                    None => misses.extend(copies().next().map(|shipped| Miss {
                        soname,
                        user,
                        shipped,
                    })),
                }
            }
        }
        misses
    }

    /// The libraries of this package and of its siblings.
    fn shipped(&self) -> impl Iterator<Item = &'a InstallPath> {
        self.spec.shipped_libraries.keys()
    }

    /// Where a path leads through the package's links.
    fn follow(&self, mut path: InstallPath) -> InstallPath {
        for _ in 0..LINK_LIMIT {
            let link_at = |part: &str| self.links.get(part).copied();
            let above = path.ancestors().find_map(link_at);
            let Some((link, to)) = above.or_else(|| link_at(path.as_str())) else {
                break;
            };
            let next = link.resolve(&format!("{to}{}", &path.as_str()[link.as_str().len()..]));
            // A link to a library that the release does not ship still answers to its name.
            if *link == path && self.shipped().all(|shipped| *shipped != next) {
                break;
            }
            path = next;
        }
        path
    }

    /// Whether a wrapper script, a unit or a file of variables tells the loader where to look.
    fn sets_library_path(&self) -> bool {
        let binaries: BTreeSet<_> = self.loadables.iter().map(|it| it.path).collect();
        self.spec.entries.iter().any(|entry| {
            !binaries.contains(&entry.path)
                && !entry.path.is_under("/usr/share/doc")
                && text_of(entry).contains("LD_LIBRARY_PATH=")
        })
    }
}

/// Empty if the file cannot be read, which packaging it reports.
fn text_of(entry: &Entry<Origin>) -> String {
    let mut bytes = Vec::new();
    match entry.content() {
        Some(Origin::Bytes(all)) => bytes.extend_from_slice(all),
        Some(Origin::Disk { path, .. }) => {
            let _ =
                File::open(&**path).and_then(|file| file.take(TEXT_LIMIT).read_to_end(&mut bytes));
        }
        _ => {}
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
