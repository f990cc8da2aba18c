//! The .po parser. It stops at the first mistake of syntax, since what follows cannot be trusted.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use camino::Utf8Path;
use xship_base::error::{Error, Problems, Result, Source};
use xship_base::files;

use super::catalogue::{CONTEXT_END, Catalogue, Entry, Form};

/// Some hundreds of thousands of messages.
const LIMIT: u64 = 128 << 20;

pub fn read(root: &Utf8Path, path: &Utf8Path) -> Result<Catalogue> {
    let text = files::read_exact_text(root, path, LIMIT)?;
    let clean = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    Ok(Catalogue {
        uses_crlf: text.contains("\r\n"),
        ..parse(Source::new(path.as_str(), clean))?
    })
}

pub fn parse(source: Arc<Source>) -> Result<Catalogue> {
    let mut parser = Parser {
        source: &source,
        entries: Vec::new(),
        entry: Entry::default(),
        start: None,
        end: 0,
        field: None,
        wants_string: false,
    };
    let mut start = 0;
    for line in source.text.split_inclusive('\n') {
        parser.line(start..start + line.trim_end().len())?;
        start += line.len();
    }
    parser.close(parser.end..parser.end)?;
    let trailer = parser.start.map_or(0..0, |start| start..parser.end);
    let mut entries = parser.entries;
    refuse_duplicates(&source, &entries)?;
    let header = entries
        .iter()
        .position(|entry| entry.key() == ("", None) && !entry.is_obsolete);
    Ok(Catalogue {
        header: header.map(|index| entries.remove(index)),
        source,
        entries,
        trailer,
        uses_crlf: false,
        is_edited: false,
    })
}

fn refuse_duplicates(source: &Arc<Source>, entries: &[Entry]) -> Result<()> {
    let mut seen = HashMap::with_capacity(entries.len());
    let twins = entries
        .iter()
        .filter_map(|entry| Some((seen.insert(entry.key(), entry)?, entry)));
    let mut problems = Problems::default();
    // Each costs a count of lines, and a file pasted into itself has thousands.
    for (first, second) in twins.take(20) {
        let line = source.at(first.span.clone()).position().0;
        problems.push(
            Error::new(format!("this message is also on line {line}"))
                .at(source.at(second.span.clone()))
                .help("remove one of the two, or tell them apart with `msgctxt`"),
        );
    }
    problems.finish()
}

/// The field that a string continues.
#[derive(Clone, Copy, PartialEq)]
enum Field {
    Context,
    Id,
    Plural,
    Form,
}

struct Parser<'a> {
    source: &'a Arc<Source>,
    entries: Vec<Entry>,
    entry: Entry,
    /// Where the text of `entry` starts and, so far, ends.
    start: Option<usize>,
    end: usize,
    field: Option<Field>,
    wants_string: bool,
}

