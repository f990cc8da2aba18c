//! Refuses a release that would not upgrade cleanly from the last one that was tagged.

use xship_base::error::{Error, Problems, Result};
use xship_base::git::{Git, ReleaseTag};
use xship_package::model::version::check_order;
use xship_package::model::{Format, InstallPath, RelationKind};

use super::earlier::{self, Footprint, Installed};
use crate::plan::{Plan, Request, Spec};
use crate::project::{Project, Session};

pub fn check(session: &Session, project: &Project, request: &Request, plan: &Plan) -> Result<()> {
    let formats: Vec<Format> = plan.specs.iter().map(|spec| spec.id.format).collect();
    let git = Git::discover(project.root()).filter(|_| plan.stamp.commit.is_some());
    let (Some(git), Some(&arch)) = (git, plan.targets.keys().next()) else {
        return Ok(());
    };
    if !formats.iter().any(|format| format.is_managed()) {
        return Ok(());
    }
    let mut tags = git.release_tags(&project.config.tag_pattern()?, "--merged=HEAD")?;
    let mut problems = Problems::default();
    if !request.snapshot {
        let versions = tags.iter().map(|tag| &tag.version);
        problems.record(check_order(&formats, &plan.version, versions));
    }
    // Most machines have the last stable release, and some a later pre-release.
    tags.retain(|tag| tag.version < plan.version);
    let stable = tags.iter().rfind(|tag| tag.version.pre.is_empty());
    let specs: Vec<&Spec> = plan
        .specs
        .iter()
        .filter(|spec| {
            spec.id.format.is_managed() && spec.id.arch.one().is_none_or(|own| own == arch)
        })
        .collect();
    for tag in stable
        .into_iter()
        .chain(tags.last().filter(|tag| !tag.version.pre.is_empty()))
    {
        let old = match earlier::footprints(session, project, &git, tag, arch) {
            Ok(old) => old,
            // Nothing can mend an old tag, so this must not stop every later release.
            Err(error) => {
                let unchecked = |text: &str| format!("cannot compare with {}: {text}", tag.name);
                let warning = Error::new(unchecked(&error.to_string()));
                session
                    .reporter
                    .warn(warning.help("try an upgrade from that release by hand"));
                continue;
            }
        };
        for spec in &specs {
            let old: Vec<&Footprint> = old
                .iter()
                .filter(|old| old.format == spec.id.format)
                .collect();
            let upgrade = Upgrade { tag, old, spec };
            upgrade.check_kinds(&mut problems);
            problems.record(upgrade.check_takeovers());
            problems.record(upgrade.check_config_moves(&specs));
        }
    }
    problems.finish()
}

struct Upgrade<'a> {
    tag: &'a ReleaseTag,
    /// The tag's packages in the format.
    old: Vec<&'a Footprint>,
    spec: &'a Spec,
}

