//! The debs and rpms of a release, by the build that they belong to.

use std::collections::BTreeSet;

use camino::Utf8Path;
use rayon::prelude::*;
use xship_base::error::Result;
use xship_build::rehearse::groups::{self, Group};
use xship_build::rehearse::{Candidate, emulation};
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
    pub fn open(dir: &Utf8Path, place: &Utf8Path, arches: &[Arch]) -> Result<Self> {
        let release = Release::open(dir, place)?;
        let held = release.packages.par_iter().filter_map(|file| {
            let manager = file.format.manager()?;
            let read = |arch| {
                file.verify()?;
                Ok(Held {
                    arch,
                    variant: None,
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
        let all = self.of_build(build);
        all.filter(|it| it.manager.format() == format).collect()
    }

    fn of_build(&self, build: &Build) -> impl Iterator<Item = &Candidate> {
        let held = self.0.iter();
        let held = held.filter(|it| it.suits(build.arch) && it.variant == build.variant);
        held.map(|it| &it.package).collect::<Vec<_>>().into_iter()
    }

    /// What a group needs from Debian. A package whose relations name another system's packages
    /// is taken to need what its namesake for Debian does.
    pub fn needs(&self, build: &Build, group: &[&Candidate]) -> BTreeSet<String> {
        let all = self.of_build(build);
        let all: Group = all
            .filter(|it| it.manager.installer().relates_to_debian)
            .collect();
        let is_namesake = |it: &Candidate| group.iter().any(|b| is_same_name(it.name(), b.name()));
        let namesakes = groups::split(&all, is_namesake);
        namesakes
            .iter()
            .flat_map(|it| groups::outside_needs(it))
            .collect()
    }
}

impl Held {
    fn suits(&self, arch: Arch) -> bool {
        self.arch.one().is_none_or(|own| own == arch)
    }
}
