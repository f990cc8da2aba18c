//! The functions and macros that take a message, and which argument is which.

use std::collections::HashMap;

use xship_base::error::{Error, Result};

/// Ours and gettext-rs's. `tr!` has a syntax of its own.
const STANDARD: [&str; 11] = [
    "gettext",
    "gettext_noop",
    "ngettext:1,2",
    "pgettext:1c,2",
    "npgettext:1c,2,3",
    "dgettext:1d,2",
    "dcgettext:1d,2",
    "dngettext:1d,2,3",
    "dcngettext:1d,2,3",
    "dpgettext:1d,2c,3",
    "dnpgettext:1d,2c,3,4",
];

/// Positions of arguments, from 0.
#[derive(Default)]
pub struct Shape {
    pub domain: Option<usize>,
    pub context: Option<usize>,
    pub id: usize,
    pub plural: Option<usize>,
}

pub struct Keywords(HashMap<String, Shape>);

impl Keywords {
    pub fn standard() -> Self {
        let parse = |text| parse(text).expect("a fixed list");
        Self(STANDARD.into_iter().map(parse).collect())
    }

    pub fn add(&mut self, text: &str) -> Result<()> {
        let (name, shape) = parse(text).ok_or_else(|| {
            Error::new(format!("`{text}` is not a keyword")).help(
                "write a name, then the positions of its message, plural and \
                    context: `t`, `tn:1,2`, `tc:1c,2`",
            )
        })?;
        self.0.insert(name, shape);
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Shape> {
        self.0.get(name)
    }

    /// A quick look, which spares most files from being split into tokens.
    pub fn may_be_in(&self, text: &str) -> bool {
        let is_tr = |(at, _)| text[..at].trim_end().ends_with("tr");
        self.0.keys().any(|name| text.contains(name)) || text.match_indices('!').any(is_tr)
    }
}

fn parse(text: &str) -> Option<(String, Shape)> {
    let (name, positions) = text.split_once(':').unwrap_or((text, "1"));
    let name = name.trim().trim_end_matches('!');
    let (mut shape, mut texts) = (Shape::default(), Vec::new());
    for position in positions.split(',').map(str::trim) {
        let index = |digits: &str| digits.parse::<usize>().ok()?.checked_sub(1);
        match (position.strip_suffix('c'), position.strip_suffix('d')) {
            (Some(digits), _) => shape.context = Some(index(digits)?),
            (_, Some(digits)) => shape.domain = Some(index(digits)?),
            _ => texts.push(index(position)?),
        }
    }
    (shape.id, shape.plural) = (*texts.first()?, texts.get(1).copied());
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    (is_name && texts.len() <= 2).then(|| (name.to_owned(), shape))
}
