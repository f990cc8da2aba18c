//! jemalloc fixes the page size when it is built, and aborts on a kernel with larger pages.

use camino::Utf8Path;
use xship_package::model::{Arch, Target};
use xship_project::workspace::cargo_config::CargoConfig;

const NAME: &str = "JEMALLOC_SYS_WITH_LG_PAGE";
const PAGES_OF_64_KIB: &str = "16";

pub enum Setting {
    /// Lets the target share a run of Cargo with others.
    ForTarget((String, String)),
    ForAll((String, String)),
}

/// `None` if the target needs none, or the user has chosen.
pub fn setting(root: &Utf8Path, config: &CargoConfig, target: &Target) -> Option<Setting> {
    let own = format!("{}_{NAME}", target.triple.to_uppercase().replace('-', "_"));
    let is_chosen = [NAME, &own]
        .iter()
        .any(|name| config.build_variable(name).is_some());
    if is_chosen || !matches!(target.arch, Arch::Arm64 | Arch::Ppc64le) {
        return None;
    }
    let value = PAGES_OF_64_KIB.to_owned();
    match std::fs::read_to_string(root.join("Cargo.lock")) {
        Ok(lock) if !lock.contains("jemalloc") => None,
        Ok(lock) if reads_the_targets_variable(&lock) => Some(Setting::ForTarget((own, value))),
        _ => Some(Setting::ForAll((NAME.to_owned(), value))),
    }
}

/// tikv-jemalloc-sys does from 0.6.
fn reads_the_targets_variable(lock: &str) -> bool {
    let lock: toml::Table = lock.parse().unwrap_or_default();
    let crates = lock
        .get("package")
        .and_then(toml::Value::as_array)
        .into_iter()
        .flatten();
    let builders = Vec::from_iter(crates.filter_map(|krate| {
        let name = krate
            .get("name")?
            .as_str()
            .filter(|name| name.ends_with("jemalloc-sys"))?;
        let version: semver::Version = krate.get("version")?.as_str()?.parse().ok()?;
        Some(name == "tikv-jemalloc-sys" && (version.major, version.minor) >= (0, 6))
    }));
    !builders.is_empty() && !builders.contains(&false)
}
