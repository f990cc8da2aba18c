//! A pinned version, which may be numbers (`v1.2.3-rc.1`) or a word (`bookworm`, a commit).

use xship_base::error::{Error, Result};

/// The longest version, which leaves room for an image's tag and its digest.
pub const LONGEST: usize = 200;

const PRE_RELEASES: [&str; 8] = [
    "alpha", "beta", "dev", "nightly", "pre", "preview", "rc", "snapshot",
];

pub struct Version {
    typed: String,
    /// The version that `pins set` is moving from.
    previous: Option<String>,
}

impl Version {
    pub fn parse(text: &str) -> Result<Self> {
        let typed = text.trim();
        let is_edge = |c: char| c.is_ascii_alphanumeric();
        if typed.len() <= LONGEST
            && typed.starts_with(is_edge)
            && typed.ends_with(is_edge)
            && typed.chars().all(|c| is_edge(c) || ".-+_~:@".contains(c))
        {
            return Ok(Self {
                typed: typed.to_owned(),
                previous: None,
            });
        }
        Err(Error::new(format!("`{typed}` is not a version"))
            .help("a version is one word of letters and digits, with any of . - + _ ~ : @ inside"))
    }

    pub fn replacing(self, previous: &str) -> Self {
        let previous = Some(split_v(previous.trim()).1.to_owned());
        Self { previous, ..self }
    }

    pub fn bare(&self) -> &str {
        split_v(&self.typed).1
    }

    /// `["1", "2", "3"]` of `v1.2.3-rc.1`; nothing of a word.
    pub fn numbers(&self) -> Vec<&str> {
        numbers(self.bare()).split_terminator('.').collect()
    }

    /// Spells the version with a leading `v` only if `old` has one.
    pub fn spelled_like(&self, old: &str) -> String {
        let (v, old) = split_v(old);
        if numbers(old).is_empty() || numbers(self.bare()).is_empty() {
            return self.typed.clone();
        }
        format!("{v}{}", self.bare())
    }

    /// Whether a version of this pin can hold the character.
    pub fn may_hold(&self, byte: u8) -> bool {
        let mut known = self.previous.iter().chain([&self.typed]);
        byte.is_ascii_alphanumeric()
            || b".-+_~".contains(&byte)
            || b":@".contains(&byte) && known.any(|version| version.as_bytes().contains(&byte))
    }

    /// Whether all of `token` is a version. In `1.2-rc.1` it is; in `1.2-slim` or `1.2.tar.gz`,
    /// replacing the whole would lose something.
    pub fn could_be(&self, token: &str) -> bool {
        let token = split_v(token).1;
        let (ours, theirs) = (tail_words(self.bare()), tail_words(token));
        numbers(token).is_empty()
            || self.previous.as_deref() == Some(token)
            || theirs.iter().all(|word| {
                ours.contains(word)
                    || word.len() == 1 && word != "x"
                    || PRE_RELEASES.contains(&word.as_str())
            })
    }
}

/// `1.2` of `1.2@sha256:0b1c`.
pub fn without_digest(text: &str) -> &str {
    text.split_once("@sha").map_or(text, |(tag, _)| tag)
}

/// The `v` before a number, and the rest.
pub fn split_v(text: &str) -> (&str, &str) {
    match text.strip_prefix(['v', 'V']) {
        Some(rest) if rest.starts_with(|c: char| c.is_ascii_digit()) => text.split_at(1),
        _ => ("", text),
    }
}

/// The dotted numbers that start `text`. A commit such as `3fa9c1e` starts with none.
pub fn numbers(text: &str) -> &str {
    let mut end = 0;
    for part in text.split('.') {
        let digits = part.bytes().take_while(u8::is_ascii_digit).count();
        let is_word = end == 0 && part[digits..].starts_with(|c: char| c.is_ascii_alphabetic());
        if digits == 0 || is_word {
            break;
        }
        end += digits + usize::from(end > 0);
        if digits < part.len() {
            break;
        }
    }
    &text[..end]
}

/// The words after the numbers, but for digits and hashes: `alpine` of `1.2-alpine3.20`.
fn tail_words(version: &str) -> Vec<String> {
    let tail = &version[numbers(version).len()..];
    tail.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.len() < 7 || !word.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .map(|word| word.trim_matches(|c: char| c.is_ascii_digit()))
        .filter(|word| !word.is_empty())
        .map(str::to_ascii_lowercase)
        .collect()
}
