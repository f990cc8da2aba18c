//! Splits a commit message or a pull request's body into lines and fenced blocks, without comments.
//!
//! A Markdown parser would not do: people close a fence on the text's own line, open one after a
//! heading, and indent it at will, and all of those still hold a note.
//!
//! The regex crate is compiled without optimisation, to keep the install short. So code that runs
//! for every commit, here and in `statement` and `message`, deals with the usual cases by itself.

use std::borrow::Cow;

use xship_base::pattern;

pub enum Piece<'a> {
    Line(Cow<'a, str>),
    /// All that stands between the marks: the rest of the opening line, then the lines below.
    Fence(String),
}

/// Normalises line ends and spaces, and removes terminal control codes.
pub fn clean(text: &str) -> Cow<'_, str> {
    let unwanted = |c: char| c == '\u{feff}' || (c.is_control() && c != '\n' && c != '\t');
    // Each character beyond ASCII that matters here starts with 0xc2 or 0xef.
    let is_odd = |byte: u8| matches!(byte, 0..=8 | 11..=31 | 127 | 0xc2 | 0xef);
    let has_odd = |text: &str| text.bytes().fold(false, |any, byte| any | is_odd(byte));
    if !has_odd(text) {
        return text.into();
    }
    let mut lines = String::with_capacity(text.len());
    for (at, part) in text.split('\r').enumerate() {
        if at > 0 && !part.starts_with('\n') {
            lines.push('\n');
        }
        lines.push_str(part);
    }
    if !has_odd(&lines) {
        return lines.into();
    }
    let plain = pattern!(r"\x1b\[[0-9;]*m").replace_all(&lines, "");
    plain.replace(unwanted, "").replace('\u{a0}', " ").into()
}

/// The pieces of a clean text, each with the offset where it starts.
pub fn pieces(text: &str) -> Vec<(usize, Piece<'_>)> {
    let mut reader = Reader {
        rest: text,
        comments_close: true,
    };
    let mut pieces = Vec::new();
    while !reader.rest.is_empty() {
        let offset = text.len() - reader.rest.len();
        let line = reader.visible_line();
        match fence_start(&line) {
            Some(start) => {
                if !line[..start].trim().is_empty() {
                    pieces.push((offset, Piece::Line(line[..start].to_owned().into())));
                }
                pieces.push((offset, Piece::Fence(reader.fence(&line[start..]))));
            }
            None => pieces.push((offset, Piece::Line(line))),
        }
    }
    pieces
}

/// What follows a "Release note" heading on its line; `None` if the line is no such heading.
pub fn after_heading(line: &str) -> Option<&str> {
    if ["**Release note**:", "**Release notes**:"].contains(&line) {
        return Some("");
    }
    if let Some(note) = line
        .strip_prefix("Release-Note:")
        .filter(|it| it.starts_with(' '))
    {
        return Some(note);
    }
    let start = line.trim_start_matches([' ', '\t', '#', '*', '_']);
    if !opens_with(start, "release") && !opens_with(start, "does this") {
        return None;
    }
    let heading = pattern!(
        r"(?ix) ^[\s\#]* [*_]*
          (?: release[\s_-]?notes? | does\ this\ pr\ introduce\ an?\ user-facing\ change\?? )
          (?: \s*\([^)]*\) )? [\s*_\#]* (?: :[*_]* | $ | (?<code>`) )"
    );
    let found = heading.captures(line)?;
    let end = found.name("code").map_or(found[0].len(), |at| at.start());
    Some(&line[end..])
}

/// Whether a text starts with an ASCII word, in any letter case.
pub fn opens_with(text: &str, word: &str) -> bool {
    text.get(..word.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(word))
}

/// Whether a text holds an ASCII word, in any letter case.
pub fn mentions(text: &str, word: &str) -> bool {
    text.to_ascii_lowercase().contains(word)
}

fn fence_start(line: &str) -> Option<usize> {
    if !line.contains('`') && !line.contains('~') {
        return None;
    }
    let rest = after_heading(line).unwrap_or(line).trim_start();
    (rest.starts_with("```") || rest.starts_with("~~~")).then(|| line.len() - rest.len())
}

struct Reader<'a> {
    rest: &'a str,
    /// False once a search for `-->` has failed, so that it is not repeated.
    comments_close: bool,
}

impl<'a> Reader<'a> {
    fn line(&mut self) -> &'a str {
        let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
        self.rest = rest;
        line
    }

    /// The next line without its comments, which may run over many lines.
    fn visible_line(&mut self) -> Cow<'a, str> {
        let text = self.rest;
        let line = self.line();
        if !line.contains("<!--") {
            return line.into();
        }
        let (mut visible, mut rest, mut in_code) = (String::new(), text, false);
        while let Some(next) = rest.chars().next().filter(|&next| next != '\n') {
            if !in_code && self.comments_close && rest.starts_with("<!--") {
                match rest[2..].split_once("-->") {
                    Some((_, after)) => rest = after,
                    None => self.comments_close = false,
                }
                continue;
            }
            in_code ^= next == '`' && !visible.ends_with('`');
            visible.push(next);
            rest = &rest[next.len_utf8()..];
        }
        self.rest = rest.strip_prefix('\n').unwrap_or(rest);
        visible.into()
    }

    fn fence(&mut self, opening: &str) -> String {
        let mark = if opening.starts_with('`') { '`' } else { '~' };
        let info = opening.trim_start_matches(mark);
        let marks = &opening[..opening.len() - info.len()];
        if let Some((inside, _)) = info.split_once(marks) {
            return inside.to_owned();
        }
        let (mut content, mut nested) = (info.to_owned(), false);
        while !self.rest.is_empty() {
            let line = self.line().trim_end();
            content.push('\n');
            let opens = line.trim_start().starts_with(marks);
            match line.strip_suffix(marks) {
                Some(text) if !nested && !text.trim_end_matches(mark).contains(marks) => {
                    return content + text.trim_end_matches(mark);
                }
                Some(_) => nested = false,
                // An example inside the note, such as ```yaml, has a closing line of its own.
                None => nested |= opens && self.rest.contains(marks),
            }
            content.push_str(line);
        }
        // A fence that is never closed ends with its paragraph, so that trailers stay out of it.
        let start = info.len() + content[info.len()..].find(|c| c != '\n').unwrap_or(0);
        if let Some(length) = content[start..].find("\n\n") {
            content.truncate(start + length);
        }
        content
    }
}
