//! One landed commit to apply, and what its copy will record.

use serde::{Deserialize, Serialize};
use xship_base::error::Result;
use xship_changes::Oid;
use xship_changes::change::Change;
use xship_changes::entries::Entry;
use xship_changes::message::Message;
use xship_changes::statement::Statement;

use super::trailers;
use crate::repo::Repo;

#[derive(Clone, Deserialize, Serialize)]
pub struct Step {
    pub commit: Oid,
    /// A merge is applied as its whole difference from its first parent.
    pub is_merge: bool,
    /// The commit whose author the copy takes. A merge's own is whoever pressed the button.
    pub authored_as: Oid,
    /// `#12` or a short id, as the user named it.
    pub label: String,
    pub title: String,
    pub pulls: Vec<u64>,
    pub statement: Statement,
}

impl Step {
    pub fn new(change: &Change, label: String, entries: &[Entry]) -> Self {
        let mut statement = Statement::default();
        entries
            .iter()
            .for_each(|entry| statement.absorb(&entry.statement));
        let mut pulls: Vec<_> = entries.iter().filter_map(|entry| entry.pr).collect();
        pulls.dedup();
        let author = change.members.first().map(|member| &member.id);
        Self {
            commit: change.id.clone(),
            is_merge: change.is_merge(),
            authored_as: author
                .or(change.parents.get(1))
                .unwrap_or(&change.id)
                .clone(),
            label,
            title: change.message.title.clone(),
            pulls,
            statement,
        }
    }

    /// The copy's message, from which the notes can be read even where the original is not at hand.
    pub fn message(&self, repo: &Repo) -> Result<String> {
        let subject = match self.pulls[..] {
            [number] => format!("{} (#{number})", self.title),
            _ => self.title.clone(),
        };
        let mut origin: String = self
            .pulls
            .iter()
            .map(|pr| format!("Backport-Of: #{pr}\n"))
            .collect();
        origin += &format!("(cherry picked from commit {})\n", self.commit);
        // git sees trailers only in the last paragraph, so the origin joins the author's own.
        let compose = |prose: &str, record: &str, trailers: &str| {
            let last = format!("{trailers}\n{origin}");
            let paragraphs = [&subject, prose, record, last.trim_start()].into_iter();
            paragraphs
                .filter(|text| !text.is_empty())
                .collect::<Vec<_>>()
                .join("\n\n")
        };
        let record = self.statement.to_text();
        if !self.is_merge {
            let (prose, trailers) = trailers::split(repo, &self.commit)?;
            // The author's words stay, unless they would hide the record, as an open fence does.
            let reads_back = |text: &String| Message::parse(text)[0].statement.to_text() == record;
            let fuller = ["", &record].map(|record| compose(&prose, record, &trailers));
            if let Some(message) = fuller.into_iter().find(reads_back) {
                return Ok(message);
            }
        }
        let trailers = trailers::gather(repo, &self.commit, self.is_merge, &self.authored_as)?;
        Ok(compose("", &record, &trailers))
    }

    pub fn report_skipped(&self, repo: &Repo, target: &str) {
        let why = format!("{}, which {target} already has: {}", self.label, self.title);
        repo.session.reporter.status("Skipping", why);
    }
}
