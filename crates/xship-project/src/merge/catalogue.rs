//! Merges .po and .pot files message by message.

use std::collections::HashMap;
use std::ops::Range;

use xship_base::error::Source;
use xship_gettext::po::{self, Catalogue, Entry};

/// The header fields that change what a program shows. The others name people, tools and dates.
const SIGNIFICANT: [&str; 3] = ["Plural-Forms", "Content-Type", "Language"];

/// Applies the change from `before` to `after` to the `branch`'s catalogue.
pub fn merge(before: &str, after: &str, branch: &str) -> Option<String> {
    let parse = |text: &str| {
        let clean = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        po::parse(Source::new("", clean)).ok()
    };
    let (old, new, own) = (parse(before)?, parse(after)?, parse(branch)?);
    let (olds, news, owns) = (by_key(&old), by_key(&new), by_key(&own));
    let text_of = |entry: &Entry| Some(&new.source.text[entry.verbatim.clone()?]);
    let mut edits = Vec::<(Range<usize>, String)>::new();

    let rewrites_header = old.header_text() != new.header_text();
    let takes_header = rewrites_header && own.header_text() == old.header_text();
    let differs = |a: &Catalogue, b: &Catalogue, name: &str| a.field(name) != b.field(name);
    let mut end = own
        .header
        .as_ref()
        .and_then(|it| it.verbatim.clone())
        .map(|it| it.end);
    if takes_header {
        let span = own.header.as_ref()?.verbatim.clone()?;
        edits.push((span, text_of(new.header.as_ref()?)?.to_owned()));
    } else if SIGNIFICANT
        .iter()
        .any(|it| differs(&old, &new, it) && differs(&own, &new, it))
    {
        return None;
    }
    let has_other_plurals = !takes_header && differs(&own, &new, "Plural-Forms");

    let mut skips_a_translation = false;
    for entry in &new.entries {
        let (old, own) = (
            olds.get(&entry.key()).copied(),
            owns.get(&entry.key()).copied(),
        );
        let is_changed = old.is_none_or(|old| meaning(old) != meaning(entry));
        let takes = match (old, own) {
            (None, None) => !entry.is_obsolete,
            // The message belongs to code that the branch lacks.
            (Some(old), None) => {
                skips_a_translation |= is_changed;
                old.is_obsolete && !entry.is_obsolete
            }
            (Some(old), Some(own)) if meaning(old) == meaning(own) => {
                is_changed || (remarks(old) != remarks(entry) && remarks(old) == remarks(own))
            }
            (_, Some(own)) if !is_changed || meaning(own) == meaning(entry) => false,
            (_, Some(own)) if own.plural != entry.plural || entry.is_obsolete => return None,
            (None, Some(own)) if !entry.has_text() && !own.is_obsolete => false,
            (_, Some(own)) if !own.has_text() => true,
            _ => return None,
        };
        if takes && entry.plural.is_some() && has_other_plurals {
            return None;
        }
        let text = text_of(entry)?;
        match (own, end) {
            (Some(own), _) if takes => edits.push((own.verbatim.clone()?, text.to_owned())),
            (None, Some(at)) if takes => edits.push((at..at, format!("\n\n{text}"))),
            (None, None) if takes => edits.push((0..0, format!("{text}\n\n"))),
            _ => {}
        }
        end = own
            .and_then(|it| it.verbatim.clone())
            .map(|it| it.end)
            .or(end);
    }
    for entry in old
        .entries
        .iter()
        .filter(|it| !news.contains_key(&it.key()))
    {
        if let Some(kept) = owns.get(&entry.key()) {
            (meaning(kept) == meaning(entry)).then_some(())?;
            let span = kept.verbatim.clone()?;
            edits.push((
                own.source.text[..span.start].trim_end().len()..span.end,
                String::new(),
            ));
        }
    }
    // If nothing applies, a person should hear that the translation has no message here.
    if skips_a_translation && edits.len() == usize::from(takes_header) {
        return None;
    }
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut text, mut done) = (String::new(), 0);
    for (span, replacement) in edits {
        text.extend([own.source.text.get(done..span.start)?, &replacement]);
        done = span.end;
    }
    text += &own.source.text[done..];
    parse(&text)?;
    if branch.contains("\r\n") {
        text = text.replace('\n', "\r\n");
    }
    let mark = if branch.starts_with('\u{feff}') {
        "\u{feff}"
    } else {
        ""
    };
    Some(format!("{mark}{text}"))
}

fn by_key(catalogue: &Catalogue) -> HashMap<(&str, Option<&str>), &Entry> {
    catalogue
        .entries
        .iter()
        .map(|entry| (entry.key(), entry))
        .collect()
}

/// All that decides what a program shows for a message.
fn meaning(entry: &Entry) -> (Vec<&str>, &Option<String>, bool, bool) {
    let forms = entry.forms.iter().map(|form| form.text.as_str()).collect();
    (
        forms,
        &entry.plural,
        entry.has_flag("fuzzy"),
        entry.is_obsolete,
    )
}

/// The comments and flags, without the source lines, which differ on every branch.
fn remarks(entry: &Entry) -> Vec<&String> {
    let comments = entry.comments.iter().filter(|line| !line.starts_with("#:"));
    comments.chain(&entry.notes).chain(&entry.flags).collect()
}
