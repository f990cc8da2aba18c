//! How dpkg and rpm sort versions, which is not always as semver does.

use std::cmp::Ordering;

use xship_base::error::{Error, Result};

use super::{Format, Version};

/// Refuses a version that dpkg or rpm would misorder against an earlier release.
pub fn check_order<'a>(
    formats: &[Format],
    new: &semver::Version,
    earlier: impl IntoIterator<Item = &'a semver::Version>,
) -> Result<()> {
    for old in earlier {
        let [a, b] = [new, old].map(|semver| Version::plain(semver).spelled(Format::Deb));
        let orders = [Format::Deb, Format::Rpm].map(|format| (format, compare(format, &a, &b)));
        let expected = new.cmp_precedence(old);
        // Only semver takes rc10 for older than rc9, and the upgrade works as people expect.
        if expected.is_eq() || orders.iter().all(|(_, order)| order.is_gt()) {
            continue;
        }
        for (format, order) in orders {
            if order != expected && formats.contains(&format) {
                let tool = if format == Format::Deb { "dpkg" } else { "rpm" };
                let taken = match order {
                    Ordering::Less => "older than",
                    Ordering::Equal => "the same as",
                    Ordering::Greater => "newer than",
                };
                let message = format!("{tool} would take {new} for {taken} the release {old}");
                return Err(Error::new(message).help(format!(
                    "keep to the form of {old}, with a higher number, or release {}.{}.{}",
                    new.major, new.minor, new.patch
                )));
            }
        }
    }
    Ok(())
}

/// Compares two versions of the form `[EPOCH:]VERSION[-REVISION]`.
pub fn compare(format: Format, a: &str, b: &str) -> Ordering {
    fn parts(text: &str) -> [&str; 3] {
        let (epoch, rest) = text.split_once(':').unwrap_or(("0", text));
        let (version, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
        [epoch, version, revision]
    }
    let part = if format == Format::Deb {
        as_dpkg
    } else {
        as_rpm
    };
    let pairs = parts(a).into_iter().zip(parts(b));
    pairs.fold(Ordering::Equal, |order, (a, b)| order.then(part(a, b)))
}

/// Takes the leading characters that `accept` likes off `text`.
fn take<'a>(text: &mut &'a str, accept: impl Fn(char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|c| !accept(c)).unwrap_or(text.len()));
    *text = rest;
    taken
}

/// A number of any length, in a form that sorts by its value.
fn take_number<'a>(text: &mut &'a str) -> (usize, &'a str) {
    let digits = take(text, |c| c.is_ascii_digit()).trim_start_matches('0');
    (digits.len(), digits)
}

/// deb-version(7): `~` sorts before the end, the end before letters, and letters before the rest.
fn as_dpkg(mut a: &str, mut b: &str) -> Ordering {
    let weights = |text: &mut &str| -> Vec<i32> {
        let weight = |c: char| match c {
            '~' => -1,
            _ if c.is_ascii_alphabetic() => c as i32,
            _ => c as i32 + 256,
        };
        let word = take(text, |c| !c.is_ascii_digit());
        word.chars().map(weight).chain([0]).collect()
    };
    let mut order = Ordering::Equal;
    while order.is_eq() && !(a.is_empty() && b.is_empty()) {
        order = weights(&mut a).cmp(&weights(&mut b));
        order = order.then(take_number(&mut a).cmp(&take_number(&mut b)));
    }
    order
}

/// rpm-version(7): separators only divide, and a number is newer than a word.
fn as_rpm(a: &str, b: &str) -> Ordering {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum Segment<'a> {
        Tilde,
        End,
        Caret,
        Word(&'a str),
        Number((usize, &'a str)),
    }
    fn segments(mut text: &str) -> Vec<Segment<'_>> {
        let mut all = Vec::new();
        while let Some(first) = text.chars().next() {
            if first.is_ascii_digit() {
                all.push(Segment::Number(take_number(&mut text)));
            } else if first.is_ascii_alphabetic() {
                all.push(Segment::Word(take(&mut text, |c| c.is_ascii_alphabetic())));
            } else {
                all.extend((first == '~').then_some(Segment::Tilde));
                all.extend((first == '^').then_some(Segment::Caret));
                text = &text[first.len_utf8()..];
            }
        }
        all.push(Segment::End);
        all
    }
    segments(a).cmp(&segments(b))
}
