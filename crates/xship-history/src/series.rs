//! A release series, X.Y, and the name of its branch.

use std::fmt;
use std::str::FromStr;

use regex::Regex;
use semver::{Prerelease, Version};
use xship_base::error::{Context, Error, Result};
use xship_base::template;
use xship_project::config::{Config, Document};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Series {
    pub major: u64,
    pub minor: u64,
}

impl Series {
    pub fn of(version: &Version) -> Self {
        Self {
            major: version.major,
            minor: version.minor,
        }
    }

    pub fn next(self) -> Self {
        Self {
            minor: self.minor.saturating_add(1),
            ..self
        }
    }

    /// X.Y.0 with a pre-release such as `rc.0`.
    pub fn opening(self, pre: &'static str) -> Version {
        Version {
            pre: Prerelease::new(pre).expect("a fixed pre-release"),
            ..Version::new(self.major, self.minor, 0)
        }
    }
}

impl FromStr for Series {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.trim().trim_start_matches('v').split_once('.');
        numbers
            .and_then(|(major, minor)| {
                Some(Self {
                    major: major.parse().ok()?,
                    minor: minor.parse().ok()?,
                })
            })
            .ok_or("expected a major and a minor version, such as 1.4")
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

const MAJOR: &str = "\u{1}";
const MINOR: &str = "\u{2}";

/// How release branches are spelled.
pub struct BranchPattern {
    marked: String,
    matcher: Regex,
}

impl BranchPattern {
    pub fn of(config: &Document<Config>) -> Result<Self> {
        let mut marked = format!("release-{MAJOR}.{MINOR}");
        if let Some(text) = &config.git.branch {
            marked = template::render_string(text.trim(), &config.at(text), |name| match name {
                "major" => Ok(MAJOR.to_owned()),
                "minor" => Ok(MINOR.to_owned()),
                _ => Err(Error::unknown("variable", name, ["major", "minor"])),
            })?;
            if [MAJOR, MINOR].map(|mark| marked.matches(mark).count()) != [1, 1] {
                return Err(Error::new(
                    "`branch` must hold the major and the minor version, once each",
                )
                .at(config.at(text))
                .help("for example: branch = \"release-{{ major }}.{{ minor }}\""));
            }
        }
        let expression = regex::escape(&marked)
            .replace(MAJOR, "(?<major>[0-9]+)")
            .replace(MINOR, "(?<minor>[0-9]+)");
        let matcher = Regex::new(&format!("^{expression}$")).context(|| "cannot use `branch`")?;
        Ok(Self { marked, matcher })
    }

    pub fn name_of(&self, series: Series) -> String {
        self.marked
            .replace(MAJOR, &series.major.to_string())
            .replace(MINOR, &series.minor.to_string())
    }

    pub fn series_of(&self, branch: &str) -> Option<Series> {
        let found = self.matcher.captures(branch)?;
        Some(Series {
            major: found["major"].parse().ok()?,
            minor: found["minor"].parse().ok()?,
        })
    }
}
