//! The packages that hold shared libraries, and what a deb says of its own.

use std::collections::BTreeSet;

use super::version;
use crate::elf::{Elf, is_glibc};
use crate::manager::{LibraryNeed, Supplier};
use crate::model::{Op, Relation};
use crate::package::Package;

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

/// Whether it is a library that most distributions have.
pub fn is_common_library(soname: &str) -> bool {
    is_glibc(soname) || DEBIAN_PACKAGES.iter().any(|(name, _)| *name == soname)
}

pub fn packages_for(need: &LibraryNeed) -> Option<Vec<Relation>> {
    match need.supplier {
        Supplier::Package(terms, imports) => Some(terms.depends(need.soname, imports)),
        Supplier::Missing if !is_glibc(need.soname) => None,
        _ => usual_package(need).map(|relation| vec![relation]),
    }
}

fn usual_package(need: &LibraryNeed) -> Option<Relation> {
    let at_least = |name, version: &str| Relation::versioned(name, Op::AtLeast, version);
    if is_glibc(need.soname) {
        let oldest = need
            .glibc
            .map(|glibc| at_least("libc6", &glibc.to_string()));
        return Some(oldest.unwrap_or(Relation::named("libc6")));
    }
    let (_, names) = DEBIAN_PACKAGES
        .iter()
        .find(|(name, _)| *name == need.soname)?;
    let renamed = RENAMED.iter().find(|(name, _)| *name == names[0]);
    let oldest = oldest_gcc(need.versions).or(renamed.map(|(_, version)| *version));
    Some(oldest.map_or(Relation::any_of(names), |version| {
        at_least(names[0], version)
    }))
}

pub fn offer(package: &mut Package, libraries: &[(&str, &Elf)]) {
    let (name, oldest) = (
        &package.id.name,
        version::text(&package.id.version).with_epoch,
    );
    let mut shlibs = String::new();
    for (soname, _) in libraries {
        let triggers = package.control_files.entry("triggers").or_default();
        if !triggers.contains("ldconfig") {
            triggers.push_str("activate-noawait ldconfig\n");
        }
        if let Some((library, version)) = soname.split_once(".so.") {
            shlibs.push_str(&format!("{library} {version} {name} (>= {oldest})\n"));
        }
    }
    if !shlibs.is_empty() {
        package.control_files.entry("shlibs").or_insert(shlibs);
    }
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
