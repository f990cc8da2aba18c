//! The debs and rpms of a release, by the build that they belong to.

use std::collections::BTreeSet;

use rayon::prelude::*;
use xship_base::error::Result;
use xship_build::rehearse::groups::{self, Group};
use xship_build::rehearse::{Candidate, emulation};
use xship_package::formats::MANAGERS;
use xship_package::model::{Arch, Format, PackageArch};

use super::settings::is_same_name;
use crate::checking::release::Release;

/// The packages that one machine could have together.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Build {
    pub arch: Arch,
    pub variant: Option<String>,
}

struct Held {
    arch: PackageArch,
    variant: Option<String>,
    package: Candidate,
}

#[derive(Default)]
pub struct Packages(Vec<Held>);

impl Packages {
    /// Reads only those for `arches`, if any are named.
    pub fn read(release: &Release, arches: &[Arch]) -> Result<Self> {
        let held = release.packages.par_iter().filter_map(|file| {
            let manager = file.format.manager()?;
            let read = |arch| {
                file.verify()?;
                Ok(Held {
                    arch,
                    variant: file.variant.clone(),
                    package: Candidate::read(manager, &file.path)?,
                })
            };
            match file.arch.parse() {
                Ok(PackageArch::One(arch)) if !arches.is_empty() && !arches.contains(&arch) => None,
                Ok(arch) => Some(read(arch)),
                Err(error) => arches.is_empty().then_some(Err(error)),
            }
        });
        held.collect::<Result<_>>().map(Self)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|it| it.package.name())
    }

    /// The builds to rehearse. Packages that suit any architecture go on this machine's, unless
    /// others are asked for or are there anyway.
    pub fn builds(&self, asked: &[Arch], is_chosen: impl Fn(&Candidate) -> bool) -> Vec<Build> {
        let chosen = || self.0.iter().filter(|it| is_chosen(&it.package));
        let mut arches: BTreeSet<_> = chosen().filter_map(|it| it.arch.one()).collect();
        arches.extend(asked);
        if arches.is_empty() {
            let present: Vec<_> = self.0.iter().filter_map(|it| it.arch.one()).collect();
            let host = emulation::host().filter(|it| present.is_empty() || present.contains(it));
            arches.insert(host.or(present.first().copied()).unwrap_or(Arch::Amd64));
        }
        let builds = chosen().flat_map(|held| {
            let suited = arches.iter().filter(|it| held.suits(**it));
            suited.map(|&arch| Build {
                arch,
                variant: held.variant.clone(),
            })
        });
        builds.collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn of(&self, build: &Build, format: Format) -> Group<'_> {
        let all = self.of_build(build).into_iter();
        all.filter(|it| it.manager.format() == format).collect()
    }

    /// The groups to rehearse. A variant's packages may need some that only the default build has.
    pub fn groups(
        &self,
        build: &Build,
        format: Format,
        is_chosen: impl Fn(&Candidate) -> bool,
    ) -> Vec<Group<'_>> {
        let own = self.of(build, format);
        let default = Build {
            arch: build.arch,
            variant: None,
        };
        let is_own = |package: &Candidate| own.iter().any(|it| it.name() == package.name());
        let mut all = self.of(&default, format);
        all.retain(|it| !is_own(it));
        all.extend(&own);
        groups::split(&all, |it| is_own(it) && is_chosen(it))
    }

    fn of_build(&self, build: &Build) -> Group<'_> {
        let held = self.0.iter();
        let held = held.filter(|it| it.suits(build.arch) && it.variant == build.variant);
        held.map(|it| &it.package).collect()
    }

    /// What a group needs from Debian. A package whose relations name another system's packages
    /// is taken to need what its namesake for Debian does.
    pub fn needs(&self, build: &Build, group: &[&Candidate]) -> BTreeSet<String> {
        let relates = |it: &Candidate| it.manager.installer().relates_to_debian;
        if group.iter().all(|it| relates(it)) {
            return groups::outside_needs(group);
        }
        let formats = MANAGERS
            .iter()
            .filter(|it| it.installer().relates_to_debian);
        let is_namesake = |it: &Candidate| group.iter().any(|b| is_same_name(it.name(), b.name()));
        let namesakes = formats.flat_map(|it| self.groups(build, it.format(), is_namesake));
        namesakes
            .flat_map(|it| groups::outside_needs(&it))
            .collect()
    }
}

impl Held {
    fn suits(&self, arch: Arch) -> bool {
        self.arch.one().is_none_or(|own| own == arch)
    }
}
