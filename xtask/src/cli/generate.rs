//! The commands that keep generated files and pins fresh.

mod outcome;
mod translations;

use std::collections::BTreeMap;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Subcommand};
use xship_base::error::Result;
use xship_project::generate::{self, Mode, Outcome, Step, codegen, pins};
use xship_project::project::{Project, Session};

use super::console::{Console, table};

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
    /// Check the config, the pins, generated code and translations, in one report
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
            super::Cli::command()
                .error(kind, "--check cannot be used with a subcommand")
                .exit();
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
        let run = |mode: Mode, work: &dyn Fn(&Project) -> Result<Outcome>| {
            let (project, _lock) = generate::open(session, mode)?;
            work(&project)
        };
        let run_step = |step: Step, mode| run(mode, &|it| Ok(step.run(session, it, mode)));
        let project = || Project::load(session);
        let outcome = match self {
            Self::Translations { check, action } => match check.refuse_beside(action) {
                None => run_step(Step::Translations, check.mode())?,
                Some(action) => return action.run(session, console),
            },
            Self::Codegen {
                names,
                check,
                force,
            } => {
                let options = codegen::Options {
                    names,
                    force,
                    trusts_index: false,
                };
                let mode = check.mode();
                run(mode, &|it| Ok(codegen::run(session, it, &options, mode)))?
            }
            Self::Pins { check, action } => match check.refuse_beside(action) {
                None => run_step(Step::Pins, check.mode())?,
                Some(PinsAction::Set { name, version }) => {
                    run(Mode::Write, &|project| pins::set(project, &name, &version))?
                }
                Some(PinsAction::Get { name }) => {
                    let project = project()?;
                    let version = pins::find(&project, &name)?.1.version.trim();
                    console.result(
                        &serde_json::json!({ "name": name, "version": version }),
                        || version.to_owned(),
                    );
                    return Ok(ExitCode::SUCCESS);
                }
                Some(PinsAction::List) => return Ok(list_pins(&project()?, console)),
            },
            Self::Verify => crate::commands::verify::run(session),
        };
        Ok(outcome::show(&outcome, session, console))
    }
}

fn list_pins(project: &Project, console: &Console) -> ExitCode {
    let pins = project.pins.0.iter();
    let pins: BTreeMap<_, _> = pins
        .map(|(name, pin)| (name.as_str(), pin.version.trim()))
        .collect();
    console.result(&serde_json::json!({ "pins": pins }), || {
        let rows = pins
            .iter()
            .map(|(&name, &version)| vec![name.into(), version.into()]);
        table(&rows.collect::<Vec<_>>(), &[])
    });
    ExitCode::SUCCESS
}
