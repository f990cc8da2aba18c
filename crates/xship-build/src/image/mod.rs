//! From an image's spec and its base to a layer's entries and a command that is known to start.
//!
//! Nothing here compresses, and nothing of an image is ever run.

mod accounts;
mod base;
mod loader;
mod overlay;
mod packages;
mod scripts;
mod start;
mod tree;

use std::collections::{BTreeMap, BTreeSet};

use xship_base::error::{Error, Problems, Result};
use xship_base::stamp::Stamp;
use xship_package::elf::Elf;
use xship_package::model::Entry;
use xship_package::oci::{Frame, Ids, config};
use xship_project::plan::{ArtifactSpec, ImageSpec, Origin, Platform};

pub use base::Foundation;
pub use packages::Supply;

use crate::assemble::Binaries;
use accounts::Accounts;
use overlay::Overlay;
use start::Start;
use tree::{Content, Node, Shape, Tree};

const ACCOUNT_FILES: [&str; 2] = ["/etc/passwd", "/etc/group"];

/// One image for one architecture.
pub struct Composer<'a> {
    pub platform: &'a Platform,
    pub image: &'a ImageSpec,
    pub base: Foundation,
    pub supply: Option<Supply>,
    pub stamp: &'a Stamp,
}

/// An image that is laid out.
pub struct Composed<'a> {
    /// Its own layer.
    pub spec: ArtifactSpec,
    pub frame: Frame<'a>,
    /// The layer between the base's and its own.
    pub packages: Option<PackageLayer>,
}

/// The files of a distro's packages.
pub struct PackageLayer {
    pub spec: ArtifactSpec,
    pub owners: Vec<Ids>,
    /// The packages whose install scripts would have run on a real system.
    pub unrun_scripts: Vec<String>,
}

