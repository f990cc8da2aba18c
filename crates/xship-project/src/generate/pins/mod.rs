//! Keeps every mention of a pinned version in line with build/pins.toml.

mod digest;
mod images;
mod mentions;
mod pattern;
mod search;
mod text;
mod version;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Problems, Result, Source};
use xship_base::files::{self, TEXT_LIMIT};

use super::outcome::{Mode, Outcome};
use super::step::Step;
use super::sync::{self, Change};
use crate::config::pins::{Pin, Pins};
use crate::config::{Document, Text};
use crate::project::Project;
use mentions::Wanted;
use version::Version;

pub(super) fn changes(project: &Project, problems: &mut Problems) -> Vec<Change> {
    let mut wanted = Vec::new();
    for (name, pin) in &project.pins.0 {
        let version = Version::parse(&pin.version);
        let version = version.map_err(|error| error.at(project.pins.at(&pin.version)));
        // A version that is only substituted may be any text.
        if let Some(version) = (!pin.refs.is_empty())
            .then(|| problems.record(version))
            .flatten()
        {
            wanted.push(Wanted {
                name,
                refs: &pin.refs,
                version,
            });
        }
    }
    let changes = mentions::changes(project, &project.pins, &wanted, &[], problems);
    images::check(project, &changes, problems);
    changes
}

/// Moves one pin, in build/pins.toml and at each of its mentions, or changes nothing.
///
/// `record` gets the new version and the file's new text, and may add checksums to that.
pub fn set(
    project: &Project,
    name: &str,
    version: &str,
    record: impl FnOnce(&str, String) -> Result<String>,
) -> Result<Outcome> {
    let (name, pin) = find(project, name)?;
    let version = Version::parse(version)?.replacing(&pin.version);
    let mut problems = Problems::default();
    let new = version.spelled_like(pin.version.trim());
    if new != pin.version.trim() {
        problems.record(digest::check_config(project, name));
    }
    if version::without_digest(&pin.version) != pin.version.as_str()
        && version::without_digest(&new) == new
    {
        return Err(
            Error::new(format!("the pin `{name}` would lose its digest"))
                .at(project.pins.at(&pin.version))
                .help(format!(
                    "give both: `cargo xtask pins set {name} {new}@sha256:DIGEST`"
                )),
        );
    }
    let mut changes = mentions::changes(
        project,
        &project.pins,
        &[Wanted {
            name,
            refs: &pin.refs,
            version,
        }],
        &[],
        &mut problems,
    );

    // The loaded text has lost its CRLFs and its byte-order mark, which the file must keep.
    let path = Utf8Path::new(Pins::PATH);
    let mut text = files::read_exact_text(project.root(), path, TEXT_LIMIT)?;
    let body = text.trim_start_matches('\u{feff}');
    let exact = Document::<Pins>::parse(
        Source::new(Pins::PATH, files::mend_cr_line_ends(body.to_owned())),
        &mut problems,
    )?;
    if let Some(old) = exact.version(name) {
        let (at, mark) = (exact.at(old), text.len() - body.len());
        let quote = if at.text().starts_with('\'') {
            '\''
        } else {
            '"'
        };
        let value = format!("{quote}{new}{quote}");
        text.replace_range(mark + at.span.start..mark + at.span.end, &value);
    }
    if problems.is_empty() {
        text = record(&new, text)?;
    }
    changes.extend(sync::file(
        project.root(),
        Step::Pins,
        path,
        text.into_bytes(),
    )?);
    Ok(Outcome::settle(project, Mode::Write, changes, problems))
}

/// Each file that `bump.refs` finds the release's version in, with its text for the version `new`.
/// The changelogs are left alone, since they must name old versions.
pub fn release_mentions(
    project: &Project,
    old: &str,
    new: &str,
    changelogs: &[Utf8PathBuf],
) -> Result<Vec<(Utf8PathBuf, String)>> {
    let wanted = Wanted {
        name: "version",
        refs: &project.config.bump.refs,
        version: Version::parse(new)?.replacing(old),
    };
    let mut problems = Problems::default();
    let changes = mentions::changes(
        project,
        &project.config,
        &[wanted],
        changelogs,
        &mut problems,
    );
    problems.finish()?;
    let texts = changes.into_iter().map(|Change { path, new, .. }| {
        let bytes = new.map(|new| new.bytes().to_vec()).unwrap_or_default();
        let text = String::from_utf8(bytes).map_err(|_| {
            Error::new(format!("{path} names the version, but is not UTF-8"))
                .help("save it as UTF-8")
        })?;
        Ok((project.root().join(path), text))
    });
    texts.collect()
}

pub fn find<'a>(project: &'a Project, name: &str) -> Result<(&'a Text, &'a Pin)> {
    let pins = &project.pins.0;
    pins.get_key_value(name).ok_or_else(|| {
        if pins.is_empty() {
            Error::new(format!("unknown pin `{name}`"))
                .help(format!("add `[{name}]` with a `version` to {}", Pins::PATH))
        } else {
            Error::unknown("pin", name, pins.keys())
        }
    })
}
