//! The commands that keep generated files and pins fresh.

mod lock;
mod outcome;
mod translations;

use std::process::ExitCode;

use clap::{Args, Subcommand};
use serde_json::json;
use xship_base::error::Result;
use xship_project::generate::Mode;
use xship_project::project::Session;

use super::console::{Console, table};
use crate::commands::{self, codegen, pins, verify};

#[derive(Subcommand)]
pub enum Command {
    /// Extract messages, merge them into each catalogue, and compile the catalogues
    Translations {
        #[command(flatten)]
        check: Check,
        #[command(subcommand)]
        action: Option<translations::Action>,
    },
    /// Run the workspace's code generators
    Codegen {
        /// Run only these, and the generators whose output they read
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        #[command(flatten)]
        check: Check,
        /// Run a generator even if its command, tools, inputs and output are unchanged
        #[arg(long)]
        force: bool,
    },
    /// Bring every mention of a pinned version in line with build/pins.toml
    Pins {
        #[command(flatten)]
        check: Check,
        #[command(subcommand)]
        action: Option<PinsAction>,
    },
    /// Lock the distros' packages in build/distro.lock, and record the checksums of downloads
    Lock(lock::Command),
    /// Check the config, the pins, the lock, generated code and translations, in one report
    Verify,
}

#[derive(Args)]
pub struct Check {
    /// Write nothing; list each stale file with a diff, and exit 1 if there is one
    #[arg(long)]
    check: bool,
}

impl Check {
    fn mode(&self) -> Mode {
        if self.check { Mode::Check } else { Mode::Write }
    }

    /// clap's own setting for this would also refuse a global flag before the action.
    fn refuse_beside<T>(&self, action: Option<T>) -> Option<T> {
        if self.check && action.is_some() {
            let kind = clap::error::ErrorKind::ArgumentConflict;
            clap::Error::raw(kind, "--check cannot be used with a subcommand\n").exit();
        }
        action
    }
}

#[derive(Subcommand)]
pub enum PinsAction {
    /// Move a pin, and rewrite all of its mentions or none
    Set {
        /// The pin's name in build/pins.toml
        name: String,
        /// The new version; each place keeps its own leading `v`, or lack of one
        #[arg(id = "new", value_name = "VERSION")]
        version: String,
    },
    /// Print one pin's version
    Get {
        /// The pin's name in build/pins.toml
        name: String,
    },
    /// Print every pin
    List,
}

impl Command {
    pub fn run(self, session: &Session, console: &Console) -> Result<ExitCode> {
        let outcome = match self {
            Self::Translations { check, action } => match check.refuse_beside(action) {
                None => commands::translations::run(session, check.mode())?,
                Some(action) => return action.run(session, console),
            },
            Self::Codegen {
                names,
                check,
                force,
            } => codegen::run(session, names, force, check.mode())?,
            Self::Pins { check, action } => match check.refuse_beside(action) {
                None => pins::run(session, check.mode())?,
                Some(PinsAction::Set { name, version }) => pins::set(session, &name, &version)?,
                Some(PinsAction::Get { name }) => {
                    let version = pins::get(session, &name)?;
                    console.result(&json!({ "name": name, "version": version }), || version);
                    return Ok(ExitCode::SUCCESS);
                }
                Some(PinsAction::List) => {
                    let pins = pins::list(session)?;
                    let json = json!({ "pins": pins });
                    let rows: Vec<_> = pins.into_iter().map(|(a, b)| vec![a, b]).collect();
                    console.result(&json, || table(&rows, &[]));
                    return Ok(ExitCode::SUCCESS);
                }
            },
            Self::Lock(command) => return command.run(session, console),
            Self::Verify => verify::run(session),
        };
        Ok(outcome::show(&outcome, session, console))
    }
}
