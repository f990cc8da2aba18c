//! The date in a heading, and the way that it is written.

use std::ops::Range;

use jiff::civil::Date;
use regex::Regex;
use xship_base::pattern;

const FORMATS: [&str; 11] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%B %-d, %Y",
    "%b %-d, %Y",
    "%B %-d %Y",
    "%b %-d %Y",
    "%-d %B %Y",
    "%-d %b %Y",
];

pub struct Written {
    pub date: Date,
    pub span: Range<usize>,
    /// For `strftime`.
    pub format: &'static str,
}

pub fn find(heading: &str) -> Option<Written> {
    let shape = pattern!(
        r"(?x) \b (?: [0-9]{4}[-/.][0-9]{2}[-/.][0-9]{2} | [0-9]{2}[-.][0-9]{2}[-.][0-9]{4}
          | [A-Z][a-z]{2,8}\ [0-9]{1,2},?\ [0-9]{4} | [0-9]{1,2}\ [A-Z][a-z]{2,8}\ [0-9]{4} )"
    );
    shape.find_iter(heading).find_map(|found| {
        FORMATS.into_iter().find_map(|format| {
            Some(Written {
                date: Date::strptime(format, found.as_str()).ok()?,
                span: found.range(),
                format,
            })
        })
    })
}

/// What people write where the date will be.
pub fn placeholder() -> &'static Regex {
    pattern!(r"(?i)\b(?:unreleased|tbd|tba|yyyy-mm-dd)\b")
}
