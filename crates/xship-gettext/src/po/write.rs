//! A catalogue as text. Entries that were not edited keep the text that they had.

use super::catalogue::{Catalogue, Entry};

/// Each character that is escaped, with the letter after its backslash.
pub const ESCAPES: [(char, char); 9] = [
    ('\n', 'n'),
    ('\t', 't'),
    ('\r', 'r'),
    ('"', '"'),
    ('\\', '\\'),
    ('\u{7}', 'a'),
    ('\u{8}', 'b'),
    ('\u{b}', 'v'),
    ('\u{c}', 'f'),
];

/// Characters between the quotes of a line, where there is a space to break at.
const WIDTH: usize = 76;

pub fn write(catalogue: &Catalogue) -> String {
    let old = &catalogue.source.text;
    let mut text = String::with_capacity(old.len());
    for entry in catalogue.header.iter().chain(&catalogue.entries) {
        if !text.is_empty() {
            text.push('\n');
        }
        match &entry.verbatim {
            Some(span) => text.extend([&old[span.clone()], "\n"]),
            None => write_entry(&mut text, entry),
        }
    }
    if !catalogue.trailer.is_empty() {
        text.extend(["\n", &old[catalogue.trailer.clone()], "\n"]);
    }
    if catalogue.uses_crlf {
        text.replace('\n', "\r\n")
    } else {
        text
    }
}

fn write_entry(text: &mut String, entry: &Entry) {
    let mut comment = |marker: &str, line: &str| {
        // To gettext, a backslash that ends even a comment joins the next line to it.
        text.extend([
            marker,
            line,
            if line.ends_with('\\') { " \n" } else { "\n" },
        ]);
    };
    let (references, remarks): (Vec<_>, Vec<_>) = entry
        .comments
        .iter()
        .partition(|line| line.starts_with("#:"));
    remarks.iter().for_each(|line| comment("", line));
    entry.notes.iter().for_each(|line| comment("#. ", line));
    references.iter().for_each(|line| comment("", line));
    if !entry.flags.is_empty() {
        comment("#, ", &entry.flags.join(", "));
    }
    let (previous, prefix) = if entry.is_obsolete {
        ("#~| ", "#~ ")
    } else {
        ("#| ", "")
    };
    entry
        .previous
        .iter()
        .for_each(|line| comment(previous, line));

    let mut field = |keyword: &str, value: &str| {
        for line in quote(keyword, value) {
            text.extend([prefix, &line, "\n"]);
        }
    };
    entry
        .context
        .iter()
        .for_each(|context| field("msgctxt", context));
    field("msgid", &entry.id);
    entry
        .plural
        .iter()
        .for_each(|plural| field("msgid_plural", plural));
    for (index, form) in entry.forms.iter().enumerate() {
        match entry.plural {
            Some(_) => field(&format!("msgstr[{index}]"), &form.text),
            None => field("msgstr", &form.text),
        }
    }
}

/// The lines of a keyword and its string.
pub fn quote(keyword: &str, value: &str) -> Vec<String> {
    let mut pieces = vec![String::new()];
    let mut width = 0;
    for word in value.split_inclusive([' ', '\n']) {
        let length = word.chars().count();
        if width > 0 && width + length > WIDTH {
            pieces.push(String::new());
            width = 0;
        }
        let piece = pieces.last_mut().expect("there is always one");
        for c in word.chars() {
            match ESCAPES.iter().find(|(plain, _)| *plain == c) {
                Some((_, letter)) => piece.extend(['\\', *letter]),
                None if c.is_ascii_control() => piece.push_str(&format!("\\{:03o}", c as u8)),
                None => piece.push(c),
            }
        }
        width = if word.ends_with('\n') {
            WIDTH
        } else {
            width + length
        };
    }
    match &pieces[..] {
        [only] if keyword.len() + only.chars().count() <= WIDTH => {
            vec![format!("{keyword} \"{only}\"")]
        }
        _ => {
            let lines = pieces.iter().map(|piece| format!("\"{piece}\""));
            [format!("{keyword} \"\"")]
                .into_iter()
                .chain(lines)
                .collect()
        }
    }
}
