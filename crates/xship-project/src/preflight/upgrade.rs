//! Refuses a release that would not upgrade cleanly from the last one that was tagged.

use xship_base::error::{Error, Problems, Result};
use xship_base::git::Git;
use xship_package::formats::{Manager, check_order};
use xship_package::manager::SharedFiles;
use xship_package::model::{Format, InstallPath, RelationKind};

use super::earlier::{self, Footprint, Installed};
use super::tags::{self, Tagged};
use crate::plan::{PackageSpec, Plan, Request};
use crate::project::{Project, Session};

pub fn check(session: &Session, project: &Project, request: &Request, plan: &Plan) -> Result<()> {
    let specs: Vec<&PackageSpec> = plan
        .packages()
        .filter(|it| it.manager().is_some())
        .collect();
    let git = Git::discover(project.root());
    let Some(git) = git.filter(|_| plan.stamp.commit.is_some() && !specs.is_empty()) else {
        return Ok(());
    };
    let mut tags = earlier_tags(session, project, &git, plan)?;
    let mut problems = Problems::default();
    if !request.snapshot {
        let formats: Vec<Format> = specs.iter().map(|spec| spec.id.format).collect();
        let versions = tags.iter().map(|tagged| &tagged.tag.version);
        problems.record(check_order(&formats, &plan.version, versions));
    }
    // Most machines have the last stable release, and some a later pre-release.
    tags.retain(|tagged| tagged.tag.version < plan.version);
    let is_stable = |tagged: &&Tagged| tagged.tag.version.pre.is_empty();
    let stable = tags.iter().rfind(is_stable);
    for tagged in stable
        .into_iter()
        .chain(tags.last().filter(|it| !is_stable(it)))
    {
        let (tag, commit) = (&tagged.tag, tags::commit(session, project, &git, tagged)?);
        let footprints = earlier::footprints(session, project, &git, tag, &commit, plan);
        let footprints = footprints.unwrap_or_else(|error| {
            // Nothing can mend an old tag, so this must not stop every later release.
            let warning = Error::new(format!("cannot compare with {}: {error}", tag.name));
            session
                .reporter
                .warn(warning.help("try an upgrade from that release by hand"));
            Vec::new()
        });
        for (spec, manager) in specs
            .iter()
            .filter_map(|spec| Some((spec, spec.manager()?)))
        {
            let upgrade = Upgrade {
                tag: &tag.name,
                old: footprints.iter().filter(|old| old.fits(&spec.id)).collect(),
                spec,
                manager,
                is_imported: project.imported,
            };
            upgrade.check_kinds(&mut problems);
            problems.record(upgrade.check_rename());
            problems.record(upgrade.check_takeovers());
            problems.record(upgrade.check_config_moves(&specs));
        }
    }
    problems.finish()
}

/// The release tags in HEAD's history, lowest first. A clone that has none asks its remote.
fn earlier_tags(
    session: &Session,
    project: &Project,
    git: &Git,
    plan: &Plan,
) -> Result<Vec<Tagged>> {
    let local = git.release_tags(&project.config.tag_pattern()?, "--merged=HEAD")?;
    let is_enough = local
        .iter()
        .any(|tag| tag.version < plan.version && tag.version.pre.is_empty());
    let tagged = local.into_iter().map(|tag| Tagged {
        object: format!("refs/tags/{}", tag.name),
        tag,
    });
    let mut all: Vec<Tagged> = tagged.collect();
    if !is_enough {
        let remote = tags::unfetched(session, project, git).map_err(|error| {
            let message = format!("cannot compare with the last release: {error}");
            Error::new(message).help("run `git fetch --unshallow --tags`, or use fetch-depth: 0")
        })?;
        all.extend(
            remote
                .into_iter()
                .filter(|tagged| tagged.tag.version < plan.version),
        );
        all.sort_by(|a, b| a.tag.cmp(&b.tag));
    }
    Ok(all)
}

