//! Brings a catalogue in line with the messages, and loses nothing that a translator wrote.

use std::collections::HashMap;

use super::po::{self, Catalogue, Entry, Form};

/// How alike a new message and a vanished one must be for the translation to be offered.
const ALIKE: f64 = 0.6;
/// Comparing each new message with every vanished one would take quadratic time.
const MOST_COMPARED: usize = 16;

/// `forms` is how many a plural has in this language.
pub fn merge(catalogue: &mut Catalogue, messages: &[Entry], forms: usize) {
    let places: HashMap<_, _> = catalogue.entries.iter().map(Entry::key).zip(0..).collect();
    let found: Vec<Option<usize>> = messages
        .iter()
        .map(|message| places.get(&message.key()).copied())
        .collect();
    let mut old: Vec<_> = std::mem::take(&mut catalogue.entries)
        .into_iter()
        .map(Some)
        .collect();
    let kept: Vec<_> = found.into_iter().map(|place| old[place?].take()).collect();
    let mut unused: Vec<_> = old.into_iter().flatten().collect();

    let vanished = Vanished::index(&unused);
    for (message, entry) in messages.iter().zip(kept) {
        let mut entry = entry.unwrap_or_else(|| match vanished.most_like(message) {
            Some(entry) => offer(entry, message),
            None => blank(message, forms),
        });
        update(&mut entry, message, forms);
        catalogue.is_edited |= entry.verbatim.is_none();
        catalogue.entries.push(entry);
    }
    for entry in unused.iter_mut().filter(|entry| !entry.is_obsolete) {
        (entry.is_obsolete, entry.verbatim, catalogue.is_edited) = (true, None, true);
        entry.notes.clear();
    }
    let is_remark = |line: &String| !line.starts_with("#:");
    unused.retain(|entry| {
        entry.verbatim.is_some() || entry.has_text() || entry.comments.iter().any(is_remark)
    });
    catalogue.entries.extend(unused);
}

fn blank(message: &Entry, forms: usize) -> Entry {
    Entry {
        context: message.context.clone(),
        id: message.id.clone(),
        plural: message.plural.clone(),
        forms: vec![Form::default(); if message.plural.is_some() { forms } else { 1 }],
        ..Entry::default()
    }
}

/// The translation of a message that was reworded, for the translator to review.
fn offer(old: &Entry, message: &Entry) -> Entry {
    let mut entry = Entry {
        verbatim: None,
        ..old.clone()
    };
    entry.flags.retain(|flag| !flag.ends_with("-format"));
    mark_fuzzy(&mut entry);
    (entry.context, entry.id) = (message.context.clone(), message.id.clone());
    entry
}

/// Call it before the entry's message changes, to record what was translated.
fn mark_fuzzy(entry: &mut Entry) {
    if !entry.has_flag("fuzzy") {
        entry.flags.insert(0, "fuzzy".to_owned());
        entry.previous.clear();
    }
    if entry.previous.is_empty() {
        let fields = [
            ("msgctxt", entry.context.as_ref()),
            ("msgid", Some(&entry.id)),
            ("msgid_plural", entry.plural.as_ref()),
        ];
        let lines = fields
            .into_iter()
            .filter_map(|(keyword, value)| Some(po::quote(keyword, value?)));
        entry.previous = lines.flatten().collect();
    }
}

/// Gives an entry what the programmer decides: its plural, notes and format flags.
fn update(entry: &mut Entry, message: &Entry, forms: usize) {
    // A translator's `no-rust-format` stands.
    let is_missing = |flag: &&String| {
        flag.ends_with("-format") && !entry.has_flag(flag) && !entry.has_flag(&format!("no-{flag}"))
    };
    let flags: Vec<_> = message.flags.iter().filter(is_missing).cloned().collect();
    // Translators' tools wrap long notes.
    let words = |entry: &Entry| {
        entry
            .notes
            .join(" ")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let same_notes = entry.notes == message.notes || words(entry) == words(message);
    if flags.is_empty() && same_notes && entry.plural == message.plural && !entry.is_obsolete {
        return;
    }
    for flag in flags {
        entry
            .flags
            .retain(|known| flag.strip_prefix("no-") != Some(known));
        entry.flags.push(flag);
    }
    (entry.notes, entry.is_obsolete, entry.verbatim) = (message.notes.clone(), false, None);
    if entry.plural == message.plural {
        return;
    }
    if entry.has_text() {
        mark_fuzzy(entry);
    }
    match (&entry.plural, &message.plural) {
        (None, _) => entry.forms.resize(forms, entry.forms[0].clone()),
        (_, None) => {
            // A singular has no room for the other forms, so they become comments.
            for (form, index) in entry
                .forms
                .split_off(1)
                .into_iter()
                .zip(1..)
                .filter(|(form, _)| !form.text.is_empty())
            {
                let lines = po::quote(&format!("msgstr[{index}]"), &form.text);
                entry
                    .comments
                    .extend(lines.iter().map(|line| format!("# {line}")));
            }
        }
        _ => {}
    }
    entry.plural.clone_from(&message.plural);
}

/// The translated entries that this merge makes obsolete, by the words of their ids.
struct Vanished<'a>(HashMap<String, Vec<&'a Entry>>);

impl<'a> Vanished<'a> {
    fn index(unused: &'a [Entry]) -> Self {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        for entry in unused
            .iter()
            .filter(|entry| !entry.is_obsolete && entry.has_text())
        {
            for word in words(&entry.id) {
                index.entry(word).or_default().push(entry);
            }
        }
        Self(index)
    }

    /// Looks among those that share its rarest words.
    fn most_like(&self, message: &Entry) -> Option<&'a Entry> {
        if self.0.is_empty() {
            return None;
        }
        let mut sharing: Vec<_> = words(&message.id)
            .filter_map(|word| self.0.get(&word))
            .collect();
        sharing.sort_by_key(|entries| entries.len());
        let mut best = (ALIKE, None);
        for &entry in sharing.into_iter().flatten().take(MOST_COMPARED) {
            let likeness = strsim::sorensen_dice(&entry.id, &message.id);
            if likeness > best.0 {
                best = (likeness, Some(entry));
            }
        }
        best.1
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}
