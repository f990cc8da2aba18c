//! Facts from `cargo metadata` and git.

pub mod cargo_config;
pub mod lock;
pub mod outputs;
pub mod resolution;
pub mod tree;

use std::collections::BTreeSet;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Dependency, DependencyKind, MetadataCommand, Package, Target};
use semver::Version;
use xship_base::error::{Context, Error, Result};
use xship_base::process::Call;

use cargo_config::{CargoConfig, read_table};

pub struct Workspace {
    pub root: Utf8PathBuf,
    pub target_dir: Utf8PathBuf,
    /// The members, by name.
    pub crates: Vec<Package>,
    /// `workspace.package.version`.
    pub version: Option<Version>,
    /// The Cargo profiles that the root manifest and Cargo's config files define.
    pub profiles: Vec<String>,
}

impl Workspace {
    pub fn load(dir: &Utf8Path) -> Result<Self> {
        let output = Call::of(cargo(dir))
            .args(["metadata", "--format-version=1", "--no-deps", "--offline"])
            .output()
            .map_err(|error| error.help("install Rust, and put cargo on PATH"))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(Error::new(format!(
                "Cargo cannot read the workspace:\n{}",
                said.trim_end()
            ))
            .help("mend what Cargo names; outside a workspace, name one with -C"));
        }
        let metadata = MetadataCommand::parse(String::from_utf8_lossy(&output.stdout))
            .context(|| "cannot understand `cargo metadata`")?;
        let mut crates = metadata.packages;
        crates.sort_by(|a, b| a.name.cmp(&b.name));
        let root = metadata.workspace_root;
        let version = shared_version(&root);
        let profiles = profiles(&root);
        Ok(Self {
            root,
            target_dir: metadata.target_directory,
            crates,
            version,
            profiles,
        })
    }

    /// xship's own corner of Cargo's target folder.
    pub fn scratch_dir(&self) -> Utf8PathBuf {
        self.target_dir.join("xship")
    }

    pub fn find_crate(&self, name: &str) -> Option<&Package> {
        self.crates.iter().find(|krate| *krate.name == name)
    }

    /// The members that are products, which an xtask is not.
    pub fn products(&self) -> impl Iterator<Item = &Package> {
        self.crates.iter().filter(|krate| !self.is_xtask(krate))
    }

    pub fn is_xtask(&self, krate: &Package) -> bool {
        *krate.name == "xtask" || crate_dir(krate) == self.root.join("xtask") || runs_xship(krate)
    }

    /// The products that `cargo build` makes a binary of.
    pub fn programs(&self) -> impl Iterator<Item = &Package> {
        self.products()
            .filter(|krate| default_bins(krate, &[], true).next().is_some())
    }

    /// Whether the root manifest has a profile make debug info and keep it.
    pub fn keeps_debug_info(&self, profile: &str) -> bool {
        let manifest = read_table(&self.root.join("Cargo.toml")).unwrap_or_default();
        let is_on = |key: &str| {
            let value = manifest
                .get("profile")
                .and_then(|all| all.get(profile)?.get(key));
            value.is_some_and(|value| {
                !["false", "0", "\"none\""].contains(&value.to_string().as_str())
            })
        };
        is_on("debug") && !is_on("strip")
    }
}

pub fn crate_dir(krate: &Package) -> &Utf8Path {
    krate.manifest_path.parent().unwrap_or(&krate.manifest_path)
}

pub fn bins(krate: &Package) -> impl Iterator<Item = &Target> {
    krate.targets.iter().filter(|target| target.is_bin())
}

/// The binaries that `cargo build` makes of a crate.
pub fn default_bins<'a>(
    krate: &'a Package,
    features: &[String],
    default: bool,
) -> impl Iterator<Item = &'a Target> + use<'a> {
    buildable(krate, features, default).filter(|target| target.is_bin())
}

/// The targets whose required features are on.
pub fn buildable<'a>(
    krate: &'a Package,
    features: &[String],
    default: bool,
) -> impl Iterator<Item = &'a Target> + use<'a> {
    let mut enabled = BTreeSet::new();
    let mut queue: Vec<String> = features
        .iter()
        .cloned()
        .chain(default.then(|| "default".to_owned()))
        .collect();
    while let Some(feature) = queue.pop() {
        // `dependency/feature` also turns on the feature named after an optional dependency.
        queue.extend(
            feature
                .split_once('/')
                .map(|(dependency, _)| dependency.to_owned()),
        );
        let implied = krate.features.get(&feature);
        if enabled.insert(feature) {
            queue.extend(implied.into_iter().flatten().cloned());
        }
    }
    krate.targets.iter().filter(move |target| {
        target
            .required_features
            .iter()
            .all(|feature| enabled.contains(feature))
    })
}

/// Whether the crate is xship, or a program that calls it.
pub fn runs_xship(krate: &Package) -> bool {
    let calls = |dependency: &Dependency| {
        dependency.name == "xship" && dependency.kind == DependencyKind::Normal
    };
    bins(krate).next().is_some() && (*krate.name == "xship" || krate.dependencies.iter().any(calls))
}

/// `cargo metadata` resolves inheritance, so it cannot tell whether the workspace has a version.
fn shared_version(root: &Utf8Path) -> Option<Version> {
    let manifest = read_table(&root.join("Cargo.toml"))?;
    manifest
        .get("workspace")?
        .get("package")?
        .get("version")?
        .as_str()?
        .parse()
        .ok()
}

fn profiles(root: &Utf8Path) -> Vec<String> {
    let manifest = read_table(&root.join("Cargo.toml")).unwrap_or_default();
    let defined = manifest.get("profile").and_then(toml::Value::as_table);
    let names = defined.into_iter().flat_map(toml::Table::keys);
    let config = CargoConfig::load(root);
    names
        .map(String::as_str)
        .chain(config.keys("profile"))
        .chain(["release", "dev", "test", "bench"])
        .map(String::from)
        .collect()
}

/// Cargo, to run in `dir`.
pub fn cargo(dir: &Utf8Path) -> Command {
    command("cargo", dir)
}

/// A program to run in `dir`, without the variables that `cargo run` gave to an xtask.
///
/// Build scripts watch those, and would rebuild or embed them.
pub fn command(program: impl AsRef<std::ffi::OsStr>, dir: &Utf8Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(dir);
    // Any dependency's build script could read them.
    command
        .env_remove("XSHIP_SIGNING_KEY")
        .env_remove("XSHIP_SIGNING_PASSPHRASE");
    for (name, _) in std::env::vars_os() {
        let inherited = name.to_str().is_some_and(|name| {
            ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_BIN_"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
                || [
                    "CARGO",
                    "CARGO_CRATE_NAME",
                    "CARGO_PRIMARY_PACKAGE",
                    "OUT_DIR",
                ]
                .contains(&name)
        });
        if inherited {
            command.env_remove(name);
        }
    }
    command
}
