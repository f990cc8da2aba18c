//! Finds the host's programs that a rehearsal runs.

use camino::Utf8PathBuf;
use xship_base::error::{Context, Error, Result};

/// Some of the programs are in folders that only root has on its PATH.
pub fn search_path() -> String {
    std::env::var("PATH").unwrap_or_default() + ":/usr/sbin:/sbin"
}

/// Finds a program. `package` is the one that has it in Debian.
pub fn program(name: &str, package: &str) -> Result<Utf8PathBuf> {
    let path = which::which_in(name, Some(search_path()), "/").map_err(|_| {
        Error::new(format!("a rehearsal needs `{name}`, which is not on PATH"))
            .help(format!("install the package {package}"))
    })?;
    Utf8PathBuf::try_from(path).context(|| format!("cannot use {name}"))
}
