//! A channel's name, and the address at which the repository is served.

use std::fmt::{self, Display};
use std::str::FromStr;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use xship_base::error::{Error, Result};

/// A channel is a suite to apt, and a repository to dnf.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Channel(String);

impl Channel {
    pub fn default_for(preview: bool) -> Self {
        Self(if preview { "testing" } else { "stable" }.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Channel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_ascii_lowercase();
        let legal = name.len() <= 64
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        legal.then_some(Self(name)).ok_or_else(|| {
            Error::new(
                "use up to 64 of a-z, 0-9, `.`, `_` and `-`, starting with a letter or digit",
            )
        })
    }
}

impl Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// An address with no final slash, and no character that is special in apt's or dnf's files.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Url(String);

impl Url {
    pub fn of_folder(folder: &Utf8Path) -> Self {
        let escape = |byte: u8| {
            if is_plain(byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        };
        let path: String = folder.as_str().bytes().map(escape).collect();
        Self(format!("file://{path}"))
    }
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"/._~-".contains(&byte)
}

impl TryFrom<String> for Url {
    type Error = Error;

    /// No message quotes the text, which may hold a password.
    fn try_from(text: String) -> Result<Self> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or_default();
        let (scheme, rest) = (scheme.to_ascii_lowercase(), rest.trim_end_matches('/'));
        if !["https", "http", "file"].contains(&&*scheme) || rest.is_empty() {
            return Err(
                Error::new("--url must start with https://, http:// or file://")
                    .help("give the address at which clients reach the repository's folder"),
            );
        }
        let host = rest.split('/').next().unwrap_or_default();
        if host.contains('@') {
            return Err(Error::new("--url holds a login, which would be published")
                .help("leave it out; clients keep it in apt's auth.conf or their .repo file"));
        }
        let is_legal = |byte| is_plain(byte) || b"%:[]+@".contains(&byte);
        if rest.bytes().all(is_legal) {
            return Ok(Self(format!("{scheme}://{rest}")));
        }
        Err(
            Error::new("--url holds a character that apt or dnf would misread")
                .help("leave out any query, and percent-encode the rest: a space is %20"),
        )
    }
}

impl Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(xship_base::testing::seeded(512))]
        #[test]
        fn an_address_stays_one_word_and_reads_back(path in "(/[a-c é$#,;\n%@]{1,6}){1,3}") {
            let folder = Url::of_folder(path.as_str().into());
            let typed = Url::try_from(format!(" HTTPS://example.org{path}/"));
            for url in typed.into_iter().chain([folder]) {
                assert!(!url.0.contains([' ', '\n', '$', '#', ',', ';']), "{url}");
                assert_eq!(Url::try_from(url.0.clone()).unwrap(), url);
            }
        }
    }
}
