//! Tells when Cargo would resolve the workspace's crates and features as it did before.

use std::collections::BTreeMap;

use xship_base::digest::hash_bytes;

use super::cargo_config::CargoConfig;
use super::lock::Lock;
use super::{Workspace, crate_dir};

/// A digest of the lock file, the manifests, and Cargo's config files and variables.
///
/// It is `None` where a local crate outside the workspace takes part, as its manifest is unknown.
pub fn digest(workspace: &Workspace, lock: &Lock) -> Option<String> {
    let config = CargoConfig::load(&workspace.root);
    let local = lock.package.iter().filter(|it| it.source.is_none());
    let mut dependencies = workspace.crates.iter().flat_map(|it| &it.dependencies);
    let is_member = |folder| workspace.crates.iter().any(|it| crate_dir(it) == folder);
    if local.count() != workspace.crates.len()
        || !dependencies.all(|it| it.path.as_ref().is_none_or(is_member))
        || lock.patch.is_some()
        || config.has(&["paths"])
    {
        return None;
    }
    let own = ["Cargo.lock", "Cargo.toml"].map(|name| workspace.root.join(name));
    let members = workspace.crates.iter().map(|it| it.manifest_path.as_path());
    let mut inputs = String::new();
    for path in own
        .iter()
        .map(AsRef::as_ref)
        .chain(members)
        .chain(config.paths())
    {
        inputs += &format!("{path} {}\n", hash_bytes(&std::fs::read(path).ok()?));
    }
    let is_cargos = |name: &str| ["CARGO", "RUST"].iter().any(|it| name.contains(it));
    for (name, value) in std::env::vars_os().collect::<BTreeMap<_, _>>() {
        if is_cargos(&name.to_string_lossy()) {
            inputs += &format!("{name:?} {value:?}\n");
        }
    }
    Some(hash_bytes(inputs.as_bytes()))
}
