//! Markdown changelogs: where one lies, how it reads, and how a release or a pick changes it.
//!
//! Packages, `bump`, `branch` and picks all go through this one reader. An edit keeps every byte
//! that it has no reason to change.

mod date;
mod difference;
mod entries;
mod insert;
mod links;
pub(crate) mod merge;
mod outline;
pub mod place;
mod release;

use std::ops::Range;

use jiff::civil::Date;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use semver::Version;
use xship_base::pattern;

/// A release that is about to be added to a changelog.
pub struct Release<'a> {
    pub version: &'a Version,
    pub tag: &'a str,
    pub date: Date,
}

pub struct Changelog {
    text: String,
    /// From the top of the file.
    pub sections: Vec<Section>,
}

/// A heading that names a version or says "Unreleased", and what stands under it.
pub struct Section {
    /// `None` for "Unreleased".
    pub version: Option<Version>,
    pub date: Option<Date>,
    /// Whether the heading says that this is yet to be released.
    pub is_pending: bool,
    pub entries: Vec<Entry>,
    level: usize,
    heading: Range<usize>,
    /// The headings inside it, such as "Fixed".
    groups: Vec<Group>,
    /// Where its last entry or heading ends.
    end: usize,
}

struct Group {
    level: usize,
    span: Range<usize>,
}

/// An item of a list, or another block such as a paragraph.
pub struct Entry {
    /// Its words on one line, without markup.
    pub words: String,
    pub is_item: bool,
    /// Its place among the section's groups.
    group: Option<usize>,
    span: Range<usize>,
}

impl Changelog {
    pub fn parse(text: impl Into<String>) -> Self {
        let text = text.into();
        let plain = with_plain_spaces(&text);
        let mut sections = Vec::<Section>::new();
        let mut is_open = false;
        for Block {
            kind, span, words, ..
        } in blocks(&plain)
        {
            let open = sections.last_mut().filter(|_| is_open);
            match (kind, open) {
                (Kind::Heading(level), open) => {
                    let outer = open.filter(|section| section.level < level);
                    if let Some(section) = Section::open(&words, level, &span, outer.is_some()) {
                        // A heading such as "1.2" may only group the releases under it.
                        if outer.is_some_and(|it| it.entries.is_empty() && it.is_series(&text)) {
                            sections.pop();
                        }
                        sections.push(section);
                        is_open = true;
                    } else if let Some(section) = outer {
                        section.end = span.end;
                        section.groups.push(Group { level, span });
                    } else {
                        is_open = false;
                    }
                }
                // A comment or an anchor has no words, and may belong to the next heading.
                (kind, Some(section)) if !words.is_empty() => {
                    section.end = span.end;
                    section.entries.push(Entry {
                        words,
                        is_item: kind == Kind::Item,
                        group: section.groups.len().checked_sub(1),
                        span,
                    });
                }
                _ => {}
            }
        }
        Self { text, sections }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn section(&self, version: &Version) -> Option<&Section> {
        self.releases()
            .find(|section| section.version.as_ref() == Some(version))
    }

    pub fn unreleased(&self) -> Option<&Section> {
        self.sections
            .iter()
            .find(|section| section.version.is_none())
    }

    fn releases(&self) -> impl Iterator<Item = &Section> {
        self.sections
            .iter()
            .filter(|section| section.version.is_some())
    }

    fn newline(&self) -> &'static str {
        ["\r\n", "\n", "\r"]
            .into_iter()
            .find(|end| self.text.contains(end))
            .unwrap_or("\n")
    }

    /// Some of the text, with LF line ends.
    fn slice(&self, span: Range<usize>) -> String {
        self.text[span].replace("\r\n", "\n").replace('\r', "\n")
    }

    /// `new` has LF line ends, and gets the file's own.
    fn replace(&mut self, span: Range<usize>, new: &str) {
        let new = new.replace('\n', self.newline());
        self.text.replace_range(span, &new);
        *self = Self::parse(std::mem::take(&mut self.text));
    }

    /// Puts `block` at `at`, with a blank line on either side.
    fn insert_block(&mut self, at: usize, block: &str) {
        let start = self.text[..at].trim_end().len();
        let end = self.next_line_with_text(at);
        let is_first = self.text[..start].trim_start_matches('\u{feff}').is_empty();
        let above = if is_first { "" } else { "\n\n" };
        let below = if end == self.text.len() { "\n" } else { "\n\n" };
        self.replace(start..end, &format!("{above}{block}{below}"));
    }

    /// Where a section starts, with any anchor on the line above its heading.
    fn start_of(&self, section: &Section) -> usize {
        let above = &self.text[..section.heading.start];
        let anchor = pattern!(r"<a [^>]*>\s*</a>\s*$").find(above);
        anchor.map_or(above.len(), |anchor| anchor.start())
    }

    fn next_line_with_text(&self, from: usize) -> usize {
        let first = self.text.len() - self.text[from..].trim_start().len();
        let line = self.text[from..first].rfind(['\n', '\r']);
        line.filter(|_| first < self.text.len())
            .map_or(first, |at| from + at + 1)
    }
}

impl Section {
    fn is_series(&self, text: &str) -> bool {
        self.version.is_some() && versions_in(&text[self.heading.clone()]).next().is_none()
    }

