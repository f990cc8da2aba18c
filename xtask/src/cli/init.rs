//! The command that sets a workspace up.

use std::process::ExitCode;

use clap::Args;
use xship_base::error::Result;
use xship_project::project::Session;

use super::console::{Console, table};
use crate::commands::init::{self, Action};

#[derive(Args)]
pub struct Command {
    /// Write nothing; print the config, even if it has mistakes
    #[arg(long)]
    print: bool,
}

impl Command {
    pub fn run(self, session: &Session, console: &Console) -> Result<ExitCode> {
        if self.print {
            let text = init::print(session)?;
            console.result(&serde_json::json!({ "config": text }), || text.clone());
            return Ok(ExitCode::SUCCESS);
        }
        let outcome = init::run(session)?;
        console.result(&outcome, || {
            let rows = outcome.files.iter().map(|file| {
                let action = match file.action {
                    Action::Created => "created",
                    Action::Extended => "extended",
                    Action::Kept => "kept",
                };
                vec![
                    action.to_owned(),
                    file.path.clone(),
                    file.reason.clone().unwrap_or_default(),
                ]
            });
            let mut text = table(&rows.collect::<Vec<_>>(), &[]);
            if !outcome.converted.is_empty() {
                let manifests = outcome.converted.join(", ");
                text += &format!(
                    "\nThe config takes the place of the packaging metadata in {manifests}.\n"
                );
            }
            let config = session
                .config
                .iter()
                .map(|path| format!(" --config {path}"));
            let command = outcome.command.to_owned() + &config.collect::<String>();
            text + &format!("\nNext: `{command} plan`, then `{command} release`.")
        });
        Ok(ExitCode::SUCCESS)
    }
}
