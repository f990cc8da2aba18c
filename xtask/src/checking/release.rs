//! Opens a release: an output folder, a folder of packages, one package, or a repository's channel.

use std::collections::BTreeMap;

use camino::Utf8Path;
use rayon::prelude::*;
use xship_base::error::{Context, Error, Problems, Result};
use xship_package::model::Format;

use super::channel;
use super::package_file::{PackageFile, WHAT_A_RELEASE_IS, has_package_name, newest_of_each};
use crate::output::manifest::Manifest;

const SOURCES: [&str; 2] = [".src.rpm", "-src.tar.gz"];
/// How far down a folder is searched: far enough for Cargo's target/TRIPLE/debian.
const DEEPEST: usize = 4;

pub struct Release {
    /// An output folder has one.
    pub manifest: Option<Manifest>,
    pub is_one_file: bool,
    /// The debs, rpms, tarballs and images, by format, name and architecture.
    pub packages: Vec<PackageFile>,
}

impl Release {
    /// `place` is a path from `dir`. A repository may be followed by `:CHANNEL`.
    ///
    /// Only the packages' headers are read; [`PackageFile::verify`] checks all of their bytes.
    pub fn open(dir: &Utf8Path, place: &Utf8Path) -> Result<Self> {
        let whole = dir.join(place);
        let (path, channel) = match place.as_str().rsplit_once(':') {
            Some((top, channel)) if !whole.exists() && dir.join(top).is_dir() => {
                (dir.join(top), Some(channel.parse()?))
            }
            _ => (whole, None),
        };
        let facts = path.metadata().context(|| format!("cannot open {place}"));
        let facts = facts.map_err(|error| error.help(WHAT_A_RELEASE_IS))?;
        let is_plain_folder = facts.is_dir() && channel.is_none();
        let manifest = is_plain_folder.then(|| Manifest::read(&path));
        let manifest = manifest.transpose()?.flatten();
        let mut packages = if let Some(manifest) = &manifest {
            listed_in(manifest, &path)?
        } else if facts.is_file() {
            vec![PackageFile::open(&path)?]
        } else if !facts.is_dir() {
            return Err(Error::new(format!("{place} is not a file or a folder")));
        } else if let Some(packages) = channel::newest_packages(&path, channel)? {
            packages
        } else {
            in_folder(&path)?
        };
        if packages.is_empty() {
            let message = format!("{place} holds no deb, rpm, tarball or image");
            return Err(Error::new(message).help(WHAT_A_RELEASE_IS));
        }
        packages.sort_by(|a, b| (a.format, &a.name, &a.arch).cmp(&(b.format, &b.name, &b.arch)));
        Ok(Self {
            manifest,
            is_one_file: facts.is_file(),
            packages,
        })
    }

    /// Only a manifest names a package's variant, but a revision such as `1.el8` hints at it.
    /// The hint counts if the other release has that variant, or this one has several builds.
    pub fn find_variants(&mut self, other: &Self) {
        let mut builds = BTreeMap::<_, usize>::new();
        let key = |it: &PackageFile| (it.format, it.name.clone(), it.arch.clone());
        for package in &self.packages {
            *builds.entry(key(package)).or_default() += 1;
        }
        let unnamed = self.packages.iter_mut().filter(|it| it.variant.is_none());
        for package in unnamed.filter(|_| self.manifest.is_none()) {
            let mut known = other.packages.iter().filter_map(|it| it.variant.clone());
            let hint = package.variant_hint().filter(|_| builds[&key(package)] > 1);
            let hint = hint.map(str::to_owned);
            package.variant = known.find(|name| package.hints_at(name)).or(hint);
        }
    }
}

fn listed_in(manifest: &Manifest, folder: &Utf8Path) -> Result<Vec<PackageFile>> {
    let mut packages = Vec::new();
    for artifact in &manifest.artifacts {
        let mut package = PackageFile::of_artifact(artifact, folder);
        if let Some(manager) = artifact.format.manager() {
            let description = manager.describe(&package.path)?;
            (package.name, package.version) = (description.name, description.version);
        } else if !matches!(artifact.format, Format::Tar | Format::Oci) {
            continue;
        }
        packages.push(package);
    }
    Ok(packages)
}

/// Where a folder has several versions of a package, the newest counts.
fn in_folder(folder: &Utf8Path) -> Result<Vec<PackageFile>> {
    let mut paths = Vec::new();
    let walk = walkdir::WalkDir::new(folder).max_depth(DEEPEST);
    for entry in walk.sort_by_file_name() {
        let entry = entry.context(|| format!("cannot read {folder}"))?;
        if let Some(path) = Utf8Path::from_path(entry.path())
            && has_package_name(path)
            && !SOURCES.iter().any(|it| path.as_str().ends_with(it))
            && path.is_file()
        {
            paths.push(path.to_owned());
        }
    }
    let opened: Vec<_> = paths.par_iter().map(|it| PackageFile::open(it)).collect();
    let mut problems = Problems::default();
    let packages = opened.into_iter().filter_map(|it| problems.record(it));
    let packages = newest_of_each(packages);
    problems.finish().map(|()| packages)
}