impl Upgrade<'_> {
    /// The earlier packages whose files this one takes the place of.
    fn predecessors(&self) -> impl Iterator<Item = &Footprint> {
        self.old.iter().copied().filter(|old| {
            old.package == self.spec.id.name.as_str()
                || self
                    .spec
                    .lifecycle
                    .upgrade
                    .predecessors
                    .contains(&old.package)
        })
    }

    fn had(&self, path: &str) -> Option<Installed> {
        self.predecessors()
            .find_map(|old| old.paths.get(path).copied())
    }

    /// dpkg keeps a folder where a link is now shipped, and the reverse. rpm refuses to upgrade.
    fn check_kinds(&self, problems: &mut Problems) {
        let Spec {
            id,
            entries,
            lifecycle,
            ..
        } = self.spec;
        for entry in entries {
            let change = match (self.had(entry.path.as_str()), Installed::of(entry)) {
                (Some(Installed::Folder), Installed::Link) => "a folder, and is now a link",
                (Some(Installed::Link), Installed::Folder) => "a link, and is now a folder",
                (Some(Installed::Folder), Installed::File | Installed::Config)
                    if id.format == Format::Rpm =>
                {
                    "a folder, and is now a file"
                }
                _ => continue,
            };
            if lifecycle.scripts_mention(entry.path.as_str()) {
                continue;
            }
            let script = if id.format == Format::Deb {
                "preinst"
            } else {
                "pretrans"
            };
            let (path, tag) = (&entry.path, &self.tag.name);
            let message = format!(
                "in {tag}, {path} was {change}, which a {} cannot upgrade",
                id.format
            );
            problems.push(Error::new(message).help(format!(
                "install it under another name, or move the old one away in {}s/{}/{script}",
                id.format, id.name
            )));
        }
    }

    /// dpkg refuses to overwrite another package's file, unless it is told that the file has moved.
    fn check_takeovers(&self) -> Result<()> {
        let Spec {
            id, entries, meta, ..
        } = self.spec;
        let strangers = self.old.iter().filter(|old| {
            id.format == Format::Deb
                && self.predecessors().all(|own| own.package != old.package)
                && !meta
                    .relations
                    .mentions(RelationKind::Conflicts, &old.package)
        });
        for old in strangers {
            let mut paths = entries
                .iter()
                .filter(|entry| !entry.is_folder())
                .map(|entry| &entry.path);
            let moved = |path: &&InstallPath| {
                old.paths.contains_key(path.as_str()) && self.had(path.as_str()).is_none()
            };
            if let Some(path) = paths.find(moved) {
                let (from, to, tag) = (&old.package, &id.name, &self.tag.name);
                let message = format!(
                    "in {tag}, {path} belonged to {from}, so {to} could not be installed over it"
                );
                let version = id.version.with_epoch(Format::Deb);
                return Err(Error::new(message)
                    .help(format!("add replaces = [\"{from} < {version}\"] to {to}")));
            }
        }
        Ok(())
    }

    /// Where one config file goes and another comes, only the author knows whether it is a move.
    fn check_config_moves(&self, specs: &[&Spec]) -> Result<()> {
        let Spec {
            id,
            entries,
            lifecycle,
            ..
        } = self.spec;
        let siblings = || specs.iter().filter(|spec| spec.id.format == id.format);
        let is_accounted_for = |path: &str| {
            lifecycle.scripts_mention(path)
                || siblings().any(|spec| {
                    spec.position(path).is_ok()
                        || spec.lifecycle.upgrade.moves().any(|[old, _]| old == path)
                })
        };
        let gone: Vec<InstallPath> = self
            .predecessors()
            .flat_map(|old| &old.paths)
            .filter(|(path, kind)| **kind == Installed::Config && !is_accounted_for(path))
            .filter_map(|(path, _)| path.parse().ok())
            .collect();
        let new = entries
            .iter()
            .filter(|entry| entry.is_config())
            .map(|entry| &entry.path);
        let new = new.filter(|path| {
            self.had(path.as_str()).is_none() && !lifecycle.upgrade.origins.contains_key(*path)
        });
        let pairs = new.flat_map(|new| gone.iter().map(move |old| (old, new)));
        let likeliest = pairs
            .filter(|(old, new)| reader_of(old) == reader_of(new))
            .min_by_key(|(old, new)| old.name() != new.name());
        likeliest.map_or(Ok(()), |(old, new)| {
            let message = format!("{old} is gone since {}, and {new} is new", self.tag.name);
            Err(Error::new(message).help(format!(
                "if it has moved, add was = \"{old}\" to its entry, so that edits follow; if not, was = \"\""
            )))
        })
    }
}

/// The other program that reads a config file in one of its own folders, as cron does /etc/cron.d.
fn reader_of(path: &InstallPath) -> Option<&str> {
    let folder: InstallPath = path.split().0.parse().ok()?;
    let is_general =
        ["/etc", "/etc/default", "/etc/sysconfig", "/etc/opt"].contains(&folder.as_str());
    let name = path.relative().split('/').nth(1)?.split('.').next();
    name.filter(|_| folder.is_shared_folder() && !is_general)
}
