//! From a spec and its binaries to a package, with the dependencies that its contents call for.

mod debug;
mod libraries;
mod loadable;
mod loader;

use std::collections::HashMap;
use std::sync::Arc;

use camino::Utf8Path;
use rayon::prelude::*;
use xship_base::error::{Error, Problems, Result};
use xship_base::files;
use xship_package::Package;
use xship_package::elf::{self, Elf};
use xship_package::formats::Manager;
use xship_package::model::{Arch, Entry, Interpreter, Kind, RelationKind};
use xship_package::payload::{Body, Store};
use xship_project::config::distro_lock::Selection;
use xship_project::plan::{ArtifactSpec, Origin, PackageSpec, Plan};

use crate::compile::Binary;
use crate::distro::{Distros, PackageSet};
use loadable::Loadable;

/// The finished binaries, by build and name.
pub type Binaries = HashMap<(usize, String), Binary>;

pub struct Assembler<'a> {
    pub plan: &'a Plan,
    pub root: &'a Utf8Path,
    pub store: &'a Store,
    pub distros: &'a Distros<'a>,
}

impl Assembler<'_> {
    /// The artifact's files, with no scripts and no dependencies. A binary that is not there yet is
    /// left out.
    pub fn files(&self, spec: &ArtifactSpec, binaries: &Binaries) -> Result<Package> {
        let mut problems = Problems::default();
        let (package, _) = self.load_all(spec, binaries, &mut problems);
        problems.finish().map(|()| package)
    }

    /// The package, and its debug package if it has one.
    pub fn package(
        &self,
        spec: &PackageSpec,
        binaries: &Binaries,
    ) -> Result<(Package, Option<Package>)> {
        let mut problems = Problems::default();
        let (mut package, loadables) = self.load_all(spec, binaries, &mut problems);
        let Some(manager) = spec.manager() else {
            problems.finish()?;
            let debug = spec
                .debug_package
                .then(|| debug::tarball(&package, &loadables, self.store));
            return Ok((package, debug.transpose()?));
        };
        package.scripts = manager.scripts(&spec.id, &spec.lifecycle, &package.entries);
        package.control_files = spec.control_files.clone();
        let distro = self.distro_for(spec).filter(|_| !loadables.is_empty());
        let distro = distro.map(|(name, arch)| self.distros.packages(name, arch, Selection::BUILD));
        let distro: Option<PackageSet> = distro.transpose()?;
        problems.record(libraries::relate(
            manager,
            &mut package,
            spec,
            &loadables,
            distro.as_ref(),
        ));
        depend_for_scripts(manager, &mut package, spec);
        self.excuse_static_programs(manager, &mut package, &loadables)?;
        problems.finish()?;
        let debug = spec
            .debug_package
            .then(|| debug::package(manager, &package, &loadables, self.store));
        Ok((package, debug.transpose()?))
    }

    /// The distro whose libraries the package's programs were linked with.
    fn distro_for(&self, spec: &PackageSpec) -> Option<(&str, Arch)> {
        let target = &self.plan.targets[&spec.id.build()?];
        Some((target.sysroot_distro()?, target.arch))
    }

    fn load_all<'a>(
        &self,
        spec: &'a ArtifactSpec,
        binaries: &'a Binaries,
        problems: &mut Problems,
    ) -> (Package, Vec<Loadable<'a>>) {
        // Only large files take long to load, so they are hashed on all cores beforehand.
        let is_large = |origin: &&Origin| {
            !matches!(
                origin,
                Origin::Bytes(_) | Origin::Disk { body: Some(_), .. }
            )
        };
        let is_there = |origin: &Origin| match origin {
            Origin::Built { build, bin } => binaries.contains_key(&(*build, bin.clone())),
            _ => true,
        };
        let origins = spec.entries.iter().filter_map(|entry| entry.content());
        let large: Vec<_> = origins.filter(is_large).filter(|it| is_there(it)).collect();
        large
            .par_iter()
            .for_each(|origin| drop(self.body(origin, binaries)));

        let (mut entries, mut loadables) = (Vec::with_capacity(spec.entries.len()), Vec::new());
        for entry in &spec.entries {
            if entry.content().is_none_or(is_there) {
                match self.load(spec, entry, binaries, &mut loadables) {
                    Ok(loaded) => entries.push(loaded),
                    Err(error) => problems.push(error),
                }
            }
        }
        let (id, meta) = (spec.id.clone(), spec.meta.clone());
        let package = Package::of_files(id, meta, entries, self.plan.stamp.time);
        (package, loadables)
    }

    /// Adds to `loadables` if the entry is a program or a library.
    fn load<'a>(
        &self,
        spec: &ArtifactSpec,
        entry: &'a Entry<Origin>,
        binaries: &'a Binaries,
        loadables: &mut Vec<Loadable<'a>>,
    ) -> Result<Entry<Arc<Body>>> {
        let loaded = entry.try_map(|origin| self.body(origin, binaries))?;
        let head = loaded.content().map_or(&[][..], |body| body.head());
        let (source, symbols): (&Utf8Path, _) = match entry.content() {
            Some(Origin::Disk { .. }) if head.is_empty() => return Ok(loaded),
            Some(Origin::Disk {
                path,
                inspect_elf: true,
                ..
            }) => (path, None),
            Some(Origin::Built { build, bin }) => {
                let binary = &binaries[&(*build, bin.clone())];
                (&binary.path, binary.symbols.as_deref())
            }
            _ => return Ok(loaded),
        };
        let name = || match entry.content() {
            Some(Origin::Built { bin, .. }) => bin.clone(),
            _ => files::display(self.root, source).to_owned(),
        };
        if entry.access.mode.is_executable() && is_unrunnable_script(head) {
            return Err(Error::new(format!(
                "{} has CRLF line ends or a byte-order mark, so the kernel cannot run it",
                name()
            ))
            .help("save it with LF line ends, or set template = true, which cleans it"));
        }
        let Some(elf) = head
            .starts_with(elf::MAGIC)
            .then(|| Elf::read(source))
            .transpose()?
            .flatten()
        else {
            return Ok(loaded);
        };
        match spec.id.build() {
            Some(build) => elf.check(&name(), &self.plan.targets[&build])?,
            None => {
                return Err(Error::new(format!(
                    "{} is a compiled program, in the architecture-independent package {}",
                    name(),
                    spec.id.name
                ))
                .help("remove arches = [\"all\"]; for firmware, set inspect-elf = false"));
            }
        }
        loadables.push(Loadable {
            path: &entry.path,
            name: name(),
            elf,
            symbols,
        });
        Ok(loaded)
    }

    fn body(&self, origin: &Origin, binaries: &Binaries) -> Result<Arc<Body>> {
        match origin {
            Origin::Disk {
                body: Some(body), ..
            } => Ok(body.clone()),
            Origin::Disk { path, .. } => self.store.file(path),
            Origin::Bytes(bytes) => Ok(Body::in_memory(bytes.clone())),
            Origin::Built { build, bin } => self
                .store
                .built_file(&binaries[&(*build, bin.clone())].path),
            Origin::Gzipped(plain) => self.store.gzipped(&*self.body(plain, binaries)?),
        }
    }

    /// Linters take a static program for a mistake, and musl is chosen to get one.
    fn excuse_static_programs(
        &self,
        manager: Manager,
        package: &mut Package,
        loadables: &[Loadable],
    ) -> Result<()> {
        let is_static = |it: &Loadable| it.elf.needs.is_empty() && it.elf.soname.is_none();
        if let Some((path, text)) = manager.excuse_static_programs(&package.id)
            && loadables.iter().any(is_static)
            && package
                .entries
                .iter()
                .all(|entry| entry.path.as_str() != path)
        {
            let body = Body::in_memory(text.into_bytes());
            package.entries.push(Entry::file(path.parse()?, body));
            Entry::add_ancestors(&mut package.entries);
        }
        Ok(())
    }
}

fn is_unrunnable_script(head: &[u8]) -> bool {
    let first_line = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
    head.starts_with("\u{feff}#!".as_bytes())
        || head.starts_with(b"#!") && first_line.ends_with(b"\r")
}

/// Adds what the package's own scripts need, and the interpreters of the scripts that it installs.
fn depend_for_scripts(manager: Manager, package: &mut Package, spec: &PackageSpec) {
    if !spec.auto_depends {
        package
            .scripts
            .values_mut()
            .for_each(|script| script.needs.clear());
    }
    manager.relate_scripts(package, &spec.lifecycle);
    let Package { meta, entries, .. } = package;
    let programs = entries.iter().filter(|entry| {
        spec.auto_depends
            && entry.access.mode.is_executable()
            && !entry.path.is_under("/usr/share/doc")
    });
    for entry in programs {
        if let Kind::File(body, _) = &entry.kind
            && !body.head().is_empty()
            && let Some(interpreter) = Interpreter::of(&String::from_utf8_lossy(body.head()))
            && let Some(need) = manager.interpreter_need(&interpreter)
        {
            meta.relations.add_unless_named(RelationKind::Depends, need);
        }
    }
}
