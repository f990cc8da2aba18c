//! Copies the crates of Cargo.lock into an exported workspace, and points Cargo at them.

use std::collections::BTreeMap;

use camino::Utf8Path;
use cargo_metadata::MetadataCommand;
use toml_edit::DocumentMut;
use xship_base::error::{Context, Result};
use xship_base::files;
use xship_base::process::Call;
use xship_project::workspace;

/// Returns where the crates lie in `copy`, and where they lay in Cargo's home.
pub fn crates(root: &Utf8Path, copy: &Utf8Path, offline: bool) -> Result<BTreeMap<String, String>> {
    // It runs in the real workspace, whose toolchain and registries are the ones that are set up.
    let cargo = |arguments: &[&str]| {
        Call::of(workspace::cargo(root))
            .args(arguments)
            .arg(format!("--manifest-path={}", copy.join("Cargo.toml")))
            .args(copy.join("Cargo.lock").exists().then_some("--locked"))
            .args(offline.then_some("--offline"))
            .env("CARGO_TERM_QUIET", "false")
            .read()
            .map_err(|error| {
                error.help(
                    "the source tarball needs the commit to hold every path dependency, and \
                     `cargo fetch` to have run if --offline is given",
                )
            })
    };
    let metadata = cargo(&["metadata", "--format-version=1", "--all-features"])?;
    let metadata = MetadataCommand::parse(metadata).context(|| "cannot read `cargo metadata`")?;
    let mut folder = "vendor".to_owned();
    while copy.join(&folder).symlink_metadata().is_ok() {
        folder += "-crates";
    }
    let mut places = BTreeMap::new();
    for krate in metadata.packages.iter().filter(|it| it.source.is_some()) {
        let path = workspace::crate_dir(krate).as_str();
        let starts = ["/registry/src/", "/git/checkouts/"].map(|part| path.rfind(part));
        if let Some(start) = starts.into_iter().flatten().max() {
            let name = format!("{}-{}", krate.name, krate.version);
            places.insert(name, &path[start + 1..]);
        }
    }
    // The workspace needs no crates, or the commit has them vendored already.
    if places.is_empty() {
        return Ok(BTreeMap::new());
    }
    let vendor = copy.join(&folder);
    let flags = ["--versioned-dirs", "--respect-source-config"];
    let sources = cargo(&[&["vendor", vendor.as_str()], &flags[..]].concat())?;
    point_cargo_at(copy, &sources, &folder)?;

    // One entry serves all the crates of a registry, which keeps rustc's command line short.
    let mut in_registries = places.values().filter(|it| it.starts_with("registry/"));
    let usual = in_registries.next_back().and_then(|it| it.rsplit_once('/'));
    let usual = usual.map(|(registry, _)| registry);
    let unusual = places
        .iter()
        .filter(|(name, place)| usual.is_none_or(|it| **place != format!("{it}/{name}")))
        .map(|(name, place)| (format!("{folder}/{name}"), place.to_string()));
    let usual = usual.map(|registry| (folder.clone(), registry.to_owned()));
    Ok(unusual.chain(usual).collect())
}

/// `sources` is the config that `cargo vendor` prints. It replaces the workspace's own `[source]`.
fn point_cargo_at(copy: &Utf8Path, sources: &str, folder: &str) -> Result<()> {
    let mut sources: DocumentMut = sources.parse().context(|| "cannot read `cargo vendor`")?;
    sources["source"]["vendored-sources"]["directory"] = toml_edit::value(folder);
    // Cargo prefers the name without an extension.
    let old_name = Some(copy.join(".cargo/config")).filter(|path| path.is_file());
    let path = old_name.unwrap_or(copy.join(".cargo/config.toml"));
    let mut text = String::new();
    if path.exists() {
        let own = files::read_source(copy, &path, files::TEXT_LIMIT)?;
        let mut own: DocumentMut = own
            .text
            .parse()
            .context(|| format!("cannot read {}", own.name))?;
        own.remove("source");
        text = format!("{own}\n");
    }
    files::replace(&path, format!("{text}{sources}\n").as_bytes())
}
