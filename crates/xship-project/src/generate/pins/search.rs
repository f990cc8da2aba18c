//! Finds the mentions of any number of patterns in one pass over a file.

use aho_corasick::AhoCorasick;
use xship_base::error::{Context, Result};

use super::pattern::{Mention, Pattern};

pub struct Search<'a> {
    patterns: Vec<&'a Pattern<'a>>,
    anchors: AhoCorasick,
}

impl<'a> Search<'a> {
    pub fn new(patterns: Vec<&'a Pattern<'a>>) -> Result<Self> {
        let anchors = patterns
            .iter()
            .map(|it| collapse_blanks(it.anchor().0.as_bytes()).0);
        let anchors = AhoCorasick::new(anchors).context(|| "cannot search for the refs")?;
        Ok(Self { patterns, anchors })
    }

    /// Each mention, with the index of its pattern, for the patterns that `applies` accepts.
    pub fn mentions(&self, text: &[u8], applies: impl Fn(usize) -> bool) -> Vec<(usize, Mention)> {
        let (squeezed, offsets) = collapse_blanks(text);
        let mut cursors = vec![0; self.patterns.len()];
        let mut mentions = Vec::new();
        for hit in self.anchors.find_overlapping_iter(&squeezed) {
            let index = hit.pattern().as_usize();
            let Some(&at) = offsets.get(hit.start()).filter(|_| applies(index)) else {
                continue;
            };
            let (pattern, cursor) = (self.patterns[index], &mut cursors[index]);
            *cursor = at.saturating_sub(pattern.anchor().1).max(*cursor);
            while *cursor <= at {
                let found = pattern.match_at(text, *cursor).unwrap_or_default();
                *cursor = found.last().map_or(*cursor + 1, |last| last.span.end);
                mentions.extend(found.into_iter().map(|mention| (index, mention)));
            }
        }
        mentions
    }
}

/// The text with one space for each run of blanks and LF for CRLF, and where each byte came from.
fn collapse_blanks(text: &[u8]) -> (Vec<u8>, Vec<usize>) {
    let mut squeezed = Vec::with_capacity(text.len());
    let mut offsets = Vec::with_capacity(text.len());
    for (offset, &byte) in text.iter().enumerate() {
        let byte = if byte == b'\t' { b' ' } else { byte };
        match (squeezed.last_mut(), byte) {
            (Some(b' '), b' ') => {}
            (Some(last @ b'\r'), b'\n') => *last = byte,
            _ => {
                squeezed.push(byte);
                offsets.push(offset);
            }
        }
    }
    (squeezed, offsets)
}
