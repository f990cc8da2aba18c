//! Dependencies on shared libraries, from the ELF files and the distro's locked packages.
//!
//! The build machine's package database is never asked: it is for another architecture, and would
//! make the result differ from machine to machine.

use std::collections::{BTreeMap, BTreeSet};

use xship_base::error::{Error, Problems, Result};
use xship_package::elf::is_glibc;
use xship_package::formats::Manager;
use xship_package::manager::{LibraryNeed, Supplier};
use xship_package::model::{Glibc, Op, Relation, RelationKind};
use xship_package::{Package, is_common_library};
use xship_project::plan::PackageSpec;

use super::loadable::Loadable;
use super::loader::Loader;
use crate::distro::{PackageSet, Unpacked};

/// Says which libraries the package offers and which it needs.
pub fn relate(
    manager: Manager,
    package: &mut Package,
    spec: &PackageSpec,
    loadables: &[Loadable],
    distro: Option<&PackageSet>,
) -> Result<()> {
    let loader = Loader::new(spec, loadables);
    let public = loadables
        .iter()
        .filter(|loadable| loader.searches(loadable.path));
    let offered = public.filter_map(|it| Some((it.elf.soname.as_deref()?, &it.elf)));
    manager.offer_libraries(package, &offered.collect::<Vec<_>>());
    let mut problems = Problems::default();
    // For these, the system's library is loaded in place of the copy that the release ships.
    let mut unreached = BTreeSet::new();
    for miss in loader.misses() {
        let in_distro = distro.is_some_and(|it| it.with_library(miss.soname).is_some());
        if in_distro || is_common_library(miss.soname) || spec.libraries.contains_key(miss.soname) {
            unreached.insert(miss.soname);
        } else {
            problems.push(miss.error(package.id.format));
        }
    }
    problems.finish()?;
    if spec.auto_depends {
        depend(manager, package, spec, loadables, &unreached, distro)?;
    }
    Ok(())
}

/// Adds a dependency for each library that the package's programs load from elsewhere.
fn depend(
    manager: Manager,
    package: &mut Package,
    spec: &PackageSpec,
    loadables: &[Loadable],
    unreached: &BTreeSet<&str>,
    distro: Option<&PackageSet>,
) -> Result<()> {
    let shipped: BTreeSet<String> = package
        .entries
        .iter()
        .map(|entry| entry.path.name())
        .filter(|name| name.contains(".so") && !unreached.contains(name))
        .map(str::to_owned)
        .collect();
    let mut needs: BTreeMap<&str, (&Loadable, BTreeSet<&str>)> = BTreeMap::new();
    for loadable in loadables {
        for (soname, versions) in loadable
            .elf
            .needs
            .iter()
            .filter(|(soname, _)| !shipped.contains(*soname))
        {
            needs
                .entry(soname)
                .or_insert((loadable, BTreeSet::new()))
                .1
                .extend(versions.iter().map(String::as_str));
        }
    }
    let of_glibc = needs
        .iter()
        .filter(|(soname, _)| is_glibc(soname))
        .flat_map(|(_, (_, versions))| versions);
    let glibc = of_glibc
        .filter_map(|version| Glibc::of_symbol_version(version))
        .max();

    let mut problems = Problems::default();
    let mut all = Vec::new();
    for (soname, (user, versions)) in needs {
        let declared = spec
            .libraries
            .get(soname)
            .cloned()
            .or_else(|| sibling_with(soname, user, spec).map(Some));
        let holder = distro.and_then(|distro| distro.with_library(soname));
        let terms = holder.map(Unpacked::terms).transpose()?;
        let users = loadables
            .iter()
            .filter(|it| it.elf.needs.contains_key(soname));
        let imports = users
            .flat_map(|it| &it.elf.imports)
            .map(|it| &**it)
            .collect();
        let need = LibraryNeed {
            supplier: match (&terms, distro) {
                (Some(terms), _) => Supplier::Package(terms, &imports),
                (None, Some(_)) => Supplier::Missing,
                (None, None) => Supplier::NoDistro,
            },
            soname,
            versions: &versions,
            glibc,
        };
        let relations = match declared {
            Some(declared) => Some(declared.into_iter().collect()),
            None => manager.library_needs(package.id.arch, &need),
        };
        let Some(relations) = relations else {
            let (name, format) = (&package.id.name, package.id.format);
            let message = format!(
                "{} needs {soname}, and xship knows no package that has it",
                user.name
            );
            problems.push(Error::new(message).help(format!(
                "list its package in `build` under [distro.NAME]; or under [package.{name}], \
                 set {format}.libraries = \
                 {{ \"{soname}\" = \"PACKAGE\" }}, \
                 or ship the library in `files`; `xship init` writes that table, keeping \
                 Cargo.toml's metadata"
            )));
            continue;
        };
        all.extend(relations);
    }
    // Two libraries of one package may each ask for a version of it.
    let is_outdone = |relation: &Relation| {
        let mut others = all.iter().filter(|_| distro.is_some());
        others.any(|other| implies(manager, other, relation))
    };
    for relation in all.iter().filter(|it| !is_outdone(it)) {
        package
            .meta
            .relations
            .add(RelationKind::Depends, relation.clone());
    }
    problems.finish()
}

/// Whether `strong` asks for a newer version of the one package that `weak` asks for.
fn implies(manager: Manager, strong: &Relation, weak: &Relation) -> bool {
    let ([strong], [weak]) = (&strong.0[..], &weak.0[..]) else {
        return false;
    };
    strong.name == weak.name
        && match (&strong.version, &weak.version) {
            (Some((Op::AtLeast, a)), Some((Op::AtLeast, b))) => {
                manager.compare_versions(a, b).is_gt()
            }
            (Some(_), None) => true,
            _ => false,
        }
}

/// The package of the release that has the library where `user` will look for it.
fn sibling_with(soname: &str, user: &Loadable, spec: &PackageSpec) -> Option<Relation> {
    let shipped = &spec.shipped_libraries;
    let folders = user.elf.library_folders(user.path.as_str());
    let private = folders
        .iter()
        .find_map(|folder| shipped.get(&user.path.resolve(&format!("{folder}/{soname}"))));
    let public = || {
        shipped
            .iter()
            .find(|(path, _)| path.name() == soname && path.is_in_loader_path())
    };
    private.or_else(|| Some(public()?.1)).cloned()
}
