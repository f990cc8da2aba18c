//! The calls in one file that name a message, each with its comment for translators.

use std::ops::Range;
use std::sync::Arc;

use proc_macro2::Delimiter;
use xship_base::error::{Location, Result, Source};

use super::keyword::{Keywords, Shape};
use super::tokens::{self, Kind, Token};

/// One use of a message.
pub struct Call {
    pub context: Option<String>,
    pub id: String,
    pub plural: Option<String>,
    /// The lines of the comment for translators.
    pub note: Vec<String>,
    pub at: Location,
}

pub fn find(source: &Arc<Source>, keywords: &Keywords, domain: &str) -> Result<Vec<Call>> {
    if !keywords.may_be_in(&source.text) {
        return Ok(Vec::new());
    }
    let tokens = tokens::split(source)?;
    let file = File {
        source,
        tokens: &tokens,
    };
    let mut calls: Vec<Call> = Vec::new();
    let mut note = Vec::new();
    // A comment belongs to the next message of its statement, however rustfmt breaks the lines.
    // That message's call is known before a comment inside its brackets is.
    let mut waiting: Vec<(usize, usize)> = Vec::new();
    let mut end = 0;
    for (index, token) in tokens.iter().enumerate() {
        note.extend(
            source
                .text
                .get(end..token.span.start)
                .into_iter()
                .flat_map(note_in),
        );
        end = end.max(token.span.end);
        if let Some((_, call)) = waiting.pop_if(|(id, _)| *id == index) {
            calls[call].note = std::mem::take(&mut note);
        }
        match token.kind {
            Kind::Mark(';') | Kind::Close(Delimiter::Brace) => note.clear(),
            Kind::Word => {
                if let Some((id, call)) = file.call_at(index, keywords, domain) {
                    waiting.push((id, calls.len()));
                    calls.push(call);
                }
            }
            _ => {}
        }
    }
    Ok(calls)
}

/// The lines for translators in the blanks and comments between two tokens.
fn note_in(gap: &str) -> impl Iterator<Item = String> {
    let tagged = |line: &str, tag: &str| {
        line.get(..tag.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(tag))
    };
    gap.split(['\n', '\r'])
        .map(|line| {
            line.trim()
                .trim_end_matches("*/")
                .trim_start_matches(['/', '*'])
                .trim()
        })
        .skip_while(move |line| !tagged(line, "translators:") && !tagged(line, "xgettext:"))
        .filter(|line| !line.is_empty())
        .map(str::to_owned)
}

struct File<'a> {
    source: &'a Arc<Source>,
    tokens: &'a [Token],
}

/// Arguments, as ranges of tokens.
struct Parts {
    context: Option<Range<usize>>,
    id: Range<usize>,
    plural: Option<Range<usize>>,
}

impl File<'_> {
    fn word(&self, index: usize) -> &str {
        &self.source.text[self.tokens[index].span.clone()]
    }

    fn is_mark(&self, index: usize, mark: char) -> bool {
        self.tokens
            .get(index)
            .is_some_and(|token| token.kind == Kind::Mark(mark))
    }

    /// The call that this word starts, with the index of its id. One whose text is worked out at
    /// run time names no message.
    fn call_at(&self, index: usize, keywords: &Keywords, domain: &str) -> Option<(usize, Call)> {
        let is_macro = self.is_mark(index + 1, '!');
        let open = index + 1 + usize::from(is_macro);
        let parts = match keywords.get(self.word(index)) {
            Some(shape) => self.by_position(&self.arguments(open)?, shape, domain)?,
            None if is_macro && self.word(index) == "tr" => {
                self.by_tr_syntax(self.arguments(open)?.first()?.clone())
            }
            None => return None,
        };
        let optional =
            |part: Option<Range<usize>>| part.map_or(Some(None), |part| self.text(part).map(Some));
        let call = Call {
            context: optional(parts.context)?,
            id: self.text(parts.id.clone())?,
            plural: optional(parts.plural)?,
            note: Vec::new(),
            at: self
                .source
                .at(self.tokens[parts.id.start].span.start..self.tokens[parts.id.end - 1].span.end),
        };
        Some((parts.id.start, call))
    }

    fn by_position(
        &self,
        arguments: &[Range<usize>],
        shape: &Shape,
        domain: &str,
    ) -> Option<Parts> {
        let get = |index: usize| arguments.get(index).cloned();
        let named = shape
            .domain
            .and_then(get)
            .and_then(|argument| self.text(argument));
        if named.is_some_and(|named| named != domain) {
            return None;
        }
        let optional =
            |index: Option<usize>| index.map_or(Some(None), |index| get(index).map(Some));
        Some(Parts {
            context: optional(shape.context)?,
            id: get(shape.id)?,
            plural: optional(shape.plural)?,
        })
    }

    /// `"context" => "one" | "many" % n`, of which only the id is needed.
    fn by_tr_syntax(&self, argument: Range<usize>) -> Parts {
        let one = |index: usize| index..(index + 1).min(argument.end);
        let has_context =
            self.is_mark(argument.start + 1, '=') && self.is_mark(argument.start + 2, '>');
        let id = argument.start + if has_context { 3 } else { 0 };
        Parts {
            context: has_context.then(|| one(argument.start)),
            id: one(id),
            plural: self.is_mark(id + 1, '|').then(|| one(id + 2)),
        }
    }

    fn arguments(&self, open: usize) -> Option<Vec<Range<usize>>> {
        let Kind::Open(close) = self.tokens.get(open)?.kind else {
            return None;
        };
        let (mut arguments, mut start, mut index) = (Vec::new(), open + 1, open + 1);
        while index < close {
            match self.tokens[index].kind {
                Kind::Open(inner) => index = inner,
                Kind::Mark(',') => arguments.push(std::mem::replace(&mut start, index + 1)..index),
                _ => {}
            }
            index += 1;
        }
        arguments.extend((start < close).then_some(start..close));
        Some(arguments)
    }

    /// The value of a string literal, or of `concat!` over some.
    fn text(&self, argument: Range<usize>) -> Option<String> {
        let literal = |range: Range<usize>| match self.tokens.get(range)? {
            [
                Token {
                    kind: Kind::Text(text),
                    ..
                },
            ] => Some(text.clone()),
            _ => None,
        };
        let start = argument.start + usize::from(self.is_mark(argument.start, '&'));
        let is_concat = start + 2 < argument.end
            && self.tokens[start + 2].kind == Kind::Open(argument.end - 1)
            && self.word(start) == "concat";
        if is_concat {
            self.arguments(start + 2)?
                .into_iter()
                .map(literal)
                .collect()
        } else {
            literal(start..argument.end)
        }
    }
}
