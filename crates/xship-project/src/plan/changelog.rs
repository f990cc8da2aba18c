//! Which changelog each package ships, and the history that its deb and rpm take from it.

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::Utf8PathBuf;
use jiff::tz::TimeZone;
use semver::Version;
use xship_base::error::Source;
use xship_package::model::{Change, Format};

use super::describe::source_crate;
use super::members;
use super::scope::{Planner, Scope};
use super::subject::Subject;
use crate::changelog::{Section, place};
use crate::project::Project;
use crate::workspace::crate_dir;

/// Older versions stay in the full changelog, which is shipped beside.
const MOST_VERSIONS: usize = 20;

/// The one that the config names, else the one in a usual place.
pub fn shipped_by(subject: &Subject) -> Option<Arc<Source>> {
    let planner = subject.scope.planner;
    if let Some(text) = &subject.table.changelog {
        let read = |path: &str| subject.if_present(path, || planner.sources.text(path.into()));
        return subject.scope.parse(text, read).flatten();
    }
    let root = source_crate(subject).map(|_| planner.project.root());
    let path = place::find(subject.member.krate.map(crate_dir), root)?;
    planner.record(planner.sources.text(&path))
}

/// The changelogs that follow the release's version, each with the packages that ship it.
/// The workspace's own is among them even if no package does.
pub fn changelogs(project: &Project) -> BTreeMap<Utf8PathBuf, Vec<String>> {
    let root = project.root();
    let planner = Planner::new(project, Default::default());
    let members = members::all(&planner, None);
    let real = |path: Utf8PathBuf| path.canonicalize_utf8().unwrap_or(path);
    let mut found = BTreeMap::<_, Vec<_>>::new();
    found.extend(place::find(None, Some(root)).map(|path| (real(path), Vec::new())));
    for member in members
        .iter()
        .filter(|member| member.table.version.is_none())
    {
        for format in Format::DEFAULT {
            let scope = Scope::new(&planner)
                .with("name", &member.name)
                .with("format", format);
            let path = match &member.keys(format).changelog {
                Some(text) => scope.text(text).map(|path| root.join(path)),
                None => place::find(member.krate.map(crate_dir), Some(root)),
            };
            if let Some(path) = path {
                let packages = found.entry(real(path)).or_default();
                packages.push(member.name.to_string());
                packages.dedup();
            }
        }
    }
    found
}

/// The history up to `current`, newest first and starting with `current` at `time`.
pub fn changes(written: &[Section], current: &Version, time: i64) -> Vec<Change> {
    let mut sections = BTreeMap::<&Version, Option<&Section>>::from([(current, None)]);
    for section in written.iter().rev() {
        let version = section
            .version
            .as_ref()
            .filter(|&version| version <= current);
        sections.extend(version.map(|version| (version, Some(section))));
    }
    // Both formats demand dates that fall strictly from entry to entry.
    let mut latest = time + 1;
    let dated = sections
        .into_iter()
        .rev()
        .take(MOST_VERSIONS)
        .map(|(version, section)| {
            let date = section
                .and_then(|section| section.date)
                .filter(|_| version != current);
            let noon = date.and_then(|date| TimeZone::UTC.to_timestamp(date.at(12, 0, 0, 0)).ok());
            latest = noon
                .map_or(latest, |noon| noon.as_second())
                .min(latest - 1)
                .max(0);
            let items = section
                .iter()
                .flat_map(|it| &it.entries)
                .filter(|entry| entry.is_item);
            let mut notes: Vec<_> = items.map(|entry| entry.words.clone()).collect();
            if notes.is_empty() {
                notes.push(format!("Release {version}."));
            }
            Change {
                version: version.clone(),
                time: latest,
                notes,
            }
        });
    dated.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_usual_styles_of_heading() {
        let markdown = "# Changes\n## Unreleased\n- not yet\n## 2.0.0\n- later\n\
                        ## [1.1.0] - 2024-03-01\n### Fixed\n- a `b`\n  c\n\
                        ## Notes\n- stray\n\nv1.0.0 (2025-01-01)\n===\n* first\n";
        let written = crate::changelog::Changelog::parse(markdown).sections;
        let changes = changes(&written, &Version::new(1, 2, 0), 1_800_000_000);
        let read: Vec<_> = changes
            .iter()
            .map(|change| {
                (
                    change.version.to_string(),
                    change.time,
                    change.notes.join("|"),
                )
            })
            .collect();
        let expected = [
            ("1.2.0", 1_800_000_000, "Release 1.2.0."),
            ("1.1.0", 1_709_294_400, "a b c"),
            ("1.0.0", 1_709_294_399, "first"),
        ];
        assert_eq!(
            read,
            expected.map(|(version, time, notes)| (version.to_owned(), time, notes.to_owned()))
        );
    }
}
