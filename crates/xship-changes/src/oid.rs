//! The name of a commit.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// A commit's id. One that a message quotes may be abbreviated.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Oid(pub String);

impl Oid {
    pub fn short(&self) -> &str {
        self.get(..7).unwrap_or(self)
    }
}

impl From<&str> for Oid {
    fn from(hex: &str) -> Self {
        Self(hex.to_ascii_lowercase())
    }
}

impl Deref for Oid {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}
