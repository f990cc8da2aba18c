//! The actions of `translations`.

use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::{Args, Subcommand};
use serde_json::json;
use xship_base::error::Result;
use xship_project::generate::translations::Coverage;
use xship_project::project::Session;

use crate::cli::console::{Console, heading, table};
use crate::commands::translations;

#[derive(Subcommand)]
pub enum Action {
    /// Start a catalogue for a new locale, with its language's plural rule
    Add {
        /// Such as de, pt_BR or sr@latin
        locale: String,
        #[command(flatten)]
        only: Only,
        /// The plural rule, where xship's is not wanted: `nplurals=2; plural=(n != 1);`
        #[arg(long, value_name = "RULE")]
        plural_forms: Option<String>,
    },
    /// Print how much of each catalogue is translated
    Coverage {
        #[command(flatten)]
        only: Only,
    },
    /// Write the catalogues as .mo files, laid out as in /usr/share/locale
    Export {
        /// The folder to write into
        #[arg(value_name = "DIR")]
        folder: Utf8PathBuf,
        #[command(flatten)]
        only: Only,
    },
}

#[derive(Args)]
pub struct Only {
    /// Only this one of the config's domains
    #[arg(long)]
    domain: Option<String>,
}

impl Action {
    pub fn run(self, session: &Session, console: &Console) -> Result<ExitCode> {
        match self {
            Self::Add {
                locale,
                only,
                plural_forms,
            } => {
                let (domain, rule) = (only.domain.as_deref(), plural_forms.as_deref());
                let outcome = translations::add(session, domain, &locale, rule)?;
                return Ok(super::outcome::show(&outcome, session, console));
            }
            Self::Coverage { only } => {
                let rows = translations::coverage(session, only.domain.as_deref())?;
                console.result(&json!({ "coverage": rows }), || coverage_table(&rows));
            }
            Self::Export { folder, only } => {
                let paths = translations::export(session, only.domain.as_deref(), &folder)?;
                console.result(&json!({ "paths": paths }), || {
                    paths.iter().map(|path| format!("wrote {path}\n")).collect()
                });
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn coverage_table(coverage: &[Coverage]) -> String {
    let mut rows = vec![heading(
        "domain locale done translated fuzzy untranslated obsolete",
    )];
    for row in coverage {
        // This rounds down, so that 100% means every message.
        let percent = (row.translated * 100).checked_div(row.total).unwrap_or(100);
        let counts = [row.translated, row.fuzzy, row.untranslated, row.obsolete]
            .map(|count| count.to_string());
        let done = format!("{percent}%");
        let names = [row.domain.clone(), row.locale.clone(), done];
        rows.push(names.into_iter().chain(counts).collect());
    }
    table(&rows, &[2, 3, 4, 5, 6])
}
