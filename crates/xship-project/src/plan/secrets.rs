//! Keeps what came from `env.*` out of plans and messages.

use std::collections::BTreeMap;

/// Shorter texts are hidden only where they stand alone: a build number of `1` is in every version.
const DISTINCTIVE: usize = 4;

#[derive(Debug, Default)]
pub struct Secrets(BTreeMap<String, Hidden>);

#[derive(Debug)]
struct Hidden {
    shown: String,
    kind: Kind,
}

#[derive(Debug, PartialEq)]
enum Kind {
    /// The value of the variable of this name.
    Variable(String),
    /// A whole string of the config that a variable went into.
    String,
    /// Such a string as a format spells a version.
    Version,
}

impl Secrets {
    pub(super) fn hide_variable(&mut self, name: &str, value: &str) {
        let shown = format!("{{{{ env.{name} }}}}");
        self.hide(value, &shown, || Kind::Variable(name.to_owned()));
    }

    pub(super) fn hide_string(&mut self, real: &str, shown: &str) {
        self.hide(real, shown, || Kind::String);
    }

    pub(super) fn hide_version(&mut self, real: &str, shown: &str) {
        self.hide(real, shown, || Kind::Version);
    }

    fn hide(&mut self, real: &str, shown: &str, kind: impl Fn() -> Kind) {
        // Messages quote a value escaped, and descriptions are wrapped line by line.
        let escaped = real.escape_debug().to_string();
        for form in [real, &escaped].into_iter().chain(real.lines()) {
            if !form.trim().is_empty() {
                self.0
                    .entry(form.trim().to_owned())
                    .or_insert_with(|| Hidden {
                        shown: shown.to_owned(),
                        kind: kind(),
                    });
            }
        }
    }

    /// The names of the variables that were read. One may come more than once.
    pub(super) fn variables(&self) -> impl Iterator<Item = &str> {
        self.0.values().filter_map(|hidden| match &hidden.kind {
            Kind::Variable(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// For a message, which anything may have gone into.
    pub fn redact(&self, text: &str) -> String {
        self.redact_kinds(text, |_| true)
    }

    /// For an artifact's name, which only a version can bring a variable into.
    pub fn redact_version(&self, text: &str) -> String {
        self.redact_kinds(text, |kind| *kind == Kind::Version)
    }

    /// For a text that only some of the variables went into.
    pub(super) fn redact_variables(&self, text: &str, names: &[&str]) -> String {
        self.redact_kinds(text, |kind| match kind {
            Kind::Variable(name) => names.contains(&name.as_str()),
            _ => !names.is_empty(),
        })
    }

    fn redact_kinds(&self, text: &str, applies: impl Fn(&Kind) -> bool) -> String {
        if let Some(hidden) = self.0.get(text).filter(|hidden| applies(&hidden.kind)) {
            return hidden.shown.clone();
        }
        let mut all: Vec<_> = self
            .0
            .iter()
            .filter(|(real, hidden)| real.len() >= DISTINCTIVE && applies(&hidden.kind))
            .collect();
        all.sort_by_key(|(real, _)| std::cmp::Reverse(real.len()));
        all.into_iter()
            .fold(text.to_owned(), |text, (real, hidden)| {
                text.replace(real, &hidden.shown)
            })
    }
}
