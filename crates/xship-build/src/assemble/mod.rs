//! From a spec and its binaries to a package, with the dependencies that its contents call for.

mod debug;
mod libraries;
mod loader;

use std::collections::HashMap;
use std::sync::Arc;

use camino::Utf8Path;
use rayon::prelude::*;
use xship_base::error::{Error, Problems, Result};
use xship_base::files;
use xship_package::elf::{self, Elf};
use xship_package::formats::Package;
use xship_package::model::{
    Entry, Format, InstallPath, Interpreter, Kind, Relation, RelationKind, Slot,
};
use xship_package::payload::{Body, Store};
use xship_package::scripts;
use xship_project::plan::{Origin, Plan, Spec};

use crate::compile::Binary;

/// The finished binaries, by build and name.
pub type Binaries = HashMap<(usize, String), Binary>;

pub struct Assembler<'a> {
    pub plan: &'a Plan,
    pub root: &'a Utf8Path,
    pub store: &'a Store,
}

/// A program or library in a package.
struct Loadable<'a> {
    path: &'a InstallPath,
    /// How messages call it.
    name: String,
    elf: Elf,
    symbols: Option<&'a Utf8Path>,
}

impl Assembler<'_> {
    /// Finds what is wrong with the files that need no compiling, before any is done.
    pub fn rehearse(&self, spec: &Spec) -> Result<()> {
        self.assemble(spec, &Binaries::new()).map(drop)
    }

    /// The package, and its debug package if it has one. A binary that is not there yet is left out.
    pub fn assemble(&self, spec: &Spec, binaries: &Binaries) -> Result<(Package, Option<Package>)> {
        let present = spec
            .entries
            .par_iter()
            .filter(|entry| match entry.content() {
                Some(Origin::Built { build, bin }) => binaries.contains_key(&(*build, bin.clone())),
                _ => true,
            });
        let loaded: Vec<_> = present
            .map(|entry| self.load(spec, entry, binaries))
            .collect();
        let mut problems = Problems::default();
        let (entries, loadables): (Vec<_>, Vec<_>) = loaded
            .into_iter()
            .filter_map(|result| problems.record(result))
            .unzip();
        let loadables: Vec<Loadable> = loadables.into_iter().flatten().collect();

        let mut package = Package {
            id: spec.id.clone(),
            meta: spec.meta.clone(),
            scripts: scripts::generate(&spec.id, &spec.lifecycle, &entries),
            control_files: spec.control_files.clone(),
            time: self.plan.stamp.time,
            entries,
        };
        if spec.id.format.is_managed() {
            problems.record(libraries::relate(&mut package, spec, &loadables));
            depend_for_scripts(&mut package, spec);
            self.explain_static_programs(&mut package, &loadables)?;
        }
        problems.finish()?;
        let debug = spec
            .debug_package
            .then(|| debug::package(&package, &loadables, self.store))
            .transpose()?;
        Ok((package, debug))
    }

    fn load<'a>(
        &self,
        spec: &Spec,
        entry: &'a Entry<Origin>,
        binaries: &'a Binaries,
    ) -> Result<(Entry<Arc<Body>>, Option<Loadable<'a>>)> {
        let loaded = entry.try_map(|origin| self.body(origin, binaries))?;
        let (source, symbols) = match entry.content() {
            Some(Origin::Disk {
                path,
                inspect_elf: true,
            }) => (path, None),
            Some(Origin::Built { build, bin }) => {
                let binary = &binaries[&(*build, bin.clone())];
                (&binary.path, binary.symbols.as_deref())
            }
            _ => return Ok((loaded, None)),
        };
        let name = || match entry.content() {
            Some(Origin::Built { bin, .. }) => bin.clone(),
            _ => files::display(self.root, source).to_owned(),
        };
        let head = loaded.content().map_or(&[][..], |body| body.head());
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
            return Ok((loaded, None));
        };
        match spec.id.arch.one() {
            Some(arch) => elf.check(&name(), &self.plan.targets[&arch])?,
            None => {
                return Err(Error::new(format!(
                    "{} is a compiled program, in the architecture-independent package {}",
                    name(),
                    spec.id.name
                ))
                .help("remove arches = [\"all\"]; for firmware, set inspect-elf = false"));
            }
        }
        Ok((
            loaded,
            Some(Loadable {
                path: &entry.path,
                name: name(),
                elf,
                symbols,
            }),
        ))
    }

    fn body(&self, origin: &Origin, binaries: &Binaries) -> Result<Arc<Body>> {
        match origin {
            Origin::Disk { path, .. } => self.store.file(path),
            Origin::Bytes(bytes) => Ok(self.store.bytes(bytes.clone())),
            Origin::Built { build, bin } => self.store.file(&binaries[&(*build, bin.clone())].path),
            Origin::Gzipped(plain) => self.store.gzipped(&*self.body(plain, binaries)?),
        }
    }

    /// lintian takes a static program for a mistake, and musl is chosen to get one.
    fn explain_static_programs(&self, package: &mut Package, loadables: &[Loadable]) -> Result<()> {
        let is_static =
            |loadable: &Loadable| loadable.elf.needs.is_empty() && loadable.elf.soname.is_none();
        let name = &package.id.name;
        let path: InstallPath = format!("/usr/share/lintian/overrides/{name}").parse()?;
        if package.id.format == Format::Deb
            && loadables.iter().any(is_static)
            && package.entries.iter().all(|entry| entry.path != path)
        {
            let text = format!(
                "# Linked statically on purpose, to run whatever the system's C library.\n{name}: statically-linked-binary\n"
            );
            package.entries.push(Entry::file(
                path,
                self.store.bytes(text.into_bytes().into()),
            ));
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

/// An rpm ties what a script needs to that script; a deb has only its dependency fields.
fn depend_for_scripts(package: &mut Package, spec: &Spec) {
    let Package {
        id,
        meta,
        scripts,
        entries,
        ..
    } = package;
    for (slot, script) in scripts {
        if !spec.auto_depends {
            script.needs.clear();
        }
        let kind = if *slot == Slot::BeforeUnpack {
            RelationKind::PreDepends
        } else {
            RelationKind::Depends
        };
        for need in script.needs.iter().filter(|_| id.format == Format::Deb) {
            meta.relations.add_unless_named(kind, need.clone());
        }
    }
    if id.format == Format::Rpm {
        // rpm 4.19 and later make a package whose files have these owners require them.
        for user in &spec.lifecycle.users {
            meta.relations.add(
                RelationKind::Provides,
                Relation::named(format!("user({})", user.name)),
            );
            meta.relations.add(
                RelationKind::Provides,
                Relation::named(format!("group({})", user.group)),
            );
        }
    }
    let programs = entries.iter().filter(|entry| {
        spec.auto_depends
            && entry.access.mode.is_executable()
            && !entry.path.is_under("/usr/share/doc")
    });
    for entry in programs {
        if let Kind::File(body, _) = &entry.kind
            && let Some(interpreter) = Interpreter::of(&String::from_utf8_lossy(body.head()))
            && let Some(need) = scripts::interpreter_need(&interpreter, id.format)
        {
            meta.relations.add_unless_named(RelationKind::Depends, need);
        }
    }
}
