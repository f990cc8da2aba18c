//! A ref's `match`: literal text around a version, and the places where it fits.

use std::ops::Range;

use xship_base::error::{Error, Location, Result};
use xship_base::template;

use super::version::{self, LONGEST, Version};

const PARTS: [&str; 3] = ["major", "minor", "patch"];

pub struct Pattern<'a> {
    version: &'a Version,
    before: String,
    /// Each slot, with the literal text that follows it.
    slots: Vec<(Slot, String)>,
}

enum Slot {
    Whole,
    /// Some of the version's numbers, joined by dots.
    Numbers(Range<usize>),
}

#[derive(Debug, PartialEq)]
pub struct Mention {
    pub span: Range<usize>,
    /// The right text, or `None` if it is unclear where the version ends.
    pub wanted: Option<String>,
}

impl<'a> Pattern<'a> {
    pub fn parse(text: &str, at: &Location, version: &'a Version) -> Result<Self> {
        let mut found = Vec::new();
        let marked = template::render_string(text.trim_matches(' '), at, |name| {
            found.push(match PARTS.iter().position(|part| *part == name) {
                Some(index) if index < version.numbers().len() => Slot::Numbers(index..index + 1),
                Some(_) => {
                    return Err(
                        Error::new(format!("`{}` has no {name} number", version.bare()))
                            .help("use `{{ version }}`, or pin a version with more parts"),
                    );
                }
                None if name == "version" => Slot::Whole,
                None => {
                    return Err(Error::unknown(
                        "variable",
                        name,
                        PARTS.iter().chain(&["version"]),
                    ));
                }
            });
            Ok("\0".to_owned())
        })?;
        let mut literals = marked.split('\0').map(str::to_owned);
        let before = literals.next().unwrap_or_default();
        let mut slots: Vec<(Slot, String)> = Vec::new();
        for (slot, after) in found.into_iter().zip(literals) {
            match (slots.last_mut(), &slot) {
                (Some((Slot::Numbers(run), between)), Slot::Numbers(next))
                    if between == "." && run.end == next.start =>
                {
                    (run.end, *between) = (next.end, after);
                }
                _ => slots.push((slot, after)),
            }
        }
        if slots.is_empty() || before.is_empty() && slots.iter().all(|(_, after)| after.is_empty())
        {
            return Err(
                Error::new("`match` must hold the version and some text around it")
                    .at(at.clone())
                    .help(r#"for example: match = 'channel = "{{ version }}"'"#),
            );
        }
        Ok(Self {
            version,
            before,
            slots,
        })
    }

    /// Literal text that every mention has, and how far before it the mention may start.
    pub fn anchor(&self) -> (&str, usize) {
        if !self.before.is_empty() {
            return (&self.before, 0);
        }
        let mut slots = self.slots.iter().zip(1..);
        let first = slots.find(|((_, after), _)| !after.is_empty());
        first.map_or(("", 0), |((_, after), count)| (after, count * LONGEST))
    }

    pub fn match_at(&self, text: &[u8], start: usize) -> Option<Vec<Mention>> {
        let mut at = literal(text, start, &self.before)?;
        // `rust` is not found in `trust`, nor `2.3` in `1.2.3`.
        let joined = start.checked_sub(1).is_some_and(|index| {
            text[index].is_ascii_alphanumeric() || self.before.is_empty() && text[index] == b'.'
        });
        if joined && text[start].is_ascii_alphanumeric() {
            return None;
        }
        let mut mentions = Vec::new();
        let mut before = self.before.as_str();
        for (slot, after) in &self.slots {
            let rest = text[at..].iter().take(LONGEST);
            let length = rest
                .take_while(|&&byte| self.version.may_hold(byte))
                .count();
            let run = str::from_utf8(&text[at..at + length]).ok()?;
            let follows = |length: usize| literal(text, at + length, after).is_some();
            let (length, wanted) = match slot {
                Slot::Whole => self.whole(run, before, after, follows)?,
                Slot::Numbers(parts) => self.numbers(run, parts, follows)?,
            };
            let span = at..at + length;
            at = literal(text, span.end, after)?;
            mentions.push(Mention { span, wanted });
            before = after;
        }
        Some(mentions)
    }

    /// The length of the version that starts `run`, and what should replace it.
    fn whole(
        &self,
        run: &str,
        before: &str,
        after: &str,
        follows: impl Fn(usize) -> bool,
    ) -> Option<(usize, Option<String>)> {
        let (v, bare) = version::split_v(run);
        let numbers = version::numbers(bare);
        let is_end = |&end: &usize| {
            let is_word = |index: usize| {
                run.as_bytes()
                    .get(index)
                    .is_some_and(u8::is_ascii_alphanumeric)
            };
            is_word(end - 1) && !is_word(end) && follows(end)
        };
        let length = ((v.len() + numbers.len()).max(1)..=run.len())
            .rev()
            .find(is_end)?;
        let token = &run[..length];
        if numbers.is_empty() {
            // In prose any word would do, so there it must look like the pin.
            let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
            let is_value = before.ends_with([':', '=', '@', '"', '\'']);
            let is_alike = self.version.numbers().is_empty()
                && has_digit(token) == has_digit(self.version.bare());
            if !is_value && !is_alike || before.is_empty() && after.starts_with(' ') {
                return None;
            }
        }
        let mut wanted = self.version.spelled_like(token);
        // A digest belongs after an image's whole tag, and not in prose or in a file's name.
        let is_tag = before.trim_end_matches('v').ends_with(':') && length == run.len();
        if !is_tag && !token.contains('@') {
            wanted.truncate(version::without_digest(&wanted).len());
        }
        Some((length, self.version.could_be(token).then_some(wanted)))
    }

    /// A place that spells out more numbers than the pattern does is held to those too.
    fn numbers(
        &self,
        run: &str,
        parts: &Range<usize>,
        follows: impl Fn(usize) -> bool,
    ) -> Option<(usize, Option<String>)> {
        let (v, bare) = version::split_v(run);
        let found: Vec<_> = version::numbers(bare).split_terminator('.').collect();
        let length = |count: usize| v.len() + found[..count].join(".").len();
        let count = (parts.len()..=found.len())
            .rev()
            .find(|&count| follows(length(count)))?;
        let pinned = self.version.numbers();
        let wanted = &pinned[parts.start..pinned.len().min(parts.start + count)];
        Some((length(count), Some(format!("{v}{}", wanted.join(".")))))
    }
}

/// Where `literal` ends if it stands at `at`. Blanks match any run of blanks, and LF matches CRLF.
fn literal(text: &[u8], mut at: usize, literal: &str) -> Option<usize> {
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t');
    let mut wanted = literal.bytes().peekable();
    while let Some(byte) = wanted.next() {
        if is_blank(&byte) {
            while wanted.next_if(is_blank).is_some() {}
            let blanks = text[at..]
                .iter()
                .take(LONGEST)
                .take_while(|byte| is_blank(byte));
            at += Some(blanks.count()).filter(|&count| count > 0)?;
        } else {
            at += usize::from(byte == b'\n' && text.get(at) == Some(&b'\r'));
            at += (text.get(at) == Some(&byte)).then_some(1)?;
        }
    }
    Some(at)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::pins::search::Search;
    use xship_base::error::Source;

    /// The text with every mention replaced, and `?` for one that is unclear.
    fn rewritten(pattern: &str, version: &str, text: &str) -> String {
        let version = Version::parse(version).unwrap();
        let at = Source::new("pins.toml", pattern).at_line(1);
        let pattern = Pattern::parse(pattern, &at, &version).unwrap();
        let mut text = text.to_owned();
        let search = Search::new(vec![&pattern]).unwrap();
        for (_, mention) in search.mentions(text.as_bytes(), |_| true).into_iter().rev() {
            text.replace_range(mention.span, mention.wanted.as_deref().unwrap_or("?"));
        }
        text
    }

    #[test]
    fn replaces_whole_versions_and_nothing_else() {
        let cases = [
            (
                "Rust {{ version }}",
                "1.95.0",
                "Rust 1.9. Rust  1.95.01, Rust is",
                "Rust 1.95.0. Rust  1.95.0, Rust is",
            ),
            (
                "Rust {{ version }}.",
                "1.95.0",
                "Rust 1.94.0 or Rust 1.94.0.",
                "Rust 1.94.0 or Rust 1.95.0.",
            ),
            (
                "rust {{ version }}",
                "2.0",
                "trust 1.0, rust 2.0-beta.1",
                "trust 1.0, rust 2.0",
            ),
            (
                "x {{ version }}",
                "v1.1.0",
                "x v1.0.0 x 1.0.0 x V1",
                "x v1.1.0 x 1.1.0 x V1.1.0",
            ),
            ("x v{{ version }}", "v1.1.0", "x v1.0.0", "x v1.1.0"),
            (
                "rust:{{ version }}",
                "1.95",
                "rust:1.94-slim rust:latest rust:$V",
                "rust:? rust:1.95 rust:$V",
            ),
            (
                "rust:{{ version }}-slim",
                "1.95",
                "rust:1.94-slim rust:1.94",
                "rust:1.95-slim rust:1.94",
            ),
            (
                "pg:{{ version }}",
                "17-alpine3.21",
                "pg:16-alpine3.20",
                "pg:17-alpine3.21",
            ),
            (
                "v{{ version }}/z-{{ version }}.tgz",
                "2.0",
                "v1.0/z-1.1.tgz",
                "v2.0/z-2.0.tgz",
            ),
            (
                "Rust {{ major }}.{{ minor }}",
                "1.95.2",
                "Rust 1.9, Rust 1.94.0, Rust 2024",
                "Rust 1.95, Rust 1.95.2, Rust 2024",
            ),
            ("V{{ major }}_{{ minor }}", "3.12.1", "V2_7", "V3_12"),
            (
                "debian:{{ version }}-slim",
                "trixie",
                "debian:bookworm-slim",
                "debian:trixie-slim",
            ),
            (
                "a@{{ version }}",
                "sha256:0b1c",
                "a@sha256:ffe9\n",
                "a@sha256:0b1c\n",
            ),
            (
                "checkout {{ version }}",
                "3fa9c1e",
                "checkout ab12cd3, checkout it",
                "checkout 3fa9c1e, checkout it",
            ),
            ("a\nv: {{ version }}", "2", "a\r\nv: 1\r\n", "a\r\nv: 2\r\n"),
            (
                "{{ version }} or later",
                "2.1",
                "1.2.3 or later, now or later",
                "2.1 or later, now or later",
            ),
        ];
        for (pattern, version, text, expected) in cases {
            assert_eq!(rewritten(pattern, version, text), expected, "{pattern}");
        }
    }

    proptest::proptest! {
        #![proptest_config(xship_base::testing::seeded(1024))]
        #[test]
        fn a_rewritten_text_needs_no_second_rewrite(
            pattern in "x[ :]\\{\\{ (version|major \\}\\}\\.\\{\\{ minor) \\}\\}(|,|-slim)",
            version in "v?[0-9]\\.[0-9]{1,2}(\\.[0-9])?(-rc\\.1)?",
            text in "(x[ :]|v|[0-9]|\\.|,|-slim|-rc|é| |\r\n){0,30}",
        ) {
            let once = rewritten(&pattern, &version, &text);
            assert_eq!(rewritten(&pattern, &version, &once), once);
        }
    }
}
