//! Fills in, from GitHub, the numbers, bodies and labels that commits lack.

use xship_base::error::{Error, Result};
use xship_changes::body;
use xship_changes::change::Change;
use xship_changes::message::Message;
use xship_changes::statement::Statement;

use crate::forge::pulls::{Pull, Pulls};
use crate::forge::{Gh, Repository};
use crate::repo::Repo;

/// Whether a command may ask GitHub about pull requests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lookup {
    Never,
    Cached,
    Fresh,
}

pub struct GitHub<'a> {
    pub pulls: Pulls<'a>,
    conventional: bool,
}

impl<'a> Repo<'a> {
    /// `None` leaves the choice of repository to gh.
    pub fn repository(&self) -> Result<Option<Repository>> {
        if let Some(text) = &self.config.git.repository {
            let parsed = text.trim().parse();
            return parsed
                .map(Some)
                .map_err(|error: Error| error.at(self.config.at(text)));
        }
        let address = self.address_of(self.remote())?;
        Ok(address.and_then(|address| Repository::from_address(&address)))
    }

    pub fn gh(&self) -> Result<Gh<'a>> {
        Ok(Gh::new(self.session, self.repository()?))
    }

    pub fn github(&self, lookup: Lookup) -> Result<Option<GitHub<'a>>> {
        if lookup == Lookup::Never {
            return Ok(None);
        }
        let cache = self.state_dir.join("github");
        Ok(Some(GitHub {
            pulls: Pulls::new(self.gh()?, &cache, lookup == Lookup::Fresh),
            conventional: self.config.notes.conventional,
        }))
    }
}

impl GitHub<'_> {
    pub fn fill(&self, mut changes: Vec<&mut Change>) -> Result<()> {
        let unnumbered = changes.iter().filter(|change| change.message.pr.is_none());
        let numbers = self
            .pulls
            .numbers_of(unnumbered.map(|change| change.id.to_string()))?;
        for Change { id, message, .. } in changes.iter_mut().map(|change| &mut **change) {
            message.pr = message.pr.or_else(|| numbers.get(&id.0).copied());
        }
        let pulls = self
            .pulls
            .get(changes.iter().filter_map(|change| change.message.pr))?;
        for Change { message, .. } in changes {
            let Some(pull) = message.pr.and_then(|number| pulls.get(&number)) else {
                continue;
            };
            let told = self.message_of(pull);
            message.statement.fill_from(&told.statement);
            message.origins.extend(told.origins);
            message.implied = told.implied.or(message.implied.take());
            if message.reverts.is_empty() {
                message.reverts = told.reverts;
                message.is_revert |= told.is_revert;
            }
            if message.title.is_empty() || message.title.starts_with("Merge pull request #") {
                message.title = told.title;
            }
        }
        Ok(())
    }

    fn message_of(&self, pull: &Pull) -> Message {
        let text = body::clean(&pull.body);
        let mut message = Message::new(Some(pull.number), body::clean(&pull.title).trim(), &text);
        message.read_branch(&pull.branch);
        let commands: String = pull
            .labels
            .iter()
            .flat_map(|label| command_of(label))
            .collect();
        message.statement.fill_from(&Statement::parse(&commands));
        if self.conventional {
            message.read_conventional(&text);
        }
        message
    }
}

/// The line in a body that means what a label does.
fn command_of(label: &str) -> Option<String> {
    let label = label.trim().to_lowercase();
    let command = match (&*label, label.split_once(['/', ':'])) {
        (_, Some((family @ ("kind" | "sig"), name))) => {
            format!("{family} {}", name.trim().replace(' ', "-"))
        }
        ("bug" | "documentation" | "regression" | "security", _) => format!("kind {label}"),
        ("enhancement", _) => "kind feature".to_owned(),
        ("release-note-none" | "release-note-action-required", _) => label,
        _ => return None,
    };
    Some(format!("/{command}\n"))
}
