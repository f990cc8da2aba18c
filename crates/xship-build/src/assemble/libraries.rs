//! Dependencies on shared libraries, from the ELF files alone.
//!
//! The build machine's package database is never asked: it is for another architecture, and would
//! make the result differ from machine to machine.

use std::collections::{BTreeMap, BTreeSet};

use xship_base::error::{Error, Problems, Result};
use xship_package::formats::Package;
use xship_package::model::{Format, Glibc, Op, Relation, RelationKind};
use xship_project::plan::Spec;

use super::Loadable;
use super::loader::Loader;

/// Debian's and Ubuntu's packages for common libraries.
const DEBIAN_PACKAGES: [(&str, &[&str]); 33] = [
    ("libacl.so.1", &["libacl1"]),
    ("libasound.so.2", &["libasound2"]),
    ("libatomic.so.1", &["libatomic1"]),
    ("libaudit.so.1", &["libaudit1"]),
    ("libblkid.so.1", &["libblkid1"]),
    ("libbz2.so.1.0", &["libbz2-1.0"]),
    ("libcap.so.2", &["libcap2"]),
    ("libcrypt.so.1", &["libcrypt1"]),
    ("libcrypto.so.1.1", &["libssl1.1"]),
    ("libcrypto.so.3", &["libssl3"]),
    ("libcurl.so.4", &["libcurl4"]),
    ("libdbus-1.so.3", &["libdbus-1-3"]),
    ("libelf.so.1", &["libelf1"]),
    ("libexpat.so.1", &["libexpat1"]),
    ("libffi.so.8", &["libffi8"]),
    ("libgcc_s.so.1", &["libgcc-s1", "libgcc1"]),
    ("libgssapi_krb5.so.2", &["libgssapi-krb5-2"]),
    ("liblz4.so.1", &["liblz4-1"]),
    ("liblzma.so.5", &["liblzma5"]),
    ("libpam.so.0", &["libpam0g"]),
    ("libpcre2-8.so.0", &["libpcre2-8-0"]),
    ("libpq.so.5", &["libpq5"]),
    ("libseccomp.so.2", &["libseccomp2"]),
    ("libselinux.so.1", &["libselinux1"]),
    ("libsqlite3.so.0", &["libsqlite3-0"]),
    ("libssl.so.1.1", &["libssl1.1"]),
    ("libssl.so.3", &["libssl3"]),
    ("libstdc++.so.6", &["libstdc++6"]),
    ("libsystemd.so.0", &["libsystemd0"]),
    ("libudev.so.1", &["libudev1"]),
    ("libuuid.so.1", &["libuuid1"]),
    ("libz.so.1", &["zlib1g"]),
    ("libzstd.so.1", &["libzstd1"]),
];

/// Packages that were renamed for 64-bit time, each with a version that all its releases pass.
///
/// The new package provides the old name with its version, except on armhf, where its ABI differs.
/// A version keeps out stand-ins that provide the bare name, as liboss4-salsa-asound2 does.
const RENAMED: [(&str, &str); 4] = [
    ("libasound2", "1.0.16"),
    ("libcurl4", "7.16.2"),
    ("libelf1", "0.131"),
    ("libssl3", "3.0.0"),
];

fn is_glibc(soname: &str) -> bool {
    let names = [
        "libc.so.6",
        "libm.so.6",
        "libdl.so.2",
        "libpthread.so.0",
        "librt.so.1",
        "libutil.so.1",
        "libresolv.so.2",
        "libanl.so.1",
        "libmvec.so.1",
    ];
    names.contains(&soname) || soname.starts_with("ld-linux") || soname.starts_with("ld64.so.")
}

/// A library, or one version of its symbols, as rpm names it.
fn capability(package: &Package, soname: &str, version: &str) -> Relation {
    let is_64_bit = package
        .id
        .arch
        .one()
        .is_some_and(|arch| arch.row().bits == 64);
    Relation::named(match (version, is_64_bit) {
        ("", false) => soname.to_owned(),
        (_, false) => format!("{soname}({version})"),
        (_, true) => format!("{soname}({version})(64bit)"),
    })
}

/// Says which libraries the package offers and which it needs.
pub fn relate(package: &mut Package, spec: &Spec, loadables: &[Loadable]) -> Result<()> {
    let loader = Loader::new(spec, loadables);
    announce(package, &loader, loadables);
    let mut problems = Problems::default();
    // For these, the system's library is loaded in place of the copy that the release ships.
    let mut unreached = BTreeSet::new();
    for miss in loader.misses() {
        let is_known = DEBIAN_PACKAGES.iter().any(|(name, _)| *name == miss.soname);
        if is_known || is_glibc(miss.soname) || spec.libraries.contains_key(miss.soname) {
            unreached.insert(miss.soname);
        } else {
            problems.push(miss.error(package.id.format));
        }
    }
    problems.finish()?;
    if spec.auto_depends {
        depend(package, spec, loadables, &unreached)?;
    }
    Ok(())
}

