//! Cargo.lock: reads it, and tells whether Cargo may change it.

use camino::Utf8Path;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use xship_base::error::{Context, Error, Result};
use xship_base::files;
use xship_base::git::Git;
use xship_base::process::Call;

use super::{Workspace, resolution};

/// A lock file grows with the workspace, and no person writes it.
const LIMIT: u64 = 256 << 20;

/// `Text` is `toml::Spanned<String>` for those who edit versions in place.
#[derive(Default, Deserialize)]
pub struct Lock<Text = String> {
    #[serde(default = "Vec::new")]
    pub package: Vec<Locked<Text>>,
    pub patch: Option<Patches<Text>>,
}

#[derive(Deserialize)]
pub struct Patches<Text> {
    pub unused: Vec<Locked<Text>>,
}

impl Lock {
    pub fn read(root: &Utf8Path) -> Result<Self> {
        let source = files::read_source(root, "Cargo.lock".into(), LIMIT)?;
        toml::from_str(&source.text).context(|| "cannot read Cargo.lock")
    }
}

#[derive(Deserialize)]
pub struct Locked<Text = String> {
    pub name: String,
    pub version: Text,
    pub source: Option<String>,
    pub checksum: Option<String>,
    #[serde(default = "Vec::new")]
    pub dependencies: Vec<Text>,
}

impl<Text: DeserializeOwned> Lock<Text> {
    pub fn parse(text: &str) -> Result<Self, toml::de::Error> {
        toml::from_str(text)
    }
}

/// Whether the lock file is part of the commit, so that every run of Cargo needs `--locked`.
pub fn is_tracked(root: &Utf8Path) -> bool {
    Git::discover(root).is_some_and(|git| {
        git.read(["ls-files", "--", "Cargo.lock"]).map_or_else(
            |_| root.join("Cargo.lock").exists(),
            |list| !list.is_empty(),
        )
    })
}

/// Refuses a tracked lock file that does not fit the manifests.
///
/// Where Cargo cannot tell without the network, the build's own `--locked` refuses it.
pub fn check(workspace: &Workspace) -> Result<()> {
    let root = &workspace.root;
    if !is_tracked(root) {
        return Ok(());
    }
    // Cargo takes as long over this as over a build that has nothing to do.
    let record = workspace.scratch_dir().join("lock-fits");
    let lock = Lock::read(root).ok();
    let digest = lock.and_then(|lock| resolution::digest(workspace, &lock));
    if digest.is_some() && std::fs::read_to_string(&record).ok() == digest {
        return Ok(());
    }
    if fits(root)?
        && let Some(digest) = digest.filter(|_| workspace.scratch_dir().exists())
    {
        // A target folder that cannot be written to costs only time.
        let _ = files::replace(&record, digest.as_bytes());
    }
    Ok(())
}

/// Like `check`, whether or not git tracks the file.
pub fn require_fresh(root: &Utf8Path) -> Result<()> {
    fits(root).map(drop)
}

/// False if Cargo cannot tell.
fn fits(root: &Utf8Path) -> Result<bool> {
    // The first is quick, and the second resolves exactly as a build does.
    for question in [["update", "--workspace"], ["tree", "--depth=0"]] {
        let cargo = Call::of(super::cargo(root)).args(question);
        match cargo.args(["--locked", "--offline"]).output() {
            Ok(output) if says_stale(&String::from_utf8_lossy(&output.stderr)) => {}
            output => return Ok(output.is_ok_and(|it| it.status.success())),
        }
    }
    Err(stale())
}

/// Whether Cargo's output says that `--locked` has stopped it.
pub fn says_stale(output: &str) -> bool {
    output.contains("--locked was passed")
}

pub fn stale() -> Error {
    Error::new("Cargo.lock does not fit the manifests")
        .help("run `cargo update --workspace`, and commit Cargo.lock")
}
