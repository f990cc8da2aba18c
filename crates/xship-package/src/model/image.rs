//! A container image's settings, and the names that registries accept.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::LazyLock;

use camino::Utf8PathBuf;
use regex::Regex;
use serde::Serialize;
use xship_base::error::{Error, Result};

use super::{Arch, InstallPath, PackageName};

pub const LATEST: &str = "latest";

/// An image for one architecture, but for its files. What is `None` is the base's to say.
#[derive(Clone, Debug, Serialize)]
pub struct Image {
    pub packages: Vec<PackageName>,
    pub base: Base,
    pub entrypoint: Option<Vec<String>>,
    pub cmd: Option<Vec<String>>,
    pub user: Option<String>,
    pub workdir: Option<InstallPath>,
    pub env: BTreeMap<String, String>,
    pub ports: BTreeSet<String>,
    pub volumes: BTreeSet<InstallPath>,
    pub labels: BTreeMap<String, String>,
}

/// What an image is called.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Naming {
    pub repository: String,
    /// At least one, and never `latest`: whether that moves must not bear on an archive's bytes.
    pub tags: Vec<String>,
    pub arch_tags: bool,
}

impl Naming {
    /// The name of the whole index, or of one architecture alone.
    pub fn name(&self, arch: Option<Arch>, tag: &str) -> String {
        let suffix = arch.map(|arch| format!("-{arch}")).unwrap_or_default();
        format!("{}{suffix}:{tag}", self.repository)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Scratch,
    /// An OCI layout, from the workspace's root.
    Local {
        path: Utf8PathBuf,
        archived: bool,
        tag: Option<String>,
    },
    Registry {
        repository: String,
        digest: String,
    },
}

impl FromStr for Base {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.eq_ignore_ascii_case("scratch") {
            return Ok(Self::Scratch);
        }
        if let Some((transport @ ("oci" | "oci-archive"), rest)) = text.split_once(':') {
            let (path, tag) = rest
                .split_once(':')
                .map_or((rest, None), |(path, tag)| (path, Some(tag.to_owned())));
            return Ok(Self::Local {
                path: path.into(),
                archived: transport != "oci",
                tag,
            });
        }
        let text = text.strip_prefix("docker://").unwrap_or(text);
        let Some((name, digest)) = text.split_once('@') else {
            let error = Error::new(format!("the base `{text}` is not pinned by a digest"));
            return Err(error.help(format!(
                "add @sha256:DIGEST, which `skopeo inspect --raw docker://{text} | sha256sum` \
                 prints; a local layout is oci:FOLDER"
            )));
        };
        if sha256_of(digest).is_none() {
            return Err(Error::new(format!("`{digest}` is not a digest"))
                .help("write sha256: and 64 lower-case hex digits"));
        }
        // A tag beside the digest is for the reader alone, and skopeo refuses the pair.
        Ok(Self::Registry {
            repository: repository(without_tag(name))?,
            digest: digest.to_owned(),
        })
    }
}

impl Display for Base {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scratch => f.write_str("scratch"),
            Self::Local {
                path,
                archived,
                tag,
            } => {
                write!(
                    f,
                    "{}:{path}",
                    if *archived { "oci-archive" } else { "oci" }
                )?;
                tag.iter().try_for_each(|tag| write!(f, ":{tag}"))
            }
            Self::Registry { repository, digest } => write!(f, "{repository}@{digest}"),
        }
    }
}

impl Serialize for Base {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The hex digits of `sha256:...`, which are safe as a file's name.
pub fn sha256_of(digest: &str) -> Option<&str> {
    let is_hex = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    digest
        .strip_prefix("sha256:")
        .filter(|hex| hex.len() == 64 && hex.bytes().all(is_hex))
}

/// A colon before the last slash is a registry's port.
fn without_tag(name: &str) -> &str {
    name.rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or(name, |(name, _)| name)
}

/// The registry that a name starts with, if any: a word with a dot or a port, or localhost.
pub fn registry_of(name: &str) -> Option<&str> {
    let (first, _) = name.split_once('/')?;
    (first.contains(['.', ':']) || first == "localhost").then_some(first)
}

/// A repository's name, by the grammar of the distribution specification.
pub fn repository(text: &str) -> Result<String> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*$").expect("a fixed pattern")
    });
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[a-zA-Z0-9]+((\.|-+)[a-zA-Z0-9]+)*(:[0-9]{1,5})?$").expect("a fixed pattern")
    });
    let host = registry_of(text);
    let mut parts = text.split('/').skip(host.iter().count());
    // The limit of 255 leaves room for `-ppc64le`, and for the registry that a short name implies.
    if text.len() <= 224
        && host.is_none_or(|host| HOST.is_match(host))
        && parts.all(|part| PART.is_match(part))
    {
        return Ok(text.to_owned());
    }
    let help = if without_tag(text) == text && !text.contains('@') {
        "use up to 224 of a-z, 0-9 and `.`, `_`, `-` between them, as in \
             registry.example.org/team/app"
    } else {
        "leave out the tag, which `tags` sets"
    };
    Err(Error::new(format!("`{text}` cannot be an image's name")).help(help))
}

/// A tag, in which a version's `+` becomes `_`.
pub fn tag(text: &str) -> Result<String> {
    let tag = text.replace('+', "_");
    let is_legal = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    if (1..=128).contains(&tag.len()) && !tag.starts_with(['.', '-']) && tag.chars().all(is_legal) {
        return Ok(tag);
    }
    Err(
        Error::new(format!("`{text}` cannot be an image's tag")).help(
            "use up to 128 letters, digits, `_`, `.` and `-`, starting with neither of the \
               last two",
        ),
    )
}

/// A port as an image's config spells it: `80/tcp`.
pub fn port(text: &str) -> Result<String> {
    let lower = text.to_ascii_lowercase();
    let (number, protocol) = lower.split_once('/').unwrap_or((&lower, "tcp"));
    match (number.parse::<u16>(), protocol) {
        (Ok(number @ 1..), "tcp" | "udp" | "sctp") => Ok(format!("{number}/{protocol}")),
        _ => Err(Error::new(format!("`{text}` is not a port"))
            .help("write a number from 1 to 65535, with /udp or /sctp if it is not TCP")),
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(xship_base::testing::seeded(60))]
        #[test]
        #[ignore = "needs skopeo"]
        fn names_and_tags_are_legal_exactly_where_skopeo_says_so(
            name in r"(h\.example(:50)?/)?[ab0][ab0._-]{0,3}(/[abB][a_-]{0,3}b)?",
            text in r"[a1_.][aA1_.~-]{0,3}",
        ) {
            // skopeo reads the name before it looks for the file, and asks no registry.
            let source = format!("docker-archive:/nonexistent/x.tar:{name}:{text}");
            let said = Command::new("skopeo").args(["inspect", &source]).output().unwrap().stderr;
            let said = String::from_utf8_lossy(&said);
            let is_accepted = repository(&name).and(tag(&text)).is_ok();
            prop_assert_eq!(is_accepted, said.contains("no such file"), "{}", said);
        }
    }
}
