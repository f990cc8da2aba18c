//! What makes a well-formed catalogue unsafe to ship.

use xship_base::error::{Error, Location, Problems, Result};

use super::locale::Locale;
use super::placeholders::{Placeholder, Placeholders, Syntax};
use super::plural::Rule;
use super::po::{Catalogue, Entry, State};

/// Checks the header and every entry that a program would show, and returns the plural rule.
pub fn catalogue(catalogue: &Catalogue, locale: &Locale) -> Result<Rule> {
    let rule = header(catalogue, locale)?;
    let mut problems = Problems::default();
    // msgfmt also counts the forms of a plural that is only begun.
    let is_begun = |entry: &&Entry| {
        matches!(entry.state(), State::Translated | State::Untranslated) && entry.has_text()
    };
    for entry in catalogue.entries.iter().filter(is_begun) {
        let at = || catalogue.source.at(entry.span.clone());
        match (&entry.plural, &rule) {
            (Some(_), None) if problems.is_empty() => problems.push(
                Error::new("this plural needs a `Plural-Forms` line in the header")
                    .at(at())
                    .help(usual_rule(locale)),
            ),
            (Some(_), Some(rule)) if rule.forms != entry.forms.len() => problems.push(
                Error::new(format!(
                    "this plural has {} of the {} forms that the header calls for",
                    entry.forms.len(),
                    rule.forms
                ))
                .at(at())
                .help(format!(
                    "give it `msgstr[0]` to `msgstr[{}]`",
                    rule.forms - 1
                )),
            ),
            _ => {}
        }
        if entry.state() != State::Translated {
            continue;
        }
        let mut note = |index: usize, error: Error| {
            problems.push(error.at(catalogue.source.at(entry.forms[index].span.clone())));
        };
        for (index, form) in entry.forms.iter().enumerate() {
            if let Err(error) = same_line_breaks(&entry.id, &form.text) {
                note(index, error);
            }
        }
        for (syntax, mark) in [(Syntax::Braces, '{'), (Syntax::Printf, '%')] {
            let mut texts = entry
                .forms
                .iter()
                .map(|form| &form.text)
                .chain([&entry.id])
                .chain(&entry.plural);
            if texts.any(|text| text.contains(mark)) && syntax.applies_to(entry) {
                placeholders(entry, syntax, &mut note);
            }
        }
    }
    problems.finish().map(|()| rule.unwrap_or_default())
}

/// The plural rule, if the header has one.
pub fn header(catalogue: &Catalogue, locale: &Locale) -> Result<Option<Rule>> {
    let content_type = catalogue
        .field("Content-Type")
        .unwrap_or_default()
        .to_ascii_uppercase();
    if let Some((_, charset)) = content_type.split_once("CHARSET=")
        && !matches!(charset.trim_matches([' ', ';']), "UTF-8" | "UTF8")
    {
        return Err(
            Error::new(format!("the header gives the charset as {charset}"))
                .at(field_place(catalogue, "Content-Type"))
                .help("save the file as UTF-8, and write `charset=UTF-8` here"),
        );
    }
    let rule = catalogue.field("Plural-Forms").map(Rule::parse).transpose();
    rule.map_err(|error| {
        error
            .at(field_place(catalogue, "Plural-Forms"))
            .help(usual_rule(locale))
    })
}

fn field_place(catalogue: &Catalogue, name: &str) -> Location {
    let span = catalogue
        .header
        .as_ref()
        .map_or(0..0, |header| header.forms[0].span.clone());
    catalogue.source.at(span).narrow(name)
}

fn usual_rule(locale: &Locale) -> String {
    match locale.plural_forms() {
        Some(rule) => format!("the usual line for {locale} is \"Plural-Forms: {rule}\\n\""),
        None => {
            r#"English, for one, has "Plural-Forms: nplurals=2; plural=(n != 1);\n""#.to_owned()
        }
    }
}

/// msgfmt refuses a text that loses or gains a line break at either end.
pub fn same_line_breaks(id: &str, text: &str) -> Result<()> {
    let end = if id.starts_with('\n') != text.starts_with('\n') {
        "start"
    } else if id.ends_with('\n') != text.ends_with('\n') {
        "end"
    } else {
        return Ok(());
    };
    Err(Error::new(format!(
        "only one of this text and its `msgid` has `\\n` at the {end}"
    ))
    .help("give it to both, or to neither"))
}

fn placeholders(entry: &Entry, syntax: Syntax, mut note: impl FnMut(usize, Error)) {
    let singular = syntax.find(&entry.id);
    let plural = entry.plural.as_ref().map(|text| syntax.find(text));
    let wanted = plural.as_ref().unwrap_or(&singular);
    // "One file" needs no number, and other languages have more forms like it.
    let may_omit = |hole: &Placeholder| {
        plural.is_some()
            && (wanted.len() == 1 || hole.looks_like_count() || !singular.contains(hole))
    };
    for (index, form) in entry.forms.iter().enumerate() {
        let found = syntax.find(&form.text);
        if !syntax.is_sound(&form.text) && syntax.is_sound(&entry.id) {
            let error = Error::new("the translation has a `%` that starts no known placeholder");
            note(index, error.help("write `%%` for a percent sign"));
        }
        let added: Placeholders = found
            .difference(wanted)
            .filter(|hole| !singular.contains(hole))
            .cloned()
            .collect();
        let mut lost: Placeholders = wanted.difference(&found).cloned().collect();
        if added.is_empty() && (found == singular || lost.len() == 1 && lost.iter().all(may_omit)) {
            lost.clear();
        }
        let list = |holes: &Placeholders| {
            holes
                .iter()
                .map(Placeholder::describe)
                .collect::<Vec<_>>()
                .join(", ")
        };
        let message = match (added.is_empty(), lost.is_empty()) {
            (true, true) => continue,
            (true, false) => format!("the translation drops {}", list(&lost)),
            (false, true) => format!(
                "the translation has {}, which the message does not",
                list(&added)
            ),
            (false, false) => format!(
                "the translation has {} where the message has {}",
                list(&added),
                list(&lost)
            ),
        };
        let help = format!(
            "keep placeholders as they are in `msgid`; if this is none, add the line `#, no-{}`",
            syntax.flag()
        );
        note(index, Error::new(message).help(help));
    }
}
