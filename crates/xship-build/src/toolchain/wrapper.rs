//! Lets a compiler cache such as sccache get hits across checkouts.
//!
//! The flags that hide the checkout's path hold that path, so they would be in every cache key.
//! When there is a wrapper, xship stands before it and drops them for crates that cannot see the
//! path.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Context, Result};
use xship_base::files;

/// The link to xship that Cargo runs in the wrapper's place.
const LINK: &str = "xship-rustc-wrapper";
const REAL_WRAPPER: &str = "XSHIP_RUSTC_WRAPPER";
/// The workspace's root and the target folders, a line each.
const FOLDERS: &str = "XSHIP_CHECKOUT";

/// The environment that puts xship before `wrapper`.
pub fn interpose(
    wrapper: &Path,
    root: &Utf8Path,
    scratch: &Utf8Path,
    [host, other]: &[Utf8PathBuf; 2],
) -> Result<BTreeMap<String, String>> {
    let link = scratch.join(LINK);
    files::create_dir(scratch)?;
    let _ = std::fs::remove_file(&link);
    std::env::current_exe()
        .and_then(|xship| std::os::unix::fs::symlink(xship, &link))
        .context(|| format!("cannot create {link}"))?;
    let variables = [
        ("RUSTC_WRAPPER", link.into_string()),
        (REAL_WRAPPER, wrapper.display().to_string()),
        (FOLDERS, format!("{root}\n{host}\n{other}")),
    ];
    Ok(variables
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect())
}

/// Becomes the real wrapper, if this process was started through the link.
pub fn run(args: &[OsString]) -> Option<Result<ExitCode>> {
    let wrapper = std::env::var_os(REAL_WRAPPER).filter(|_| Path::new(&args[0]).ends_with(LINK))?;
    let folders = std::env::var(FOLDERS).unwrap_or_default();
    let is_inside = |path: &Path| folders.lines().any(|folder| path.starts_with(folder));
    // A crate sees the checkout by living in it, or by including what its build script wrote.
    let sees_checkout = std::env::var_os("OUT_DIR").is_some()
        || std::env::current_dir().map_or(true, |folder| is_inside(&folder));
    let is_needless = |arg: &OsString| {
        let remap = arg
            .to_str()
            .and_then(|arg| arg.strip_prefix("--remap-path-prefix=")?.rsplit_once('='));
        !sees_checkout
            && remap.is_some_and(|(from, _)| folders.lines().any(|folder| folder == from))
    };
    let mut command = Command::new(&wrapper);
    command.args(args[1..].iter().filter(|arg| !is_needless(arg)));
    // sccache puts every CARGO_ variable in its key. Cargo has already turned this one into
    // arguments.
    let failure = command.env_remove("CARGO_ENCODED_RUSTFLAGS").exec();
    Some(Err(failure).context(|| format!("cannot run {}", wrapper.display())))
}
