//! Where a file can be fetched from, and how to speak of that without giving a secret away.

use std::fmt::{self, Display};

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Address {
    pub(super) place: Place,
    /// As it was typed, less any password.
    shown: String,
    secrets: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Place {
    Remote(String),
    Local(Utf8PathBuf),
    /// It cannot be used on this machine, for this reason.
    Unusable(String),
}

impl Address {
    /// `url` is `typed` with `secrets` filled in. A relative `file:` path starts at `root`.
    pub fn new(url: &str, typed: &str, mut secrets: Vec<String>, root: &Utf8Path) -> Result<Self> {
        let shown = without_password(typed);
        let (scheme, rest) = url.trim().split_once(':').unwrap_or_default();
        // curl names a host that it cannot reach, which may be only a part of a variable.
        let host = crate::pattern!(r"^//(?:[^/]*@)?([^/:?#]+)").captures(rest);
        let host = host.map(|found| found[1].to_owned());
        secrets.extend(host.filter(|host| !typed.contains(host)));
        let place = match scheme.to_ascii_lowercase().as_str() {
            _ if url.trim().contains(char::is_control) => None,
            "http" | "https" if rest.starts_with("//") => {
                Some(Place::Remote(url.trim().replace(' ', "%20")))
            }
            "file" => {
                let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//"));
                let path = path.unwrap_or(rest).replace("%20", " ");
                Some(Place::Local(root.join(path)))
            }
            _ => None,
        };
        let place = place.ok_or_else(|| {
            Error::new(format!("`{shown}` is not an address that xship can fetch"))
                .help("start it with https://, http:// or file:")
        })?;
        Ok(Self {
            place,
            shown,
            secrets,
        })
    }

    /// An address that is passed over. The reason is given if no other address has the file.
    pub fn unusable(typed: &str, reason: String) -> Self {
        Self {
            place: Place::Unusable(reason),
            shown: without_password(typed),
            secrets: Vec::new(),
        }
    }

    pub fn is_local(&self) -> bool {
        matches!(self.place, Place::Local(_))
    }

    pub fn is_usable(&self) -> bool {
        !matches!(self.place, Place::Unusable(_))
    }

    pub fn join(&self, path: &str) -> Self {
        let path = path.trim_start_matches("./");
        // Object stores read a bare `+` as a space.
        let escape = |byte: u8| match byte {
            _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
            b'/' | b'.' | b'-' | b'_' | b'~' => char::from(byte).to_string(),
            _ => format!("%{byte:02x}"),
        };
        let place = match &self.place {
            Place::Remote(url) => {
                let path: String = path.bytes().map(escape).collect();
                Place::Remote(format!("{}/{path}", url.trim_end_matches('/')))
            }
            Place::Local(folder) => Place::Local(folder.join(path)),
            unusable => unusable.clone(),
        };
        Self {
            place,
            shown: format!("{}/{path}", self.shown.trim_end_matches('/')),
            secrets: self.secrets.clone(),
        }
    }

    /// Takes the secrets out of what curl said.
    pub(super) fn redact(&self, text: &str) -> String {
        let secrets = self.secrets.iter().filter(|secret| !secret.is_empty());
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

fn without_password(url: &str) -> String {
    let credentials = crate::pattern!(r"://[^/]*@");
    credentials.replace(url.trim(), "://").into_owned()
}