    /// Inside another section, a heading such as "Upgrading from 1.0.0" opens none.
    fn open(title: &str, level: usize, heading: &Range<usize>, is_inner: bool) -> Option<Self> {
        let unreleased = pattern!(
            r"(?ix) ^ (?: unreleased\b | (?: upcoming | v?next | in\ development | tbd | master
              | not\ yet\ released ) (?: \ (?: release | version | changes ) )? $ )"
        );
        let mut version = None;
        if !unreleased.is_match(title.trim_matches(is_mark)) {
            let (span, found) = version_in_heading(title)?;
            let before = title[..span.start].trim_start_matches(is_mark);
            if is_inner && !pattern!(r"(?i)^(?:version |release )?v?$").is_match(before) {
                return None;
            }
            version = Some(found);
        } else if is_inner {
            return None;
        }
        Some(Self {
            is_pending: version.as_ref().is_none_or(|it| it.pre.as_str() == "dev")
                || date::placeholder().is_match(title),
            version,
            date: date::find(title).map(|found| found.date),
            entries: Vec::new(),
            level,
            heading: heading.clone(),
            groups: Vec::new(),
            end: heading.end,
        })
    }
}

/// Whether a character is no part of a word. A pattern's `\W` says the same, but takes longer to
/// compile than a release takes to plan.
fn is_mark(character: char) -> bool {
    !regex_syntax::is_word_character(character)
}

/// The first version in a heading. One that opens the heading may have two parts, as in "v51.0".
fn version_in_heading(heading: &str) -> Option<(Range<usize>, Version)> {
    let short = pattern!(
        r"(?ix) ^ (?:version\ |release\ )? v? (?<all> (?<numbers>[0-9]+\.[0-9]+)
          (?<pre>-[a-z][0-9a-z.]*)? ) (?: $ | [\]*\r\n] | \s+ (?<next>\S) )"
    );
    let words = heading.trim_start_matches(is_mark);
    let found = short.captures(words).filter(|found| {
        let next = found.name("next").map_or("", |next| next.as_str());
        next.chars().all(|it| is_mark(it) || it.is_ascii_digit())
    });
    let Some(found) = found else {
        return versions_in(heading).next();
    };
    let pre = found.name("pre").map_or("", |pre| pre.as_str());
    let version = format!("{}.0{pre}", &found["numbers"]).parse().ok()?;
    let (all, skipped) = (found.name("all")?, heading.len() - words.len());
    Some((skipped + all.start()..skipped + all.end(), version))
}

/// Each version in a text, with its place.
fn versions_in(text: &str) -> impl Iterator<Item = (Range<usize>, Version)> {
    let version = pattern!(r"[0-9]+\.[0-9]+\.[0-9]+(?:[-+][0-9A-Za-z.+-]*[0-9A-Za-z])?");
    version
        .find_iter(text)
        .filter_map(|found| Some((found.range(), found.as_str().parse().ok()?)))
}

/// The text as Markdown must see it, with every offset kept: a no-break space is a space, and a
/// byte-order mark or a lone CR is a line end.
fn with_plain_spaces(text: &str) -> String {
    let mut plain = text.to_owned();
    let odd = pattern!(r"[\s--\x00-\x7f]|^\u{feff}|\r\n?");
    for found in odd.find_iter(text) {
        let stand_in = match found.as_str() {
            "\r\n" => continue,
            "\r" | "\u{feff}" => "\n",
            _ => " ",
        };
        plain.replace_range(found.range(), &stand_in.repeat(found.len()));
    }
    plain
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Heading(usize),
    Item,
    Other,
}

struct Block {
    kind: Kind,
    /// Without the spaces and line ends around it.
    span: Range<usize>,
    words: String,
    /// The items inside it, at every depth.
    nested: Vec<Range<usize>>,
}

/// Items that are nested deeper than this count as part of the item around them.
const DEEPEST: usize = 8;

/// The outermost blocks, where each item of a list counts as one.
fn blocks(markdown: &str) -> Vec<Block> {
    let mut blocks = Vec::<Block>::new();
    let mut depth = 0;
    for (event, span) in Parser::new(markdown).into_offset_iter() {
        let mut words = " ";
        match &event {
            Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) => {}
            Event::Start(tag) => {
                let end = markdown[..span.end].trim_end().len();
                let start = end.min(markdown.len() - markdown[span.start..].trim_start().len());
                if depth == 0 {
                    let kind = match tag {
                        Tag::Heading { level, .. } => Kind::Heading(*level as usize),
                        Tag::Item => Kind::Item,
                        _ => Kind::Other,
                    };
                    blocks.push(Block {
                        kind,
                        span: start..end,
                        words: String::new(),
                        nested: Vec::new(),
                    });
                } else if let (Tag::Item, Some(block), ..DEEPEST) = (tag, blocks.last_mut(), depth)
                {
                    block.nested.push(start..end);
                }
                depth += 1;
                if !matches!(tag, Tag::Item | Tag::Paragraph | Tag::CodeBlock(_)) {
                    continue;
                }
            }
            Event::End(_) => {
                depth -= 1;
                continue;
            }
            Event::Text(text) | Event::Code(text) => words = text,
            // In an item, `<file>` is more often a word than a tag.
            Event::InlineHtml(text) if blocks.last().is_some_and(|it| it.kind == Kind::Item) => {
                words = text;
            }
            _ => {}
        }
        if let Some(block) = blocks.last_mut() {
            block.words += words;
        }
    }
    for block in &mut blocks {
        let words = block
            .words
            .split(|c: char| c.is_whitespace() || c.is_control());
        block.words = words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ");
    }
    blocks
}

#[cfg(test)]
mod tests;
