//! The breaking changes that the config accepts.

use std::collections::BTreeSet;

use semver::Version;
use xship_base::error::{Error, Problems, Result, closest};
use xship_base::version::parse_semver;
use xship_project::config::diff::Accept;
use xship_project::project::{CONFIG_PATH, Project};

use super::change::Change;

/// How many changes an error names.
const MOST_NAMED: usize = 20;

/// Each entry of `diff.accept`, with its version.
pub fn entries(project: &Project) -> Result<Vec<(Version, &Accept)>> {
    let (mut entries, mut problems) = (Vec::new(), Problems::default());
    for entry in &project.config.diff.accept {
        let version = parse_semver(entry.release.trim());
        let version = version.map_err(|error| error.at(project.config.at(&entry.release)));
        entries.extend(problems.record(version).map(|version| (version, entry)));
    }
    problems.finish().map(|()| entries)
}

/// Marks the accepted changes, and returns the error for the other breaking ones, if any.
///
/// `versions` gives the versions that an entry may name for a package: the release's first.
pub fn settle(
    project: Option<&Project>,
    changes: &mut [Change],
    versions: impl Fn(&str) -> Vec<Version>,
) -> Result<Option<Error>> {
    let entries = project.map(entries).transpose()?.unwrap_or_default();
    let (mut refused, mut lines, mut hints) = (BTreeSet::new(), Vec::new(), Vec::new());
    for change in changes.iter_mut().filter(|it| it.difference.breaking) {
        let versions = versions(&change.package);
        let is_current = |named: &Version| versions.iter().any(|it| is_named(it, named));
        let current = entries.iter().filter(|(named, _)| is_current(named));
        let entry = current.clone().find(|(_, it)| it.id.trim() == change.id);
        change.accepted = entry.map(|(_, it)| it.why.trim().to_owned());
        if entry.is_some() || !refused.insert(change.id.clone()) || lines.len() == MOST_NAMED {
            continue;
        }
        let version = versions
            .first()
            .map_or("VERSION".to_owned(), Version::to_string);
        let id = toml::Value::from(change.id.as_str());
        lines.push(format!(
            "  {{ id = {id}, in = \"{version}\", why = \"...\" }},\n"
        ));
        if let Some((named, _)) = entries.iter().find(|(_, it)| it.id.trim() == change.id) {
            hints.push(format!("\nthe entry for {id} holds only for {named}"));
        } else if let Some(near) = closest(&change.id, current.map(|(_, it)| it.id.trim())) {
            hints.push(format!(
                "\nthe entry for `{near}` is close to {id}, but not the same"
            ));
        }
    }
    let config = project.map_or(CONFIG_PATH, |it| &it.config.source.name);
    let message = match refused.len() {
        0 => return Ok(None),
        1 => format!(
            "a breaking change is not accepted: {}",
            refused.first().expect("one")
        ),
        count => format!("{count} breaking changes are not accepted"),
    };
    Ok(Some(
        Error::new(message.replace(char::is_control, "?")).help(format!(
            "undo what is a mistake, and list what is meant under [diff] in {config}:\n\
         accept = [\n{}]{}",
            lines.concat(),
            hints.concat()
        )),
    ))
}

/// An entry for a release also holds for its pre-releases.
fn is_named(version: &Version, named: &Version) -> bool {
    let core = |it: &Version| (it.major, it.minor, it.patch);
    version == named
        || core(version) == core(named)
            && !version.pre.is_empty()
            && named.pre.is_empty()
            && named.build.is_empty()
}
