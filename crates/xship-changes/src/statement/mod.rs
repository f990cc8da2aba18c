//! Reads the release notes or the NONE in a message, with its kinds and SIGs.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use xship_base::pattern;

use crate::body::{self, Piece};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Statement {
    pub notes: Vec<String>,
    /// Whether the message says NONE.
    pub declined: bool,
    pub kinds: BTreeSet<String>,
    pub sigs: BTreeSet<String>,
    pub action_required: bool,
    /// The first place that looked like an answer and was none.
    #[serde(skip)]
    pub bad_answer: Option<(usize, BadAnswer)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BadAnswer {
    Empty,
    NearMiss(String),
}

impl Statement {
    pub fn parse(text: &str) -> Self {
        Self::from_pieces(&body::pieces(&body::clean(text)))
    }

    pub fn from_pieces(pieces: &[(usize, Piece)]) -> Self {
        let mut statement = Self::default();
        let mut under_heading = false;
        let mut pieces = pieces.iter().peekable();
        while let Some((offset, piece)) = pieces.next() {
            let line = match piece {
                Piece::Line(line) => line.trim(),
                Piece::Fence(content) => {
                    statement.fence(*offset, content, std::mem::take(&mut under_heading));
                    continue;
                }
            };
            // A row of dashes underlines the heading.
            if line.chars().all(|c| c == '-' || c == '=') {
                continue;
            }
            let was_under_heading = std::mem::take(&mut under_heading);
            if let Some(command) = line.strip_prefix('/') {
                statement.command(command);
            } else if let Some(value) = body::after_heading(line).map(str::trim) {
                let mut text = inline_code(value).unwrap_or(value).to_owned();
                let bare_key = text.is_empty();
                while let Some((_, Piece::Line(more))) =
                    pieces.next_if(|(_, piece)| continues_trailer(piece, bare_key))
                {
                    text.extend([" ", more.trim()]);
                }
                under_heading = text.is_empty();
                // "Release notes: <address>" points at another project's.
                let is_address =
                    text.contains("://") && pattern!(r"^<?https?://\S+$").is_match(text.trim());
                if !under_heading && !is_address {
                    statement.answer(*offset, &text);
                }
            } else if was_under_heading {
                // Bare prose here is as often the template's own advice as it is a note.
                match inline_code(line) {
                    Some(code) if !code.starts_with("release-note") => {
                        statement.answer(*offset, code)
                    }
                    Some(code) => statement.fence(*offset, code, false),
                    None => statement.declined |= is_none(line),
                }
            }
        }
        let mut seen = HashSet::new();
        statement.notes.retain(|note| seen.insert(note.clone()));
        statement
    }

    /// Whether it gives a note or a NONE.
    pub fn answered(&self) -> bool {
        self.declined || !self.notes.is_empty()
    }

    /// Adds the other's labels, and its answer where this has none.
    pub fn fill_from(&mut self, other: &Self) {
        if !self.answered() {
            self.notes.clone_from(&other.notes);
            self.declined = other.declined;
        }
        self.add_labels(other);
    }

    /// Adds all that the other says.
    pub fn absorb(&mut self, other: &Self) {
        // Neighbours repeat a note when they are commits of one pull request.
        if !self.notes.ends_with(&other.notes) {
            self.notes.extend(other.notes.iter().cloned());
        }
        self.declined |= other.declined;
        self.add_labels(other);
    }

    pub fn add_labels(&mut self, other: &Self) {
        self.kinds.extend(other.kinds.iter().cloned());
        self.sigs.extend(other.sigs.iter().cloned());
        self.action_required |= other.action_required;
    }

    pub fn requires_action(&self, note: &str) -> bool {
        if !body::mentions(note, "required") {
            return self.action_required;
        }
        let mut mentions = pattern!(r"(?i)(?<denied>\bno\s+(?:\w+\s+)?)?\baction[ -]required\b")
            .captures_iter(note);
        self.action_required || mentions.any(|mention| mention.name("denied").is_none())
    }

    /// The text that reads back as this statement.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for note in &self.notes {
            let longest = note.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let marks = "`".repeat(longest.max(2) + 1);
            text += &format!("{marks}release-note\n{note}\n{marks}\n\n");
        }
        if self.declined && self.notes.is_empty() {
            text += "```release-note\nNONE\n```\n\n";
        }
        text.extend(self.kinds.iter().map(|kind| format!("/kind {kind}\n")));
        text.extend(self.sigs.iter().map(|sig| format!("/sig {sig}\n")));
        if self.action_required {
            text += "/release-note-action-required\n";
        }
        text.trim_end().to_owned()
    }

    fn fence(&mut self, offset: usize, content: &str, under_heading: bool) {
        if let Some(note) = content
            .strip_prefix("release-note")
            .filter(|it| it.starts_with('\n'))
        {
            return self.answer(offset, note);
        }
        let tag = pattern!(
            r"(?ix) ^\s*release[\ _-]?notes?
              (?: -(?<flag>none|action-required) | :(?<kind>[a-z][a-z-]*)[\ \t]*\n | : )?"
        );
        if let Some(found) = tag.captures(content) {
            let text = &content[found[0].len()..];
            // A sentence may open with the same two words.
            let is_tag = !content.starts_with('\n') || text.lines().next().is_none_or(is_blank);
            if is_tag || found.name("kind").is_some() {
                if let Some(flag) = found.name("flag") {
                    self.command(&format!("release-note-{}", flag.as_str()));
                }
                self.kinds
                    .extend(found.name("kind").map(|kind| kind.as_str().to_lowercase()));
                return self.answer(offset, text);
            }
        }
        if under_heading {
            match content.split_once('\n') {
                Some((info, text)) if is_blank(text) => self.answer(offset, info),
                Some((info, text)) if pattern!(r"^\s*(text|md|markdown)?\s*$").is_match(info) => {
                    self.answer(offset, text)
                }
                Some(_) => {}
                None => self.answer(offset, content),
            }
        }
    }

    fn command(&mut self, line: &str) {
        let line = line.to_lowercase();
        let mut words = line.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        let command = words.next().unwrap_or_default();
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_alphanumeric());
        let names = words
            .map(|word| word.trim_start_matches("kind/").trim_start_matches("sig/"))
            .take_while(|word| is_word(word) || pattern!(r"^\w[\w./-]*$").is_match(word))
            .map(str::to_owned);
        match command {
            "kind" => self.kinds.extend(names),
            "sig" => self.sigs.extend(names),
            "remove-kind" => names.for_each(|name| _ = self.kinds.remove(&name)),
            "remove-sig" => names.for_each(|name| _ = self.sigs.remove(&name)),
            "release-note-none" => self.declined = true,
            "release-note-action-required" => self.action_required = true,
            _ => {}
        }
    }

    fn answer(&mut self, offset: usize, text: &str) {
        let mut text = text;
        while let Some((_, rest)) = text
            .trim_start()
            .strip_prefix("<!--")
            .and_then(|it| it.split_once("-->"))
        {
            text = rest;
        }
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let mut text = lines.join("\n").trim().to_owned();
        // The one bullet that the author typed would be doubled by ours.
        let has_bullet = |line: &&str| line.starts_with("- ") || line.starts_with("* ");
        if has_bullet(&&*text) && text.lines().filter(has_bullet).count() == 1 {
            text = text[1..].trim_start_matches(' ').to_owned();
        }
        let word = text.trim_matches(|c: char| !c.is_alphanumeric());
        if is_none(&text) {
            self.declined = true;
        } else if word.is_empty() {
            self.bad_answer.get_or_insert((offset, BadAnswer::Empty));
        } else if is_near_miss(word) {
            self.bad_answer
                .get_or_insert((offset, BadAnswer::NearMiss(word.to_owned())));
        } else {
            self.notes.push(text);
        }
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn inline_code(line: &str) -> Option<&str> {
    let inside = line.strip_prefix('`')?.strip_suffix('`')?.trim_matches('`');
    (line.starts_with("``") || !inside.contains('`')).then_some(inside)
}

/// git folds a trailer by indenting it, and people just wrap it.
fn continues_trailer(piece: &Piece, bare_key: bool) -> bool {
    let Piece::Line(line) = piece else {
        return false;
    };
    let other =
        pattern!(r"^(?:[\w-]+:(?:\s|$)|[/#`]|\*\*|---|\(cherry picked|(?i:fixes|closes) #)");
    match line.strip_prefix([' ', '\t']).map(str::trim) {
        Some(folded) => !folded.is_empty() && !folded.starts_with(['`', '/']),
        None => !bare_key && !line.is_empty() && !other.is_match(line),
    }
}

fn is_none(text: &str) -> bool {
    let start = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    if text == "NONE" || !(body::opens_with(start, "n") || body::opens_with(start, "release")) {
        return text == "NONE";
    }
    pattern!(
        r"(?ix) ^\W*_*
          (?: none | n/?a | no | nothing | not\ (?:applicable|needed|required) | release-note-none
            | no(?:ne|\ release[\ -]notes?)\ (?:needed|required) | no\ release[\ -]notes? )
          _* (?: \W* | \W*\ \([^\n]*\)\W* | \ -+\ [^\n]* ) $"
    )
    .is_match(text)
}

fn is_near_miss(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    word.len() <= 6
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && (strsim::osa_distance(&word, "none") <= 2
            || ["null", "nil", "tbd", "todo", "wip"].contains(&&*word))
}

#[cfg(test)]
mod tests;
