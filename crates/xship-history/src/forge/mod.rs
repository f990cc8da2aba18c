//! GitHub, reached through `gh`, which alone handles credentials.

mod cache;
mod graphql;
pub mod pulls;
pub mod releases;
mod repository;

use std::ffi::OsStr;
use std::process::Output;

use xship_base::error::{Error, Result};
use xship_base::process::{self, Call};
use xship_project::project::Session;

pub use repository::Repository;

/// gh's exit code when it has no credentials.
const NOT_LOGGED_IN: i32 = 4;

pub struct Gh<'a> {
    session: &'a Session<'a>,
    /// `None` leaves gh to find it among the remotes.
    repository: Option<Repository>,
}

impl<'a> Gh<'a> {
    pub fn new(session: &'a Session<'a>, repository: Option<Repository>) -> Self {
        Self {
            session,
            repository,
        }
    }

    /// Fails unless gh can be run, so that a command can stop before it has done anything.
    pub fn require(&self) -> Result<()> {
        if self.session.offline {
            return Err(Error::new("this needs GitHub, which --offline forbids")
                .help("run it again without --offline"));
        }
        which::which("gh").map(drop).map_err(|_| {
            Error::new("this needs `gh`, which is not on PATH")
                .help("install the GitHub CLI, then run `gh auth login`")
        })
    }

    /// Runs gh on the repository and returns what it prints. Failure is an error.
    pub fn run<S: AsRef<OsStr>>(
        &self,
        args: impl IntoIterator<Item = S>,
        input: &str,
    ) -> Result<String> {
        let output = self.output(args, input)?;
        if output.status.success() {
            Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        } else {
            Err(failure(&output))
        }
    }

    fn output<S: AsRef<OsStr>>(
        &self,
        args: impl IntoIterator<Item = S>,
        input: &str,
    ) -> Result<Output> {
        self.require()?;
        let mut call = Call::new("gh")
            .dir(&self.session.dir)
            .args(args)
            .input(input);
        if let Some(repository) = &self.repository {
            call = call.env("GH_REPO", repository.to_string());
        }
        call.env("GH_PROMPT_DISABLED", "1")
            .env("GH_NO_UPDATE_NOTIFIER", "1")
            .env("NO_COLOR", "1")
            .env_remove("CLICOLOR_FORCE")
            .env_remove("GH_FORCE_TTY")
            .env_remove("GH_DEBUG")
            .output()
    }

    /// Opens a pull request, or finds the one that is open for `head`, and returns its address.
    pub fn open_pull(&self, base: &str, head: &str, title: &str, body: &str) -> Result<String> {
        let args = [
            "pr", "create", "--base", base, "--head", head, "--title", title,
        ];
        let said = match self.run(args.into_iter().chain(["--body-file", "-"]), body) {
            Err(error) if error.to_string().contains("already exists:") => error.to_string(),
            other => other?,
        };
        Ok(said
            .split_whitespace()
            .next_back()
            .unwrap_or_default()
            .to_owned())
    }
}

fn failure(output: &Output) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let error = process::failure("gh", output);
    if output.status.code() == Some(NOT_LOGGED_IN) || said.contains("HTTP 401") {
        error.help("run `gh auth login`, or set GH_TOKEN")
    } else {
        error
    }
}
