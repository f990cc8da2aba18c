//! Versions, as rpm-version(7) spells and orders them.

use std::cmp::Ordering;

use crate::model::{Scanner, Version, VersionText};

pub fn text(version: &Version) -> VersionText {
    VersionText::with_tilde(version, "_")
}

pub fn compare(a: &str, b: &str) -> Ordering {
    Scanner::parts(a)
        .map(segments)
        .cmp(&Scanner::parts(b).map(segments))
}

/// From oldest to newest. Other characters only divide segments.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Segment<'a> {
    Tilde,
    End,
    Caret,
    Word(&'a str),
    Number((usize, &'a str)),
}

fn segments(mut text: Scanner) -> Vec<Segment> {
    let mut all = Vec::new();
    while let Some(first) = text.0.chars().next() {
        if first.is_ascii_digit() {
            all.push(Segment::Number(text.take_number()));
        } else if first.is_ascii_alphabetic() {
            all.push(Segment::Word(text.take(|c| c.is_ascii_alphabetic())));
        } else {
            all.extend((first == '~').then_some(Segment::Tilde));
            all.extend((first == '^').then_some(Segment::Caret));
            text.0 = &text.0[first.len_utf8()..];
        }
    }
    all.push(Segment::End);
    all
}