/// Adds a dependency for each library that the package's programs load from elsewhere.
fn depend(
    package: &mut Package,
    spec: &Spec,
    loadables: &[Loadable],
    unreached: &BTreeSet<&str>,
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
    for (soname, (user, versions)) in needs {
        let known = DEBIAN_PACKAGES.iter().find(|(name, _)| *name == soname);
        let declared = spec
            .libraries
            .get(soname)
            .cloned()
            .or_else(|| sibling_with(soname, user, spec).map(Some));
        let relations = match (declared, package.id.format, known) {
            (Some(declared), ..) => Vec::from_iter(declared),
            // A library that was linked by its path has no soname, and no package provides the path.
            (None, Format::Rpm, _) if !soname.contains(['/', ' ']) => [""]
                .into_iter()
                .chain(versions)
                .map(|version| capability(package, soname, version))
                .collect(),
            _ if is_glibc(soname) => vec![glibc.map_or(Relation::named("libc6"), |glibc| {
                Relation::versioned("libc6", Op::AtLeast, glibc.to_string())
            })],
            (None, _, Some((_, names))) => {
                let renamed = RENAMED.iter().find(|(name, _)| *name == names[0]);
                let oldest = oldest_gcc(&versions).or(renamed.map(|(_, version)| *version));
                vec![oldest.map_or(Relation::any_of(names), |version| {
                    Relation::versioned(names[0], Op::AtLeast, version)
                })]
            }
            _ => {
                let (name, format) = (&package.id.name, package.id.format);
                let error = Error::new(format!(
                    "{} needs {soname}, and xship knows no package that has it",
                    user.name
                ));
                problems.push(error.help(format!("under [package.{name}], set {format}.libraries = {{ \"{soname}\" = \"PACKAGE\" }}, or ship the library in `files`; `xship init` writes that table, keeping Cargo.toml's metadata")));
                continue;
            }
        };
        for relation in relations {
            package.meta.relations.add(RelationKind::Depends, relation);
        }
    }
    problems.finish()
}

/// The package of the release that has the library where `user` will look for it.
fn sibling_with(soname: &str, user: &Loadable, spec: &Spec) -> Option<Relation> {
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

/// The first GCC whose libstdc++ has all the symbol versions, by the library's ABI history.
fn oldest_gcc(versions: &BTreeSet<&str>) -> Option<&'static str> {
    const FIRST_WITH: [(u32, &str); 11] = [
        (21, "5.2"),
        (22, "6"),
        (23, "7"),
        (25, "8"),
        (26, "9"),
        (28, "10"),
        (29, "11"),
        (30, "12"),
        (31, "13"),
        (33, "14"),
        (34, "15"),
    ];
    let newest = versions
        .iter()
        .filter_map(|version| version.strip_prefix("GLIBCXX_3.4.")?.parse::<u32>().ok())
        .max()?;
    FIRST_WITH
        .iter()
        .rev()
        .find(|(first, _)| *first <= newest)
        .map(|(_, gcc)| *gcc)
}

/// Lets others depend on the libraries that the package puts where the loader looks.
fn announce(package: &mut Package, loader: &Loader, loadables: &[Loadable]) {
    let mut shlibs = String::new();
    for (soname, elf) in loadables
        .iter()
        .filter(|loadable| loader.searches(loadable.path))
        .filter_map(|loadable| Some((loadable.elf.soname.as_ref()?, &loadable.elf)))
    {
        if package.id.format == Format::Rpm {
            for version in [""]
                .into_iter()
                .chain(elf.defines.iter().map(String::as_str))
            {
                let provided = capability(package, soname, version);
                package.meta.relations.add(RelationKind::Provides, provided);
            }
            continue;
        }
        let triggers = package.control_files.entry("triggers").or_default();
        if !triggers.contains("ldconfig") {
            triggers.push_str("activate-noawait ldconfig\n");
        }
        if let Some((library, version)) = soname.split_once(".so.") {
            shlibs.push_str(&format!(
                "{library} {version} {} (>= {})\n",
                package.id.name,
                package.id.version.with_epoch(Format::Deb)
            ));
        }
    }
    if !shlibs.is_empty() {
        package.control_files.entry("shlibs").or_insert(shlibs);
    }
}
