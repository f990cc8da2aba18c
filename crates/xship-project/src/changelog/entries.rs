//! Removes entries from a changelog.

use std::ops::Range;

use super::{Changelog, Entry, Section};

impl Changelog {
    /// Removes entries, and any heading inside a section that this leaves with none.
    pub fn remove(&mut self, is_unwanted: impl Fn(&Section, &Entry) -> bool) {
        let mut spans = Vec::<Range<usize>>::new();
        for section in &self.sections {
            let (gone, kept): (Vec<_>, Vec<_>) = section
                .entries
                .iter()
                .partition(|entry| is_unwanted(section, entry));
            for (at, group) in section.groups.iter().enumerate() {
                let is_in = |entry: &&Entry| entry.group == Some(at);
                if gone.iter().any(is_in) && !kept.iter().any(is_in) {
                    spans.push(group.span.clone());
                }
            }
            spans.extend(gone.iter().map(|entry| entry.span.clone()));
        }
        spans.sort_by_key(|span| span.start);
        let mut text = self.text.clone();
        for span in spans.into_iter().rev() {
            text.replace_range(with_gap(&text, span), "");
        }
        *self = Self::parse(text);
    }
}

/// A block with the narrower of the gaps above and below it. The wider stays when the block is
/// deleted, so that no two blocks are joined.
pub fn with_gap(text: &str, span: Range<usize>) -> Range<usize> {
    let start = text[..span.start].trim_end().len();
    let end = text.len() - text[span.end..].trim_start().len();
    let lines = |gap: Range<usize>| text[gap].matches('\n').count();
    if end == text.len() || lines(span.end..end) >= lines(start..span.start) {
        return start..span.end;
    }
    // The next block keeps its own indent.
    let line_start = |at: usize| text[..at].trim_end_matches([' ', '\t']).len();
    line_start(span.start)..line_start(end).max(span.end)
}