impl Composer<'_> {
    /// Finds what is wrong before anything is compiled. `needs_glibc` says so of the binaries to
    /// come.
    pub fn rehearse(&self, needs_glibc: bool) -> Result<()> {
        self.lay_out(&Binaries::new(), needs_glibc).map(drop)
    }

    pub fn compose(&self, binaries: &Binaries) -> Result<Composed<'_>> {
        self.lay_out(binaries, false)
    }

    fn lay_out(&self, binaries: &Binaries, needs_glibc: bool) -> Result<Composed<'_>> {
        let (spec, settings) = (&self.platform.artifact, &self.platform.settings);
        let at_table = |error: Error| error.at(self.image.location.clone());
        let accounts = self.accounts(binaries).map_err(at_table)?;
        let below = self.packages(&accounts, binaries, needs_glibc);
        let (tree, packages) = below.map_err(at_table)?;
        let overlay = self.overlay(tree, &accounts, binaries).map_err(at_table)?;
        let mut annotations = self.base.annotations.clone();
        annotations.extend(config::annotations(
            &spec.id,
            &spec.meta,
            settings,
            self.stamp.commit.as_deref(),
            self.stamp.time,
        ));
        let mut process = self.base.process.clone().with(settings, &annotations);
        let user = accounts
            .credentials(process.user.as_deref().unwrap_or_default())
            .map_err(at_table)?;
        // Kubernetes cannot tell from a name that the user is not root.
        if let Some(user) = &mut process.user {
            *user = accounts.in_numbers(user).map_err(at_table)?;
        }

        let start = Start {
            tree: &overlay.tree,
            arch: self.platform.arch,
            process: &process,
            user,
        };
        let mut problems = Problems::default();
        problems.record(start.check_command());
        for (path, (entry, _)) in overlay
            .layer
            .iter()
            .filter(|(_, (entry, _))| entry.access.mode.is_executable())
        {
            match entry.content() {
                Some(Origin::Built { .. }) if needs_glibc => {
                    problems.record(start.loader().expect_glibc(path))
                }
                Some(
                    Origin::Built { .. }
                    | Origin::Disk {
                        inspect_elf: true, ..
                    },
                ) => problems.record(start.loader().check(path)),
                _ => None,
            };
        }
        problems.finish().map_err(|error| {
            let heading = format!(
                "the image {} could not start on {}",
                spec.id.name, self.platform.arch
            );
            let each = error.problems().iter().map(|problem| {
                Error::new(format!("{heading}: {}", problem.message))
                    .help(problem.help.clone().unwrap_or_default())
            });
            at_table(each.reduce(Error::and).unwrap_or(error.clone()))
        })?;

        let layer = overlay.layer.into_values();
        let (entries, owners) = layer.map(|(entry, ids)| (entry.into(), ids)).unzip();
        let frame = Frame {
            arch: self.platform.arch,
            base: self.base.image.as_ref(),
            process,
            annotations,
            owners,
        };
        Ok(Composed {
            spec: ArtifactSpec {
                entries,
                ..spec.clone()
            },
            frame,
            packages,
        })
    }

    /// The base's tree with the distro's packages in it, and their layer if there are any.
    fn packages(
        &self,
        accounts: &Accounts,
        binaries: &Binaries,
        needs_glibc: bool,
    ) -> Result<(Tree, Option<PackageLayer>)> {
        let mut overlay = Overlay {
            tree: self.base.tree.clone(),
            layer: BTreeMap::new(),
            binaries,
        };
        let Some(supply) = &self.supply else {
            return Ok((overlay.tree, None));
        };
        let packages = supply.choose(&self.libraries(binaries, needs_glibc))?;
        if packages.is_empty() {
            return Ok((overlay.tree, None));
        }
        supply.install(&packages, &mut overlay, accounts)?;
        let layer = overlay.layer.into_values();
        let (entries, owners) = layer.map(|(entry, ids)| (entry.into(), ids)).unzip();
        let layer = PackageLayer {
            spec: ArtifactSpec {
                entries,
                ..self.platform.artifact.clone()
            },
            owners,
            unrun_scripts: scripts::unrun(&packages)?,
        };
        Ok((overlay.tree, Some(layer)))
    }

    /// The libraries that the image's own files load, and do not bring along.
    fn libraries(&self, binaries: &Binaries, needs_glibc: bool) -> BTreeSet<String> {
        let entries = &self.platform.artifact.entries;
        let mut sonames = BTreeSet::new();
        for origin in entries.iter().filter_map(|entry| entry.content()) {
            let is_exempt = matches!(
                origin,
                Origin::Disk {
                    inspect_elf: false,
                    ..
                }
            );
            match overlay::content(origin, binaries) {
                Content::Pending if needs_glibc => sonames.extend(["libc.so.6".to_owned()]),
                // Most files are no programs, and packaging reports one that is damaged.
                Content::Disk(path) if !is_exempt => {
                    let elf = Elf::read(&path).ok().flatten();
                    sonames.extend(elf.into_iter().flat_map(|elf| elf.needs.into_keys()));
                }
                _ => {}
            }
        }
        for entry in entries {
            sonames.remove(entry.path.name());
        }
        sonames
    }

    /// A package's own /etc/passwd takes the place of the base's.
    fn accounts(&self, binaries: &Binaries) -> Result<Accounts> {
        let [passwd, group] = ACCOUNT_FILES.map(|path| {
            match self
                .platform
                .artifact
                .entries
                .iter()
                .find(|entry| entry.path.as_str() == path)
                .and_then(|entry| entry.content())
            {
                Some(origin) => Node {
                    shape: Shape::File(overlay::content(origin, binaries)),
                    ..Node::FOLDER
                }
                .text(),
                None => self.base.tree.text(path),
            }
        });
        Accounts::new(
            &passwd,
            &group,
            &self.platform.users,
            self.platform.artifact.id.name.as_str(),
        )
    }

    fn overlay<'b>(
        &self,
        tree: Tree,
        accounts: &Accounts,
        binaries: &'b Binaries,
    ) -> Result<Overlay<'b>> {
        let mut overlay = Overlay {
            tree,
            layer: BTreeMap::new(),
            binaries,
        };
        let settings = &self.platform.settings;
        let folders: Vec<_> = settings
            .workdir
            .iter()
            .chain(&settings.volumes)
            .cloned()
            .map(|path| Entry::folder(path).into())
            .collect();
        let mut problems = Problems::default();
        for entry in self.platform.artifact.entries.iter().chain(&folders) {
            problems.record(overlay.add(entry, accounts));
        }
        for (path, table) in ACCOUNT_FILES
            .into_iter()
            .zip([&accounts.users, &accounts.groups])
        {
            // A runtime looks up even root, if it is named.
            let is_lacking = overlay.tree.find(path).is_none()
                && (settings.user.is_some() || accounts.users.changed);
            if table.changed || is_lacking {
                problems.record(overlay.write(path, table.text()));
            }
        }
        problems.finish().map(|()| overlay)
    }
}
