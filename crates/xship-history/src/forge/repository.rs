//! A repository's name on GitHub.

use std::fmt;
use std::str::FromStr;

use xship_base::error::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    /// `None` is gh's default host.
    pub host: Option<String>,
    pub owner: String,
    pub name: String,
}

impl Repository {
    /// Reads a remote's address, unless that is a folder. Any credentials in it are dropped.
    pub fn from_address(address: &str) -> Option<Self> {
        let (authority, path) = match address.split_once("://") {
            Some((_, rest)) => rest.split_once('/')?,
            None => address.split_once(':')?,
        };
        let host = authority.rsplit('@').next()?.split(':').next()?;
        let path = path.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let mut repository: Self = format!("{host}/{path}").parse().ok()?;
        // An alias from ssh's config, and GitHub's second ssh host, serve no API.
        if !host.contains('.') || host == "ssh.github.com" || host.starts_with("github.com-") {
            repository.host = None;
        }
        Some(repository)
    }
}

impl FromStr for Repository {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let legal = |part: &&str| {
            part.contains(|c| c != '.')
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let parts: Vec<_> = text.split('/').collect();
        match &parts[..] {
            [host @ .., owner, name] if host.len() <= 1 && parts.iter().all(legal) => Ok(Self {
                host: host.first().map(|&host| host.to_owned()),
                owner: (*owner).to_owned(),
                name: (*name).to_owned(),
            }),
            _ => Err(Error::new("this is not a repository's name")
                .help("write OWNER/NAME, or HOST/OWNER/NAME")),
        }
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(host) = &self.host {
            write!(f, "{host}/")?;
        }
        write!(f, "{}/{}", self.owner, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_form_of_address_and_drops_credentials() {
        for (address, expected) in [
            (
                "https://git.example.org/acme/app.git",
                Some("git.example.org/acme/app"),
            ),
            (
                "https://me:secret@git.example.org/acme/app/",
                Some("git.example.org/acme/app"),
            ),
            (
                "ssh://git@git.example.org:22/acme/app",
                Some("git.example.org/acme/app"),
            ),
            (
                "git@git.example.org:acme/app.git",
                Some("git.example.org/acme/app"),
            ),
            ("work:acme/app", Some("acme/app")),
            ("/srv/app.git", None),
            ("file:///srv/app.git", None),
        ] {
            let found = Repository::from_address(address).map(|it| it.to_string());
            assert_eq!(found.as_deref(), expected, "{address}");
        }
    }
}