impl Parser<'_> {
    fn wrong(&self, span: Range<usize>, message: impl Into<String>, help: &str) -> Error {
        Error::new(message).at(self.source.at(span)).help(help)
    }

    fn line(&mut self, span: Range<usize>) -> Result<()> {
        let mut rest = self.source.text[span.clone()].trim_start();
        if let Some(offset) = rest.find('\r') {
            let at = span.end - rest.len() + offset;
            return Err(self.wrong(
                at..at + 1,
                "a line ends in a carriage return alone",
                "save the file with LF or CRLF line ends",
            ));
        }
        if ["<<<<<<<", "=======", ">>>>>>>"]
            .iter()
            .any(|marker| rest.starts_with(marker))
        {
            return Err(self.wrong(
                span,
                "a merge conflict is left here",
                "keep one side, and remove the markers",
            ));
        }
        let mut is_obsolete = false;
        // An obsolete entry's text includes the `#~` before its first word.
        let mut from = span.start;
        while !rest.is_empty() {
            let at = span.end - rest.len();
            let length = if rest.starts_with("#~") && !rest.starts_with("#~|") {
                is_obsolete = true;
                rest = rest[2..].trim_start();
                continue;
            } else if rest.starts_with('#') {
                self.comment(rest, at..span.end)?;
                rest.len()
            } else if rest.starts_with('"') {
                self.string(rest, at, is_obsolete)?
            } else {
                self.keyword(rest, at, is_obsolete)?
            };
            self.start.get_or_insert(from);
            self.end = at + length;
            if from > span.start && is_obsolete && self.start == Some(from) {
                return Err(self.wrong(
                    at..self.end,
                    "two obsolete entries share a line",
                    "start each on a line of its own",
                ));
            }
            rest = rest[length..].trim_start();
            from = span.end - rest.len();
        }
        Ok(())
    }

    fn comment(&mut self, text: &str, span: Range<usize>) -> Result<()> {
        self.close(span)?;
        let entry = &mut self.entry;
        if let Some(note) = text.strip_prefix("#.") {
            entry.notes.push(note.trim().to_owned());
        } else if let Some(flags) = text.strip_prefix("#,") {
            let flags = flags
                .split(',')
                .map(str::trim)
                .filter(|flag| !flag.is_empty());
            entry.flags.extend(flags.map(str::to_owned));
        } else if let Some(line) = text.strip_prefix("#|").or(text.strip_prefix("#~|")) {
            entry.previous.push(line.trim().to_owned());
        } else {
            entry.comments.push(text.to_owned());
        }
        Ok(())
    }

    /// Ends the entry, if one has begun, because of what stands at `span`.
    fn close(&mut self, span: Range<usize>) -> Result<()> {
        match self.field {
            None => Ok(()),
            Some(Field::Form) if !self.wants_string => {
                self.entry.verbatim = self.start.take().map(|start| start..self.end);
                self.entries.push(std::mem::take(&mut self.entry));
                self.field = None;
                Ok(())
            }
            Some(_) => Err(self.out_of_order(span)),
        }
    }

    fn out_of_order(&self, span: Range<usize>) -> Error {
        let expected = match (self.field, &self.entry.plural) {
            _ if self.wants_string => "a string in double quotes".to_owned(),
            (None | Some(Field::Context), _) | (Some(Field::Form), None) => "`msgid`".to_owned(),
            (Some(_), None) => "`msgstr` or `msgid_plural`".to_owned(),
            (Some(_), Some(_)) => format!("`msgstr[{}]`", self.entry.forms.len()),
        };
        let help = "an entry is `msgid` and `msgstr`, or `msgid`, `msgid_plural`, `msgstr[0]`, \
            `msgstr[1]`...";
        self.wrong(span, format!("expected {expected}"), help)
    }

    /// Returns the keyword's length.
    fn keyword(&mut self, rest: &str, at: usize, is_obsolete: bool) -> Result<usize> {
        let word = rest.split(['"', '#']).next().unwrap_or(rest).trim_end();
        let span = at..at + word.len();
        let index = word.strip_prefix("msgstr").and_then(|index| {
            index
                .trim_start()
                .strip_prefix('[')?
                .strip_suffix(']')?
                .trim()
                .parse()
                .ok()
        });
        if matches!(word, "msgctxt" | "msgid") && self.field != Some(Field::Context) {
            self.close(span.clone())?;
            self.entry.is_obsolete = is_obsolete;
        }
        let entry = &mut self.entry;
        let field = match (word, self.field) {
            _ if self.wants_string => return Err(self.out_of_order(span)),
            ("msgctxt", None) => Field::Context,
            ("msgid", None | Some(Field::Context)) => Field::Id,
            ("msgid_plural", Some(Field::Id)) => Field::Plural,
            ("msgstr", Some(Field::Id)) => Field::Form,
            _ if entry.plural.is_some() && index == Some(entry.forms.len()) => Field::Form,
            _ => return Err(self.out_of_order(span)),
        };
        match field {
            Field::Context => entry.context = Some(String::new()),
            Field::Id => entry.span = span.clone(),
            Field::Plural => entry.plural = Some(String::new()),
            Field::Form => entry.forms.push(Form {
                text: String::new(),
                span: span.clone(),
            }),
        }
        (self.field, self.wants_string) = (Some(field), true);
        self.refuse_half_obsolete(span, is_obsolete)
            .map(|()| word.len())
    }

    fn refuse_half_obsolete(&self, span: Range<usize>, is_obsolete: bool) -> Result<()> {
        if is_obsolete == self.entry.is_obsolete {
            return Ok(());
        }
        Err(self.wrong(
            span,
            "only part of this entry is obsolete",
            "put `#~` before all of its lines, or none",
        ))
    }

    /// Returns the string's length, quotes included.
    fn string(&mut self, rest: &str, at: usize, is_obsolete: bool) -> Result<usize> {
        let (text, length) = unquote(rest).map_err(|(span, message, help)| {
            self.wrong(at + span.start..at + span.end, message, help)
        })?;
        let entry = &mut self.entry;
        let target = match self.field {
            None => None,
            Some(Field::Context) => entry.context.as_mut(),
            Some(Field::Plural) => entry.plural.as_mut(),
            Some(Field::Id) => {
                entry.span.end = at + length;
                Some(&mut entry.id)
            }
            Some(Field::Form) => entry.forms.last_mut().map(|form| {
                form.span.end = at + length;
                &mut form.text
            }),
        };
        match target {
            Some(target) if target.is_empty() => *target = text,
            Some(target) => target.push_str(&text),
            None => return Err(self.out_of_order(at..at + length)),
        }
        self.wants_string = false;
        self.refuse_half_obsolete(at..at + length, is_obsolete)
            .map(|()| length)
    }
}

