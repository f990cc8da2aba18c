//! Runs git without the user's settings that change its output, and reads HEAD and the tags.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use semver::Version;

use crate::error::Result;
use crate::process::Call;
use crate::version::two_part;

#[derive(Clone, Debug)]
pub struct Git {
    dir: Utf8PathBuf,
}

impl Git {
    /// The repository that holds `dir`, if there is one.
    pub fn discover(dir: &Utf8Path) -> Option<Self> {
        dir.ancestors()
            .any(|folder| folder.join(".git").exists())
            .then(|| Self {
                dir: dir.to_owned(),
            })
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command
            .current_dir(&self.dir)
            .stdin(Stdio::null())
            .env("LC_ALL", "C")
            .arg("--no-pager");
        for setting in [
            "color.ui=false",
            "column.ui=never",
            "core.quotePath=false",
            "i18n.logOutputEncoding=UTF-8",
            "log.showSignature=false",
        ] {
            command.args(["-c", setting]);
        }
        command
    }

    pub fn call<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Call {
        Call::of(self.command()).args(args)
    }

    /// What a git command prints, without the final newline.
    pub fn read<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<String> {
        self.call(args).read().map_err(|error| {
            if error.to_string().starts_with("cannot run") {
                return error.help("the workspace is in a git repository, so install git");
            }
            error
        })
    }

    /// The checked-out commit; `None` before the first one.
    pub fn head(&self) -> Result<Option<Commit>> {
        let line = self.read([
            "log",
            "-1",
            "--ignore-missing",
            "--format=%H %ct",
            "HEAD",
            "--",
        ])?;
        Ok(line.split_once(' ').and_then(|(id, time)| {
            Some(Commit {
                id: id.to_owned(),
                time: time.parse().ok()?,
            })
        }))
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(self.read(["rev-parse", "--is-shallow-repository"])? == "true")
    }

    /// Lists the release tags that pass a filter such as `--merged=HEAD`, lowest version first.
    pub fn release_tags(&self, pattern: &TagPattern, filter: &str) -> Result<Vec<ReleaseTag>> {
        let mut tags: Vec<_> = self
            .read(["tag", "--list", filter])?
            .lines()
            .filter_map(|name| {
                Some(ReleaseTag {
                    version: pattern.version_of(name)?,
                    name: name.to_owned(),
                })
            })
            .collect();
        tags.sort();
        Ok(tags)
    }
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: String,
    /// The committer's time, in seconds since 1970.
    pub time: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReleaseTag {
    pub version: Version,
    pub name: String,
}

/// How release tags are spelled: text around a version.
#[derive(Clone, Debug)]
pub struct TagPattern {
    pub prefix: String,
    pub suffix: String,
    /// Whether a patch number of 0 is left out, as in `v51.0`.
    pub has_two_parts: bool,
}

impl TagPattern {
    pub fn name_of(&self, version: &Version) -> String {
        let version = if self.has_two_parts {
            two_part(version)
        } else {
            version.to_string()
        };
        format!("{}{version}{}", self.prefix, self.suffix)
    }

    pub fn version_of(&self, tag: &str) -> Option<Version> {
        let text = tag.strip_prefix(&self.prefix)?.strip_suffix(&self.suffix)?;
        let (numbers, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let short = self.has_two_parts.then(|| format!("{numbers}.0{rest}"));
        text.parse().ok().or_else(|| short?.parse().ok())
    }
}
