//! Names of packages, users and groups.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use xship_base::error::{Error, Result};

/// A name that both dpkg and rpm accept. The crate `My_Agent` gives `my-agent`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct PackageName(String);

impl PackageName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn with_suffix(&self, suffix: &'static str) -> Self {
        Self(format!("{self}{suffix}"))
    }
}

impl FromStr for PackageName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text
            .trim()
            .trim_start_matches('_')
            .to_ascii_lowercase()
            .replace('_', "-");
        let legal = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.len() <= 128
            && !name.contains("..")
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
        if !legal {
            return Err(
                Error::new(format!("`{text}` cannot be a package's name")).help(
                    "use up to 128 of a-z, 0-9, `+`, `-` and `.`, starting with a letter or digit",
                ),
            );
        }
        Ok(Self(name))
    }
}

impl Display for PackageName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A user's or group's name, within what useradd, sysusers.d and tar all accept.
///
/// Each file has two, so it is as small as a pointer. `None` is root.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Account(Option<Arc<String>>);

impl Account {
    pub const ROOT: Self = Self(None);

    pub fn as_str(&self) -> &str {
        self.0.as_ref().map_or("root", |name| name.as_str())
    }
}

impl Serialize for Account {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl FromStr for Account {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim();
        let legal = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.len() <= 31
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        if !legal {
            return Err(
                Error::new(format!("`{text}` cannot be a user's or group's name")).help(
                    "use up to 31 letters, digits, `_` and `-`, starting with a letter or `_`",
                ),
            );
        }
        Ok(Self((name != "root").then(|| name.to_owned().into())))
    }
}

impl Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
