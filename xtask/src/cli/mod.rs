//! Parses arguments, calls one function, and renders what comes back. It decides nothing.

mod console;
mod distribute;
mod generate;
mod history;
mod init;
mod manual;
mod own;
mod plan;
mod release;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::{Args, ColorChoice, FromArgMatches, Parser, Subcommand};
use xship_base::error::{Context, Error, Result};
use xship_project::project::Session;
use xship_project::signing::environment;

use crate::subcommand::{BUILT_IN, Invocation};
use console::{Console, Verbosity};

/// Release a Cargo workspace: cross-compile it, package it, and keep its generated files fresh
#[derive(Parser)]
#[command(name = "xship", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// Run as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    dir: Option<Utf8PathBuf>,
    /// Read this file instead of build/release.toml
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<Utf8PathBuf>,
    /// Use this variant of the cargo-deb and cargo-generate-rpm metadata
    #[arg(
        long = "variant",
        value_name = "NAME",
        value_delimiter = ',',
        global = true
    )]
    variants: Vec<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Fetch nothing; say what is missing instead
    #[arg(long, global = true)]
    offline: bool,
    /// Use this many cores [default: all]
    #[arg(short, long, value_name = "N", global = true)]
    jobs: Option<NonZeroUsize>,
    /// Print no progress
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Print every step, and the reason for it
    #[arg(short, long, global = true)]
    verbose: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", global = true, default_value = "auto")]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    /// Write a first config and the Cargo alias, converting cargo-deb and cargo-generate-rpm metadata
    Init(init::Command),
    #[command(flatten)]
    Release(release::Command),
    #[command(flatten)]
    Distribute(distribute::Command),
    #[command(flatten)]
    Generate(generate::Command),
    #[command(flatten)]
    History(history::Command),
    #[command(flatten)]
    Manual(manual::Command),
}

pub fn main(mut own: &[crate::Subcommand]) -> ExitCode {
    let mut args: Vec<_> = std::env::args_os().collect();
    let quiet = Console::new(false, Verbosity::Quiet);
    if let Some(result) = xship_build::toolchain::run_as_helper(&args, &quiet) {
        return quiet.conclude(result);
    }
    if args.get(1).is_some_and(|arg| arg == BUILT_IN) {
        args.remove(1);
        own = &[];
    }
    if let Some((subcommand, global, place)) = own::find(own, &args) {
        let console = console(&global);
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
    let matches = own::listed(own).try_get_matches_from(args);
    let Cli { command, global } = match matches.and_then(|it| Cli::from_arg_matches(&it)) {
        Ok(cli) => cli,
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => {
            quiet.note_written(help.print());
            return quiet.conclude(Ok(ExitCode::SUCCESS));
        }
    };
    let console = console(&global);
    console.conclude(run(command, global, &console))
}

impl Global {
    /// Returns the folder to run in, after taking its signing variables out of the environment.
    fn enter(&self) -> Result<Utf8PathBuf> {
        let dir = self.dir.as_deref().unwrap_or(".".into());
        let dir = dir
            .canonicalize_utf8()
            .context(|| format!("cannot enter {dir}"))?;
        // SAFETY: `main` is the first thing that a program calls, and has started no thread yet.
        unsafe { environment::withhold(&dir, self.config.as_deref()) };
        Ok(dir)
    }
}

fn console(global: &Global) -> Console {
    match global.color {
        ColorChoice::Auto => anstream::ColorChoice::Auto,
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
    }
    .write_global();
    let verbosity = match (global.quiet, global.verbose) {
        (true, _) => Verbosity::Quiet,
        (_, true) => Verbosity::Verbose,
        _ => Verbosity::Normal,
    };
    Console::new(global.json, verbosity)
}

fn run(command: Command, global: Global, console: &Console) -> Result<ExitCode> {
    let session = Session {
        dir: global.enter()?,
        config: global.config,
        variants: global.variants,
        offline: global.offline,
        jobs: global.jobs.map(NonZeroUsize::get),
        color: anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never,
        verbose: global.verbose,
        reporter: console,
    };
    if let Some(jobs) = session.jobs {
        rayon::ThreadPoolBuilder::new()
            .num_threads(jobs)
            .build_global()
            .context(|| "cannot start threads")?;
    }
    match command {
        Command::Init(command) => command.run(&session, console),
        Command::Release(command) => command.run(&session, console),
        Command::Distribute(command) => command.run(&session, console),
        Command::Generate(command) => command.run(&session, console),
        Command::History(command) => command.run(&session, console),
        Command::Manual(command) => command.run(&session, console),
    }
}
