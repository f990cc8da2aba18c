//! Shared libraries, which rpm names by their sonames and symbol versions.

use crate::elf::Elf;
use crate::manager::LibraryNeed;
use crate::model::{PackageArch, Relation, RelationKind};
use crate::package::Package;

pub fn needs(arch: PackageArch, need: &LibraryNeed) -> Option<Vec<Relation>> {
    // A library that was linked by its path has no soname, and no package provides the path.
    let has_soname = !need.soname.contains(['/', ' ']);
    has_soname.then(|| capabilities(arch, need.soname, need.versions.iter().copied()))
}

pub fn offer(package: &mut Package, libraries: &[(&str, &Elf)]) {
    for (soname, elf) in libraries {
        let versions = elf.defines.iter().map(String::as_str);
        for provided in capabilities(package.id.arch, soname, versions) {
            package.meta.relations.add(RelationKind::Provides, provided);
        }
    }
}

/// The library, and then each version of its symbols.
fn capabilities<'a>(
    arch: PackageArch,
    soname: &str,
    versions: impl Iterator<Item = &'a str>,
) -> Vec<Relation> {
    let name = |version| match (version, arch.is_64_bit()) {
        ("", false) => soname.to_owned(),
        (_, false) => format!("{soname}({version})"),
        (_, true) => format!("{soname}({version})(64bit)"),
    };
    [""].into_iter()
        .chain(versions)
        .map(name)
        .map(Relation::named)
        .collect()
}
