//! Subcommands that a workspace's own xtask adds. No dependency's type appears in this API.

use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;

use camino::Utf8PathBuf;
use xship_base::process::Call;
use xship_project::signing::environment;
use xship_project::workspace::Workspace;

/// A subcommand of your own, for [`main_with`](crate::main_with).
pub struct Subcommand {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) run: fn(&Invocation) -> Result<(), Box<dyn Error>>,
}

impl Subcommand {
    /// `about` is its line in `--help`. An error from `run` is printed, and the exit code is 1.
    pub const fn new(
        name: &'static str,
        about: &'static str,
        run: fn(&Invocation) -> Result<(), Box<dyn Error>>,
    ) -> Self {
        Self { name, about, run }
    }
}

/// One call of a [`Subcommand`].
pub struct Invocation {
    pub(crate) args: Vec<OsString>,
    /// The global flags before the subcommand's name.
    pub(crate) flags: Vec<OsString>,
    /// The folder to run in, which `-C` may have changed.
    pub(crate) dir: Utf8PathBuf,
}

impl Invocation {
    /// The arguments after the subcommand's name, untouched.
    pub fn args(&self) -> &[OsString] {
        &self.args
    }

    /// The folder of the workspace's Cargo.toml.
    pub fn workspace_root(&self) -> Result<PathBuf, Box<dyn Error>> {
        let workspace = Workspace::load(&self.dir).map_err(|error| error.to_string())?;
        Ok(workspace.root.into())
    }

    /// Runs one of xship's own commands, with the global flags that this call was given.
    pub fn xship<S: AsRef<OsStr>>(
        &self,
        args: impl IntoIterator<Item = S>,
    ) -> Result<(), Box<dyn Error>> {
        let xship = Call::new(std::env::current_exe()?).arg(BUILT_IN);
        let mut command = Command::from(xship.args(&self.flags).args(args));
        let status = command.envs(environment::withheld()).status()?;
        if status.success() {
            return Ok(());
        }
        Err(format!("xship failed with {status}").into())
    }
}

/// As the first argument, it lets a subcommand call the one whose place it took.
pub(crate) const BUILT_IN: &str = "--built-in";
