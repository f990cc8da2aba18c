//! Takes the signing variables out of the environment, so that no program that xship starts
//! inherits them. Any dependency's build script could otherwise read the key.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use toml::de::DeTable;
use xship_base::files::{self, TEXT_LIMIT};
use xship_base::template;
use xship_sign::PASSPHRASE;

use crate::project::CONFIG_PATH;

const USUAL_KEY: &str = "XSHIP_SIGNING_KEY";

/// A key's path may start from one of these. They hold no secret, and other programs need them.
const GENERAL: [&str; 13] = [
    "CARGO_HOME",
    "CI_PROJECT_DIR",
    "GITHUB_WORKSPACE",
    "HOME",
    "LOGNAME",
    "PWD",
    "RUNNER_TEMP",
    "TMPDIR",
    "USER",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
];

static WITHHELD: OnceLock<BTreeMap<String, OsString>> = OnceLock::new();

/// `dir` is the folder that the command runs in, and `config` is `--config`.
///
/// # Safety
///
/// No other thread may be running.
pub unsafe fn withhold(dir: &Utf8Path, config: Option<&Utf8Path>) {
    let configs = usual_configs(dir).chain(config.map(|path| dir.join(path)));
    let keys = configs.filter_map(|path| setting(&path, "sign", "key"));
    let mut names: BTreeSet<String> = keys.flat_map(|key| named_by(&key)).collect();
    names.extend([USUAL_KEY, PASSPHRASE].map(String::from));
    let take = |name: String| {
        let value = std::env::var_os(&name)?;
        // SAFETY: the caller runs no other thread that could be reading the environment.
        unsafe { std::env::remove_var(&name) };
        Some((name, value))
    };
    WITHHELD.get_or_init(|| names.into_iter().filter_map(take).collect());
}

/// The variables that were taken out, for handing to another run of xship.
pub fn withheld() -> impl Iterator<Item = (&'static String, &'static OsString)> {
    WITHHELD.get().into_iter().flatten()
}

/// A variable's value as xship was given it, whether or not it has been withheld.
pub fn variable(name: &str) -> Option<String> {
    let withheld = WITHHELD.get().and_then(|all| all.get(name)).cloned();
    withheld
        .or_else(|| std::env::var_os(name))?
        .into_string()
        .ok()
}

/// The variables of its own that `sign.key` reads.
pub fn named_by(key: &str) -> BTreeSet<String> {
    let names = template::names(key).filter_map(|name| name.strip_prefix("env."));
    names
        .filter(|name| !GENERAL.contains(name))
        .map(String::from)
        .collect()
}

/// Every place where the workspace's config could be. Cargo could tell which one it is, but
/// Cargo must not run before the variables are gone.
fn usual_configs(dir: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> {
    let folders = dir.ancestors();
    let crates = folders.filter(|folder| folder.join("Cargo.toml").exists());
    crates.map(|folder| {
        let root = setting(&folder.join("Cargo.toml"), "package", "workspace");
        folder.join(root.unwrap_or_default()).join(CONFIG_PATH)
    })
}

/// Reads past mistakes in the file, which the command reports later.
fn setting(path: &Utf8Path, table: &str, key: &str) -> Option<String> {
    let source = files::read_source("".into(), path, TEXT_LIMIT).ok()?;
    let (document, _) = DeTable::parse_recoverable(&source.text);
    let value = document.get_ref().get(table)?.get_ref().get(key)?;
    value.get_ref().as_str().map(String::from)
}
