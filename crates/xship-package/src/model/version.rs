//! A semver version as each format spells it.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::Serialize;
use xship_base::error::{Error, Result};

use super::Variant;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Version {
    pub epoch: u32,
    pub semver: semver::Version,
    pub revision: Revision,
}

impl Version {
    /// With no epoch, and the first revision.
    pub fn plain(semver: &semver::Version) -> Self {
        Self {
            epoch: 0,
            semver: semver.clone(),
            revision: Revision::default(),
        }
    }
}

/// A version in the forms that one format gives it.
pub struct VersionText {
    /// Without epoch and revision.
    pub upstream: String,
    pub with_epoch: String,
    /// With epoch and revision.
    pub full: String,
    pub in_file_name: String,
}

impl VersionText {
    /// For a format that has no epoch or revision.
    pub fn semver(version: &Version) -> Self {
        let text = version.semver.to_string();
        Self {
            in_file_name: text.replace('+', "_"),
            upstream: text.clone(),
            with_epoch: text.clone(),
            full: text,
        }
    }

    /// `[EPOCH:]VERSION-REVISION`, where `~` sorts a pre-release before its release.
    ///
    /// Forges rename files with `~` or `+`, so in a file's name these become `.` and `plus`.
    pub fn with_tilde(version: &Version, plus: &str) -> Self {
        let Version {
            epoch,
            semver,
            revision,
        } = version;
        let mut upstream = format!("{}.{}.{}", semver.major, semver.minor, semver.patch);
        for (mark, text) in [("~", semver.pre.as_str()), ("+", semver.build.as_str())] {
            if !text.is_empty() {
                let words: Vec<_> = text
                    .split(['-', '.'])
                    .filter(|word| !word.is_empty())
                    .collect();
                upstream.extend([mark, &words.join(".")]);
            }
        }
        let with_epoch = match epoch {
            0 => upstream.clone(),
            _ => format!("{epoch}:{upstream}"),
        };
        Self {
            in_file_name: format!("{upstream}-{revision}")
                .replace('~', ".")
                .replace('+', plus),
            full: format!("{with_epoch}-{revision}"),
            upstream,
            with_epoch,
        }
    }
}

/// Reads the text of a version piece by piece, to compare it.
pub struct Scanner<'a>(pub &'a str);

impl<'a> Scanner<'a> {
    /// The epoch, the version and the revision in `[EPOCH:]VERSION[-REVISION]`.
    pub fn parts(text: &'a str) -> [Self; 3] {
        let (epoch, rest) = text.split_once(':').unwrap_or(("0", text));
        let (version, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
        [epoch, version, revision].map(Self)
    }

    /// Whether the text has that form, with only letters, digits and `extra` after the epoch.
    pub fn is_version(text: &'a str, extra: &str) -> bool {
        let [epoch, version, revision] = Self::parts(text).map(|part| part.0);
        let is_legal = |c: char| c.is_ascii_alphanumeric() || extra.contains(c);
        epoch.bytes().all(|byte| byte.is_ascii_digit())
            && epoch.parse::<i32>().is_ok()
            && version.starts_with(|c: char| c.is_ascii_digit())
            && !text.ends_with('-')
            && version.chars().chain(revision.chars()).all(is_legal)
    }

    /// Takes the leading characters that `accept` likes.
    pub fn take(&mut self, accept: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self
            .0
            .split_at(self.0.find(|c| !accept(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    /// Takes a number of any length, in a form that sorts by its value.
    pub fn take_number(&mut self) -> (usize, &'a str) {
        let digits = self.take(|c| c.is_ascii_digit()).trim_start_matches('0');
        (digits.len(), digits)
    }
}

/// Debian's revision and rpm's release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Revision(String);

impl Revision {
    /// With the variant's name after it, as in `1.el8`.
    pub fn of(self, variant: Variant) -> Self {
        Self(self.0 + &variant.suffix().replace(['-', '_'], "."))
    }
}

impl Default for Revision {
    fn default() -> Self {
        Self("1".to_owned())
    }
}

impl FromStr for Revision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.is_empty()
            || text.contains("..")
            || !text
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+.~".contains(c))
        {
            return Err(Error::new(format!("`{text}` cannot be a revision"))
                .help("use letters, digits, `+`, `.` and `~`, as in \"1\" or \"1.el9\""));
        }
        Ok(Self(text.to_owned()))
    }
}

impl Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
