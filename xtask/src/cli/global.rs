//! The flags that every command takes.

use std::num::NonZeroUsize;

use camino::Utf8PathBuf;
use clap::{Args, ColorChoice};
use xship_base::error::{Context, Result};
use xship_project::project::Session;
use xship_project::signing::environment;
use xship_project::workspace::lock;

use super::cargo_flags::manifest_folder;
use super::console::{Console, Verbosity};

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Run as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    dir: Option<Utf8PathBuf>,
    /// Use the workspace of this Cargo.toml
    #[arg(long, value_name = "FILE", global = true, conflicts_with = "dir")]
    #[arg(value_parser = manifest_folder)]
    pub manifest_path: Option<Utf8PathBuf>,
    /// Read this file instead of build/release.toml
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<Utf8PathBuf>,
    /// Only these builds; or use this variant of cargo-deb's or cargo-generate-rpm's metadata
    #[arg(long = "variant", value_name = "NAME", global = true)]
    #[arg(value_delimiter = ',')]
    variants: Vec<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Fetch nothing; say what is missing instead
    #[arg(long, global = true)]
    offline: bool,
    /// Refuse a Cargo.lock that does not fit the manifests, even if git does not track it
    #[arg(long, global = true)]
    locked: bool,
    /// The same as --locked --offline
    #[arg(long, global = true, hide = true)]
    frozen: bool,
    /// Work on the whole workspace, which is the default
    #[arg(long, alias = "all", global = true, hide = true)]
    workspace: bool,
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

impl Global {
    /// Returns the folder to run in, after taking its signing variables out of the environment.
    pub fn enter(&self) -> Result<Utf8PathBuf> {
        let dir = self.dir.as_deref().or(self.manifest_path.as_deref());
        let dir = dir.unwrap_or(".".into());
        let dir = dir
            .canonicalize_utf8()
            .context(|| format!("cannot enter {dir}"))?;
        // SAFETY: `main` is the first thing that a program calls, and has started no thread yet.
        unsafe { environment::withhold(&dir, self.config.as_deref()) };
        if self.locked || self.frozen {
            lock::require_fresh(&dir)?;
        }
        Ok(dir)
    }

    pub fn console(&self) -> Console {
        match self.color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
        .write_global();
        let verbosity = match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        };
        Console::new(self.json, verbosity)
    }

    pub fn into_session(self, console: &Console) -> Result<Session<'_>> {
        Ok(Session {
            dir: self.enter()?,
            config: self.config,
            variants: self.variants,
            offline: self.offline || self.frozen,
            jobs: self.jobs.map(NonZeroUsize::get),
            color: anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never,
            verbose: self.verbose,
            reporter: console,
        })
    }
}
