//! A release series, X.Y or X, and the name of its branch.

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
    /// `None` where one branch serves a whole major version.
    pub minor: Option<u64>,
}

impl Series {
    pub fn holds(self, version: &Version) -> bool {
        self.major == version.major && self.minor.is_none_or(|minor| minor == version.minor)
    }

    pub fn next(self) -> Self {
        Self {
            major: self.major.saturating_add(self.minor.is_none().into()),
            minor: self.minor.map(|minor| minor.saturating_add(1)),
        }
    }

    /// Its first version, with a pre-release such as `rc.0`.
    pub fn opening(self, pre: &'static str) -> Version {
        Version {
            pre: Prerelease::new(pre).expect("a fixed pre-release"),
            ..Version::new(self.major, self.minor.unwrap_or(0), 0)
        }
    }
}

impl FromStr for Series {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().trim_start_matches('v').trim_end_matches(".x");
        let numbers: Result<Vec<u64>, _> = text.split('.').map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[major]) => Ok(Self { major, minor: None }),
            Ok(&[major, minor]) => Ok(Self {
                major,
                minor: Some(minor),
            }),
            _ => Err("expected a major and a minor version, such as 1.4"),
        }
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.major)?;
        self.minor
            .iter()
            .try_for_each(|minor| write!(f, ".{minor}"))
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
            if marked.matches(MAJOR).count() != 1 || marked.matches(MINOR).count() > 1 {
                return Err(Error::new(
                    "`branch` must hold the major version once, and the minor at most once",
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

    /// The series whose branch releases a version.
    pub fn series_for(&self, version: &Version) -> Series {
        Series {
            major: version.major,
            minor: self.marked.contains(MINOR).then_some(version.minor),
        }
    }

    /// The series that a user means by X or X.Y.
    pub fn fit(&self, typed: Series) -> Result<Series> {
        let series = self.series_for(&typed.opening("rc.0"));
        if typed.minor.is_none() && series.minor.is_some() {
            let message = format!("`{typed}` lacks a minor version, which release branches have");
            return Err(Error::new(message).help(format!(
                "write it as {typed}.0, or leave the minor version out of `branch` under [git]"
            )));
        }
        Ok(series)
    }

    pub fn name_of(&self, series: Series) -> String {
        let name = self.marked.replace(MAJOR, &series.major.to_string());
        name.replace(MINOR, &series.minor.unwrap_or(0).to_string())
    }

    pub fn series_of(&self, branch: &str) -> Option<Series> {
        let found = self.matcher.captures(branch)?;
        Some(Series {
            major: found["major"].parse().ok()?,
            minor: found
                .name("minor")
                .map(|it| it.as_str().parse())
                .transpose()
                .ok()?,
        })
    }
}
