//! The locked packages of each distro, unpacked in the cache, and the sysroots made of them.

mod sysroot;
mod unpacked;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use xship_base::download::Downloader;
use xship_base::error::{Error, Problems, Result};
use xship_package::model::Arch;
use xship_project::config::distro_lock::{LockedPackage, Selection, System};
use xship_project::locked::Sources;
use xship_project::project::{Project, Session};

pub use sysroot::Sysroot;
pub use unpacked::{File, FileKind, Unpacked};

/// The folders at the top that are links into /usr on a system of today.
pub const MERGED_FOLDERS: [&str; 4] = ["bin", "lib", "lib64", "sbin"];

/// Fetches and unpacks each set of packages when it is first wanted.
pub struct Distros<'a> {
    session: &'a Session<'a>,
    project: &'a Project,
    sets: Mutex<BTreeMap<(String, Arch, String), Result<PackageSet>>>,
}

/// The packages that the lock holds for one use, by name.
#[derive(Clone, Default)]
pub struct PackageSet(Arc<BTreeMap<String, Unpacked>>);

impl<'a> Distros<'a> {
    pub fn new(session: &'a Session<'a>, project: &'a Project) -> Self {
        Self {
            session,
            project,
            sets: Mutex::default(),
        }
    }

    pub fn system(&self, distro: &str) -> Result<System> {
        let locked = self.project.distro_lock()?.distro.get(distro);
        Ok(locked.map(|it| it.system.clone()).unwrap_or_default())
    }

    pub fn selection(&self, distro: &str, arch: Arch) -> Result<&'a Selection> {
        let selection = self.project.distro_lock()?.selection(distro, arch);
        selection.ok_or_else(|| {
            let path = self.project.distro_lock_path();
            Error::new(format!("{path} has no packages of {distro} for {arch}")).help(format!(
                "run `cargo xtask lock`, with {arch} among the config's `arches`"
            ))
        })
    }

    /// `usage` is `build`, or an image's.
    pub fn packages(&self, distro: &str, arch: Arch, usage: &str) -> Result<PackageSet> {
        let mut sets = self.sets.lock().unwrap();
        let set = sets.entry((distro.to_owned(), arch, usage.to_owned()));
        set.or_insert_with(|| self.load(distro, arch, usage))
            .clone()
    }

    fn load(&self, distro: &str, arch: Arch, usage: &str) -> Result<PackageSet> {
        let locked: Vec<_> = self.selection(distro, arch)?.used_for(usage).collect();
        let sources = Sources::of(self.project, distro)?;
        let downloader = Downloader::new(self.session.offline, self.session.reporter)?;
        let is_missing = |it: &&(_, &LockedPackage)| !Unpacked::is_cached(&downloader.cache, it.1);
        let missing: Vec<_> = locked.iter().filter(is_missing).collect();
        if !missing.is_empty() {
            let what = format!("{} packages of {distro} for {arch}", missing.len());
            self.session.reporter.status("Unpacking", what);
        }
        let mut problems = Problems::default();
        for result in downloader.each(&missing, |(name, package)| {
            Unpacked::stage(&sources.request(name, arch, package), package, &downloader)
        }) {
            problems.record(result);
        }
        problems.finish()?;
        let cache = downloader.commit()?;
        let open = |(name, package): (&String, _)| {
            Ok((name.clone(), Unpacked::open(&cache, name, package)?))
        };
        let all = locked.into_iter().map(open).collect::<Result<_>>()?;
        Ok(PackageSet(Arc::new(all)))
    }
}

impl PackageSet {
    pub fn iter(&self) -> impl Iterator<Item = &Unpacked> {
        self.0.values()
    }

    pub fn get(&self, name: &str) -> Option<&Unpacked> {
        self.0.get(name)
    }

    /// The package that has a library where the loader looks.
    pub fn with_library(&self, soname: &str) -> Option<&Unpacked> {
        self.iter().find(|it| it.libraries.contains(soname))
    }

    /// The packages of these libraries, and all that they need. It stops where `skip` says.
    pub fn closure<'s>(
        &self,
        sonames: impl IntoIterator<Item = &'s str>,
        skip: impl Fn(&Unpacked) -> bool,
    ) -> Vec<&Unpacked> {
        let direct = sonames.into_iter().filter_map(|it| self.with_library(it));
        let (mut queue, mut seen): (Vec<_>, _) = (direct.collect(), BTreeSet::new());
        let mut all = Vec::new();
        while let Some(package) = queue.pop() {
            if seen.insert(&package.name) && !skip(package) {
                queue.extend(package.locked.needed_names().filter_map(|it| self.get(it)));
                all.push(package);
            }
        }
        all
    }
}
