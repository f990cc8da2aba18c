//! A release may compile one architecture in several ways. Each way is a variant.

use std::fmt::{self, Display};
use std::str::FromStr;

use xship_base::error::{Error, Result};

/// The name of a `[variant]` table, or `default`, which sorts first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variant(Option<&'static str>);

impl Variant {
    pub const DEFAULT: Self = Self(None);

    pub fn is_default(&self) -> bool {
        self.0.is_none()
    }

    pub fn as_str(self) -> &'static str {
        self.0.unwrap_or("default")
    }

    /// What it adds to the name of a file or a channel: `-musl`, or nothing.
    pub fn suffix(self) -> String {
        self.0.map(|name| format!("-{name}")).unwrap_or_default()
    }
}

impl FromStr for Variant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_ascii_lowercase();
        if name == "default" {
            return Ok(Self::DEFAULT);
        }
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric());
        if name.len() > 32 || !name.split(['-', '.', '_']).all(is_word) {
            return Err(Error::new(format!("`{text}` cannot be a variant's name"))
                .help("use up to 32 letters and digits, with `-`, `.` or `_` between words"));
        }
        // Names are few and short, and keeping them for the whole run lets this type be `Copy`.
        Ok(Self(Some(name.leak())))
    }
}

impl Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
