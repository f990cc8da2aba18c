//! Parses arguments, calls one function, and renders what comes back. It decides nothing.

mod allocator;
mod cargo_flags;
mod checking;
mod console;
mod custom;
mod distribute;
mod generate;
mod global;
mod history;
mod init;
mod manual;
mod plan;
mod rehearse;
mod release;
mod repo;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use xship_base::error::{Context, Error, Result};

use crate::subcommand::{self, BUILT_IN, Invocation};
use console::{Console, Verbosity};
use global::Global;

/// Release a Cargo workspace: cross-compile it, package it, and keep its generated files fresh
#[derive(Parser)]
#[command(name = "xship", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Write a first config and the Cargo alias, converting cargo-deb and cargo-generate-rpm
    /// metadata
    Init(init::Command),
    #[command(flatten)]
    Release(release::Command),
    /// Install, upgrade, try and remove the debs and rpms, in throw-away roots
    Rehearse(rehearse::Command),
    #[command(flatten)]
    Checking(checking::Command),
    #[command(flatten)]
    Distribute(distribute::Command),
    #[command(flatten)]
    Generate(generate::Command),
    #[command(flatten)]
    History(history::Command),
    #[command(flatten)]
    Manual(manual::Command),
}

pub fn main(mut custom: &[subcommand::Subcommand]) -> ExitCode {
    let mut args: Vec<_> = std::env::args_os().collect();
    let quiet = Console::new(false, Verbosity::Quiet);
    if let Some(result) = xship_build::toolchain::run_as_helper(&args, &quiet) {
        return quiet.conclude(result);
    }
    allocator::return_large_blocks();
    if args.get(1).is_some_and(|arg| arg == BUILT_IN) {
        args.remove(1);
        custom = &[];
    }
    if let Some((subcommand, global, place)) = custom::find(custom, &args) {
        let console = global.console();
        return console.conclude(global.enter().and_then(|dir| {
            let call = Invocation {
                args: args[place + 1..].to_vec(),
                flags: args[1..place].to_vec(),
                dir,
            };
            (subcommand.run)(&call).map_err(|error| Error::new(error.to_string()))?;
            Ok(ExitCode::SUCCESS)
        }));
    }
    let Cli { command, global } = match parse(custom::add_to_help(Cli::command(), custom), &args) {
        Ok(cli) => cli,
        Err(usage) if usage.use_stderr() => cargo_flags::with_advice(usage).exit(),
        Err(help) => {
            quiet.note_written(help.print());
            return quiet.conclude(Ok(ExitCode::SUCCESS));
        }
    };
    let console = global.console();
    console.conclude(run(command, global, &console))
}

fn parse(definition: clap::Command, args: &[OsString]) -> Result<Cli, clap::Error> {
    let parse = |it: clap::Command| Cli::from_arg_matches(&it.try_get_matches_from(args)?);
    let cli = parse(definition)?;
    match cli.global.manifest_path {
        Some(_) => parse(cargo_flags::with_absolute_paths(Cli::command())),
        None => Ok(cli),
    }
}

fn run(command: Command, global: Global, console: &Console) -> Result<ExitCode> {
    let session = global.into_session(console)?;
    if let Some(jobs) = session.jobs {
        rayon::ThreadPoolBuilder::new()
            .num_threads(jobs)
            .build_global()
            .context(|| "cannot start threads")?;
    }
    match command {
        Command::Init(command) => command.run(&session, console),
        Command::Release(command) => command.run(&session, console),
        Command::Checking(command) => command.run(&session, console),
        Command::Rehearse(command) => command.run(&session, console),
        Command::Distribute(command) => command.run(&session, console),
        Command::Generate(command) => command.run(&session, console),
        Command::History(command) => command.run(&session, console),
        Command::Manual(command) => command
            .run(Cli::command(), &session, console)
            .map(|()| ExitCode::SUCCESS),
    }
}
