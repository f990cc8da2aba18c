//! The commands by which xship describes itself.

use camino::Utf8PathBuf;
use clap::{Subcommand, ValueEnum};
use serde_json::json;
use xship_base::error::Result;
use xship_project::config::pins::Pins;
use xship_project::config::{Config, Root};
use xship_project::project::Session;

use super::console::Console;
use crate::commands::{manual, reference};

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
    /// `cli` is the command line to describe.
    pub fn run(self, cli: clap::Command, session: &Session, console: &Console) -> Result<()> {
        match self {
            Self::Schema { file } => {
                let schema = match file {
                    SchemaFile::Release => Config::schema(),
                    SchemaFile::Pins => Pins::schema(),
                };
                console.stdout(&format!("{schema:#}"));
            }
            Self::Reference => {
                let page = reference::run(cli);
                console.result(&json!({ "markdown": page }), || page.clone());
            }
            Self::Manual { share } => {
                manual::run(cli, &session.dir.join(&share))?;
                console.result(&json!({ "folder": share }), String::new);
            }
        }
        Ok(())
    }
}
