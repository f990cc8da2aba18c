//! Versions, as deb-version(7) spells and orders them.

use std::cmp::Ordering;

use crate::model::{Scanner, Version, VersionText};

pub fn text(version: &Version) -> VersionText {
    VersionText::with_tilde(version, "-")
}

pub fn compare(a: &str, b: &str) -> Ordering {
    let mut order = Ordering::Equal;
    for (mut a, mut b) in Scanner::parts(a).into_iter().zip(Scanner::parts(b)) {
        while order.is_eq() && !(a.0.is_empty() && b.0.is_empty()) {
            order = take_word(&mut a).cmp(&take_word(&mut b));
            order = order.then(a.take_number().cmp(&b.take_number()));
        }
    }
    order
}

/// `~` sorts before the end, the end before letters, and letters before the rest.
fn take_word(text: &mut Scanner) -> Vec<i32> {
    let weight = |c: char| match c {
        '~' => -1,
        _ if c.is_ascii_alphabetic() => c as i32,
        _ => c as i32 + 256,
    };
    text.take(|c| !c.is_ascii_digit())
        .chars()
        .map(weight)
        .chain([0])
        .collect()
}
