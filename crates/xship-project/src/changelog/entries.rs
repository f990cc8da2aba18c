//! Moves single entries in and out of "Unreleased", for picks and release branches.

use std::ops::Range;

use super::{Changelog, Entry, Section};

impl Changelog {
    pub fn holds(&self, words: &str) -> bool {
        self.sections
            .iter()
            .flat_map(|section| &section.entries)
            .any(|it| it.words == words)
    }

    /// The words of the file outside some sections, to tell whether anything else has changed.
    pub fn words_outside(&self, is_left_out: impl Fn(&Section) -> bool) -> String {
        let mut text = self.text.clone();
        for section in self
            .sections
            .iter()
            .rev()
            .filter(|section| is_left_out(section))
        {
            text.replace_range(section.heading.start..section.end, "");
        }
        text.split_whitespace().collect()
    }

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
            // Of the gaps above and below, the wider stays, so that no two blocks are joined.
            let start = text[..span.start].trim_end().len();
            let end = text.len() - text[span.end..].trim_start().len();
            let keeps_below = end == text.len() || end - span.end > span.start - start;
            text.replace_range(
                if keeps_below {
                    start..span.end
                } else {
                    span.start..end
                },
                "",
            );
        }
        *self = Self::parse(text);
    }

    /// Copies an entry of another changelog to "Unreleased", under a heading like its own.
    pub fn add_unreleased(&mut self, from: &Self, source: &Section, entry: &Entry) {
        if self.unreleased().is_none() {
            let first = self.sections.first();
            let marks = "#".repeat(first.map_or(2, |section| section.level));
            let at = first.map_or(self.text.len(), |section| self.start_of(section));
            self.insert_block(at, &format!("{marks} Unreleased"));
        }
        let text = from.slice(entry.span.clone());
        let Some(section) = self.unreleased() else {
            // A fence that is never closed has swallowed the heading.
            return self.insert_block(self.text.len(), &text);
        };
        let title = entry.group.map(|at| &source.groups[at].title);
        let group = section
            .groups
            .iter()
            .position(|group| Some(&group.title) == title);
        if let (Some(title), None) = (title, group) {
            let marks = "#".repeat(section.level + 1);
            return self.insert_block(section.end, &format!("{marks} {title}\n\n{text}"));
        }
        let heading = group.map_or(&section.heading, |at| &section.groups[at].span);
        match section.entries.iter().rfind(|last| last.group == group) {
            Some(last) if last.is_item && entry.is_item => {
                self.replace(last.span.end..last.span.end, &format!("\n{text}"));
            }
            last => self.insert_block(last.map_or(heading, |last| &last.span).end, &text),
        }
    }
}