struct Upgrade<'a> {
    tag: &'a str,
    /// The tag's packages for the same format and machine.
    old: Vec<&'a Footprint>,
    spec: &'a PackageSpec,
    manager: Manager,
    is_imported: bool,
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

    /// Where a path changes its kind, a package manager keeps the old thing, fails, or loses edits.
    fn check_kinds(&self, problems: &mut Problems) {
        use Installed::{Config, File, Folder, Link};
        let (id, manager) = (&self.spec.id, self.manager);
        let (script, first_slot) = manager.script_rules().slots[0];
        for entry in &self.spec.entries {
            let path = entry.path.as_str();
            let change = match (self.had(path), Installed::of(entry)) {
                (Some(Folder), Link) => "a folder, and is now a link",
                (Some(Link), Folder) => "a link, and is now a folder",
                (Some(Folder), File | Config) if !manager.layout().replaces_folder_with_file => {
                    "a folder, and is now a file"
                }
                (Some(Config), File | Folder | Link) => "a config file, and now is not",
                _ => continue,
            };
            if self
                .spec
                .lifecycle
                .scripts_naming(path)
                .all(|slot| slot != first_slot)
            {
                let Self { tag, .. } = self;
                let (format, name) = (id.format, &id.name);
                let message =
                    format!("in {tag}, {path} was {change}, which a {format} cannot upgrade");
                problems.push(Error::new(message).help(format!(
                    "install it under another name, or move the old one away in \
                     {format}s/{name}/{script}"
                )));
            }
        }
    }

    /// A transitional package works only if it is newer than the package that it stands in for.
    fn check_rename(&self) -> Result<()> {
        let (id, heir) = (&self.spec.id, self.spec.stands_for.as_ref());
        let version = id.full_version();
        let is_newer = |old: &&Footprint| {
            self.manager
                .compare_versions(&old.version, &version)
                .is_gt()
        };
        let Some((heir, old)) = heir.zip(self.predecessors().find(is_newer)) else {
            return Ok(());
        };
        let (name, was) = (&id.name, &old.version);
        let message =
            format!("{name} was at {was}, so it would not be upgraded to {heir} {version}");
        Err(Error::new(message).help(format!("give {heir} a higher `epoch` than {name} had")))
    }

    /// A file of another package is not overwritten, unless this one says that the file has moved.
    fn check_takeovers(&self) -> Result<()> {
        let spec = self.spec;
        let strangers = self.old.iter().filter(|old| {
            self.manager.layout().shared_files == SharedFiles::IfReplaced
                && self.predecessors().all(|own| own.package != old.package)
                && !spec
                    .meta
                    .relations
                    .mentions(RelationKind::Conflicts, &old.package)
        });
        for old in strangers {
            let files = spec.entries.iter().filter(|entry| !entry.is_folder());
            let moved = |path: &&str| old.paths.contains_key(*path) && self.had(path).is_none();
            if let Some(path) = files.map(|entry| entry.path.as_str()).find(moved) {
                let (from, to, tag) = (&old.package, &spec.id.name, self.tag);
                let version = spec.id.version_text().with_epoch;
                return Err(self.refusal(
                    format!("in {tag}, {path} belonged to {from}, so {to} could not be installed"),
                    format!("add replaces = [\"{from} < {version}\"] to {to}"),
                ));
            }
        }
        Ok(())
    }

    /// Where one config file goes and another comes, only the author knows whether it is a move.
    fn check_config_moves(&self, specs: &[&PackageSpec]) -> Result<()> {
        let (id, lifecycle) = (&self.spec.id, &self.spec.lifecycle);
        let siblings = specs.iter().filter(|spec| {
            let arches = spec.id.arch.one().zip(id.arch.one());
            (spec.id.format, spec.id.variant) == (id.format, id.variant)
                && arches.is_none_or(|(a, b)| a == b)
        });
        let is_accounted_for = |path: &str| {
            lifecycle.scripts_naming(path).next().is_some()
                || siblings.clone().any(|spec| {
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
        // A `was` that names nothing of the last release may be misspelt.
        let is_explained = |path: &InstallPath| match lifecycle.upgrade.origins.get(path) {
            Some(was) => was
                .as_ref()
                .is_none_or(|was| self.had(was.as_str()).is_some()),
            None => false,
        };
        let configs = self.spec.entries.iter().filter(|entry| entry.is_config());
        let likeliest = configs
            .map(|entry| &entry.path)
            .filter(|path| self.had(path.as_str()).is_none() && !is_explained(path))
            .flat_map(|new| gone.iter().map(move |old| (old, new)))
            .filter(|(old, new)| reader_of(old) == reader_of(new))
            .min_by_key(|(old, new)| old.name() != new.name());
        likeliest.map_or(Ok(()), |(old, new)| {
            Err(self.refusal(
                format!("{old} is gone since {}, and {new} is new", self.tag),
                format!(
                    "if it has moved, add was = \"{old}\" to its entry, so that edits follow; \
                     if not, was = \"\""
                ),
            ))
        })
    }

    /// `help` names a key of xship's config, which other tools' metadata lacks.
    fn refusal(&self, message: String, help: String) -> Error {
        let first = if self.is_imported {
            "run `xship init`, and then, "
        } else {
            ""
        };
        Error::new(message).help(format!("{first}{help}"))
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