/// A place in the quoted text, what is wrong there, and what to do.
type Fault = (Range<usize>, &'static str, &'static str);

/// The value and the length of the C string that starts `quoted`.
fn unquote(quoted: &str) -> Result<(String, usize), Fault> {
    let bytes = quoted.as_bytes();
    let mut value = Vec::with_capacity(bytes.len().min(128));
    let mut at = 1;
    loop {
        let Some(plain) = bytes[at..]
            .iter()
            .position(|byte| matches!(byte, b'"' | b'\\'))
        else {
            return Err((
                0..bytes.len(),
                "this string is never closed",
                r#"end it with `"` on the same line; write `\"` for a quote inside it"#,
            ));
        };
        value.extend_from_slice(&bytes[at..at + plain]);
        at += plain + 1;
        if bytes[at - 1] == b'"' {
            break;
        }
        let (byte, length) = unescape(&quoted[at..]).ok_or((
            at - 1..at + 1,
            "this is not an escape that gettext knows",
            r"write `\\` for a backslash",
        ))?;
        value.push(byte);
        at += length;
    }
    if value
        .iter()
        .any(|&byte| byte == 0 || byte == CONTEXT_END as u8)
    {
        return Err((
            0..at,
            "a message cannot hold the bytes 0 or 4",
            "remove it: compiled catalogues use both as separators",
        ));
    }
    let value = String::from_utf8(value);
    let value = value.map_err(|_| {
        (
            0..at,
            "the escapes in this string are not UTF-8",
            "write the characters themselves",
        )
    })?;
    Ok((value, at))
}

/// The byte and the length of the escape that follows a backslash.
fn unescape(rest: &str) -> Option<(u8, usize)> {
    let number = |skip: usize, most: usize, radix: u32| {
        let digits = rest[skip..]
            .chars()
            .take(most)
            .take_while(|c| c.is_digit(radix))
            .count();
        Some((
            u8::from_str_radix(&rest[skip..skip + digits], radix).ok()?,
            skip + digits,
        ))
    };
    match rest.chars().next()? {
        'x' => number(1, usize::MAX, 16),
        '0'..='7' => number(0, 3, 8),
        letter => {
            let (byte, _) = super::write::ESCAPES
                .iter()
                .find(|(_, known)| *known == letter)?;
            Some((*byte as u8, 1))
        }
    }
}
