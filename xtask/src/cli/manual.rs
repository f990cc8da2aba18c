//! The commands by which xship describes itself.

mod reference;

use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};
use clap::{CommandFactory, Subcommand, ValueEnum};
use clap_complete::{Generator, Shell};
use serde_json::json;
use xship_base::error::{Context, Result};
use xship_base::files;
use xship_project::config::pins::Pins;
use xship_project::config::{Config, Root};
use xship_project::project::Session;

use super::Cli;
use super::console::Console;

#[derive(Subcommand)]
pub enum Command {
    /// Print the JSON Schema of a config file, for editors
    Schema {
        /// The file to describe
        #[arg(default_value = "release")]
        file: SchemaFile,
    },
    /// Print the reference of every command, as Markdown
    Reference,
    /// Write xship's man pages, and its completions for bash, zsh and fish
    Manual {
        /// A folder laid out as /usr/share is, such as ~/.local/share
        #[arg(value_name = "DIR")]
        share: Utf8PathBuf,
    },
}

#[derive(Clone, ValueEnum)]
pub enum SchemaFile {
    Release,
    Pins,
}

impl Command {
    pub fn run(self, session: &Session, console: &Console) -> Result<ExitCode> {
        match self {
            Self::Schema { file } => {
                let schema = match file {
                    SchemaFile::Release => Config::schema(),
                    SchemaFile::Pins => Pins::schema(),
                };
                console.stdout(&format!("{schema:#}"));
            }
            Self::Reference => {
                let page = reference::markdown(Cli::command());
                console.result(&json!({ "markdown": page }), || page.clone());
            }
            Self::Manual { share } => {
                write_manual(&session.dir.join(&share))?;
                console.result(&json!({ "folder": share }), String::new);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn write_manual(share: &Utf8Path) -> Result<()> {
    let pages = share.join("man/man1");
    files::create_dir(&pages)?;
    clap_mangen::generate_to(Cli::command(), &pages)
        .context(|| format!("cannot write in {pages}"))?;
    let mut cli = Cli::command().bin_name("xship");
    cli.build();
    for (shell, path) in [
        (Shell::Bash, "bash-completion/completions/xship"),
        (Shell::Zsh, "zsh/site-functions/_xship"),
        (Shell::Fish, "fish/vendor_completions.d/xship.fish"),
    ] {
        let mut script = Vec::new();
        shell.generate(&cli, &mut script);
        files::replace(&share.join(path), &script)?;
    }
    Ok(())
}
