//! The finished notes, as data and as Markdown.

use std::collections::BTreeMap;

use serde::Serialize;
use xship_changes::markdown::{bullet, escape};
use xship_changes::note::{Missing, Note, label};
use xship_project::config::history::NotesSettings;

use super::upgrades::Upgrade;

#[derive(Serialize)]
pub struct Notes {
    /// `None` stands for the start of the history.
    pub from: Option<String>,
    pub to: String,
    pub notes: Vec<Note>,
    pub missing: Vec<Missing>,
    pub pins: Vec<Upgrade>,
    pub dependencies: Vec<Upgrade>,
    #[serde(skip)]
    pub(super) sections: Sections,
}

const USUAL: [(&str, &[&str]); 8] = [
    ("Security", &["security"]),
    ("Deprecations", &["deprecation"]),
    ("API changes", &["api-change"]),
    ("Features", &["feature", "enhancement"]),
    ("Bug fixes", &["bug", "regression"]),
    ("Performance", &["performance"]),
    ("Documentation", &["documentation"]),
    ("Cleanups", &["cleanup"]),
];

/// Headings in order, each with its kinds.
pub struct Sections(Vec<(String, Vec<String>)>);

impl Sections {
    pub fn of(settings: &NotesSettings) -> Self {
        fn section(heading: &str, kinds: &[impl AsRef<str>]) -> (String, Vec<String>) {
            let kinds = kinds.iter().map(|kind| kind.as_ref().trim().to_lowercase());
            (heading.trim().replace('\n', " "), kinds.collect())
        }
        Self(match &settings.sections {
            Some(own) => own
                .iter()
                .map(|own| section(&own.heading, &own.kinds))
                .collect(),
            None => USUAL
                .iter()
                .map(|(heading, kinds)| section(heading, kinds))
                .collect(),
        })
    }

    /// The rank and the heading of the one section that a note stands in.
    fn place(&self, note: &Note) -> (usize, String) {
        let named =
            |(_, kinds): &(_, Vec<String>)| kinds.iter().any(|kind| note.kinds.contains(kind));
        match (self.0.iter().position(named), note.kinds.first()) {
            _ if note.action_required => (0, "Action required".to_owned()),
            (Some(at), _) => (at + 1, self.0[at].0.clone()),
            (None, Some(kind)) => {
                let (initial, rest) = kind.split_at(kind.ceil_char_boundary(1));
                (
                    usize::MAX - 1,
                    initial.to_uppercase() + &rest.replace('-', " "),
                )
            }
            (None, None) => (usize::MAX, "Other changes".to_owned()),
        }
    }
}

impl Notes {
    pub fn markdown(&self) -> String {
        let missing = self.missing.iter().map(|change| {
            bullet(&format!(
                "{} ({})",
                change.title,
                label(change.pr, &change.commit)
            ))
        });
        let text = self.changelog()
            + &section("Dependencies", self.dependencies.iter().map(upgrade))
            + &section("Changes without a note", missing);
        text.trim_end().to_owned()
    }

    /// The part that those who install the packages need. Each section ends with a blank line.
    pub fn changelog(&self) -> String {
        let mut sections = BTreeMap::<_, Vec<_>>::new();
        for note in &self.notes {
            sections
                .entry(self.sections.place(note))
                .or_default()
                .push(note.bullet());
        }
        let notes = sections
            .into_iter()
            .map(|((_, heading), items)| section(&heading, items));
        notes.collect::<String>() + &section("Pinned versions", self.pins.iter().map(upgrade))
    }
}

fn section(heading: &str, items: impl IntoIterator<Item = String>) -> String {
    match items.into_iter().collect::<String>() {
        items if items.is_empty() => items,
        items => format!("### {}\n\n{items}\n", escape(heading)),
    }
}

fn upgrade(Upgrade { name, from, to }: &Upgrade) -> String {
    bullet(&match (from, to) {
        (Some(from), Some(to)) => format!("{name}: {from} to {to}"),
        (None, Some(to)) => format!("{name}: added at {to}"),
        (from, None) => format!(
            "{name}: removed, was {}",
            from.as_deref().unwrap_or_default()
        ),
    })
}
