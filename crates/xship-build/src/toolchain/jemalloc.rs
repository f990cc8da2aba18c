//! jemalloc fixes the page size when it is built, and aborts on a kernel with larger pages.

use xship_package::model::{Arch, Target};
use xship_project::workspace::cargo_config::CargoConfig;
use xship_project::workspace::lock::{Lock, Locked};

const NAME: &str = "JEMALLOC_SYS_WITH_LG_PAGE";
const PAGES_OF_64_KIB: &str = "16";

pub enum Setting {
    /// Lets the target share a run of Cargo with others.
    ForTarget((String, String)),
    ForAll((String, String)),
}

/// The page size to set, unless the target needs none or the user has chosen one.
pub fn setting(lock: Option<&Lock>, config: &CargoConfig, target: &Target) -> Option<Setting> {
    let own = format!("{}_{NAME}", target.triple.to_uppercase().replace('-', "_"));
    let is_chosen = [NAME, &own]
        .iter()
        .any(|name| config.build_variable(name).is_some());
    if is_chosen || !matches!(target.arch, Arch::Arm64 | Arch::Ppc64le) {
        return None;
    }
    let value = PAGES_OF_64_KIB.to_owned();
    let is_jemalloc = |krate: &Locked| krate.name.contains("jemalloc");
    match lock {
        Some(lock) if !lock.package.iter().any(is_jemalloc) => None,
        Some(lock) if reads_the_targets_variable(lock) => Some(Setting::ForTarget((own, value))),
        _ => Some(Setting::ForAll((NAME.to_owned(), value))),
    }
}

/// Only tikv-jemalloc-sys, from 0.6, reads the variable that is named for the target.
fn reads_the_targets_variable(lock: &Lock) -> bool {
    let is_builder = |krate: &&Locked| krate.name.ends_with("jemalloc-sys");
    let mut builders = lock.package.iter().filter(is_builder).peekable();
    builders.peek().is_some()
        && builders.all(|krate| {
            krate.name == "tikv-jemalloc-sys"
                && semver::Version::parse(&krate.version)
                    .is_ok_and(|v| (v.major, v.minor) >= (0, 6))
        })
}
