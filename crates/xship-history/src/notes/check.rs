//! Checks that a pull request's body gives a release note or says NONE.

use std::collections::BTreeSet;

use camino::Utf8Path;
use serde::Serialize;
use xship_base::error::{Error, Result, Source};
use xship_base::files::{self, TEXT_LIMIT};
use xship_changes::body;
use xship_changes::statement::{BadAnswer, Statement};
use xship_project::project::Session;

#[derive(Serialize)]
pub struct Checked {
    /// Empty for a NONE.
    pub notes: Vec<String>,
    pub kinds: BTreeSet<String>,
    pub sigs: BTreeSet<String>,
    pub action_required: bool,
}

/// `-` is the standard input.
pub fn check(session: &Session, path: &Utf8Path) -> Result<Checked> {
    let path = if path == "-" {
        "/dev/stdin".into()
    } else {
        path
    };
    let text = files::read_exact_text(&session.dir, path, TEXT_LIMIT)?;
    let source = Source::new(path.as_str(), body::clean(&text));
    let statement = Statement::parse(&source.text);
    if statement.answered() {
        return Ok(Checked {
            action_required: statement
                .notes
                .iter()
                .any(|note| statement.requires_action(note)),
            notes: statement.notes,
            kinds: statement.kinds,
            sigs: statement.sigs,
        });
    }
    let Some((offset, bad_answer)) = statement.bad_answer else {
        return Err(Error::new(format!("{path} has no release note")).help(
            "add this outside any comment, with NONE as the text if users will notice nothing:\n\
             ```release-note\nWhat changes for users.\n```",
        ));
    };
    let line = source.text[..offset].matches('\n').count() + 1;
    let message = match bad_answer {
        BadAnswer::Empty => "the release note is empty".to_owned(),
        BadAnswer::NearMiss(word) => format!("`{word}` is neither a release note nor NONE"),
    };
    Err(Error::new(message)
        .at(source.at_line(line))
        .help("say what changes for users, or write NONE"))
}
