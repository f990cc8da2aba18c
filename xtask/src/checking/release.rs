//! Opens a release: an output folder, a folder of packages, one package, or a repository's channel.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use xship_base::digest::hash_file;
use xship_base::error::{Context, Error, Problems, Result};
use xship_package::formats::{MANAGERS, Manager};
use xship_package::index::Listing;
use xship_package::model::{Format, PackageArch};
use xship_package::oci::Layout;

use crate::output::manifest::Manifest;
use crate::repository::address::Channel;
use crate::repository::catalogue::CATALOGUE;
use crate::repository::index::ChannelIndex;

const TARBALLS: [&str; 6] = [".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.zst", ".tar.bz2"];
/// How far down a folder is searched: far enough for Cargo's target/TRIPLE/debian.
const DEEPEST: usize = 4;

pub struct Release {
    /// An output folder has one.
    pub manifest: Option<Manifest>,
    /// The debs, rpms, tarballs and images, by format, name and architecture.
    pub packages: Vec<PackageFile>,
}

#[derive(Clone, Debug)]
pub struct PackageFile {
    pub path: Utf8PathBuf,
    pub format: Format,
    pub name: String,
    /// As the format spells it. Empty for a tarball or an image that does not tell.
    pub version: String,
    /// xship's name for the architecture, else the package's own. An image's archive has `all`.
    pub arch: String,
    /// What a manifest or a catalogue expects of the file.
    pub sha256: Option<String>,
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
        } else if let Some(packages) = in_repository(&path, channel)? {
            packages
        } else {
            in_folder(&path)?
        };
        if packages.is_empty() {
            let message = format!("{place} holds no deb, rpm, tarball or image");
            return Err(Error::new(message).help(WHAT_A_RELEASE_IS));
        }
        packages.sort_by(|a, b| (a.format, &a.name, &a.arch).cmp(&(b.format, &b.name, &b.arch)));
        Ok(Self { manifest, packages })
    }
}

const WHAT_A_RELEASE_IS: &str =
    "name an output folder, a folder of packages, one package, or REPOSITORY:CHANNEL";

impl PackageFile {
    /// Tells a package's format by its first bytes, and an archive's by its name.
    fn open(path: &Utf8Path) -> Result<Self> {
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(64).read_to_end(&mut start))
            .context(|| format!("cannot read {path}"))?;
        let manager = MANAGERS.into_iter().find(|it| it.recognises(&start));
        if let Some(manager) = manager.or_else(|| manager_by_name(path)) {
            return Self::managed(manager, path);
        }
        let stem = tarball_stem(path).ok_or_else(|| {
            Error::new(format!(
                "{path} is not a deb, an rpm, a tarball or an image"
            ))
            .help(WHAT_A_RELEASE_IS)
        })?;
        let is_image = Layout::open(path).is_ok_and(|layout| layout.has_index());
        let (name, version, arch) = split_stem(stem.trim_end_matches(".oci"));
        Ok(Self {
            path: path.to_owned(),
            format: if is_image { Format::Oci } else { Format::Tar },
            name,
            version,
            arch,
            sha256: None,
        })
    }

    fn managed(manager: Manager, path: &Utf8Path) -> Result<Self> {
        let description = manager.describe(path)?;
        Ok(Self {
            path: path.to_owned(),
            format: manager.format(),
            name: description.name,
            version: description.version,
            arch: arch_name(&description.arch),
            sha256: None,
        })
    }

    /// `base` is the folder where the paths of the listing's channel start.
    pub fn listed(manager: Manager, base: &Utf8Path, listing: &Listing) -> Self {
        Self {
            path: base.join(&listing.file.path),
            format: manager.format(),
            name: listing.name.clone(),
            version: listing.version.clone(),
            arch: arch_name(&listing.arch),
            sha256: Some(listing.file.sha256.clone()),
        }
    }

    /// Refuses a file that is not the one that its manifest or catalogue lists.
    pub fn verify(&self) -> Result<()> {
        let (path, Some(expected)) = (&self.path, &self.sha256) else {
            return Ok(());
        };
        let found = hash_file(path).context(|| format!("cannot read {path}"));
        let checked = found.and_then(|(sha256, _)| {
            let damaged = || Error::new(format!("{path} is damaged: its checksum has changed"));
            (sha256 == *expected).then_some(()).ok_or_else(damaged)
        });
        checked.map_err(|error| error.help("fetch or build it again"))
    }
}

fn arch_name(spelled: &str) -> String {
    let arch = spelled.parse::<PackageArch>();
    arch.map_or_else(|_| spelled.to_owned(), |arch| arch.to_string())
}

fn manager_by_name(path: &Utf8Path) -> Option<Manager> {
    path.extension()?.parse::<Format>().ok()?.manager()
}

fn tarball_stem(path: &Utf8Path) -> Option<&str> {
    let name = path.file_name()?;
    TARBALLS.iter().find_map(|ending| name.strip_suffix(ending))
}

/// The name, version and architecture in such as `demo-1.2.3-linux-arm64`.
fn split_stem(stem: &str) -> (String, String, String) {
    let is_version = |rest: &str| {
        let (major, _) = rest
            .trim_start_matches('v')
            .split_once('.')
            .unwrap_or_default();
        major.parse::<u64>().is_ok()
    };
    let mut cuts = stem.match_indices(['-', '_']).map(|(at, _)| at);
    let Some(cut) = cuts.find(|at| is_version(&stem[at + 1..])) else {
        return (stem.to_owned(), String::new(), "all".to_owned());
    };
    let rest = stem[cut + 1..].trim_start_matches('v');
    let (version, arch) = rest.split_once("-linux-").unwrap_or((rest, "all"));
    let mut cuts = rest.match_indices('-').map(|(at, _)| at);
    let target = cuts.find(|at| rest[at + 1..].parse::<PackageArch>().is_ok());
    let (version, arch) = match target {
        Some(at) => (rest[..at].trim_end_matches("-linux"), &rest[at + 1..]),
        None => (version, arch),
    };
    (stem[..cut].to_owned(), version.to_owned(), arch_name(arch))
}

fn listed_in(manifest: &Manifest, folder: &Utf8Path) -> Result<Vec<PackageFile>> {
    let mut packages = Vec::new();
    for artifact in &manifest.artifacts {
        let mut package = PackageFile {
            path: folder.join(&artifact.path),
            format: artifact.format,
            name: artifact.package.clone(),
            version: artifact.version.to_string(),
            arch: artifact.arch.to_string(),
            sha256: Some(artifact.sha256.clone()),
        };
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
            && (manager_by_name(path).is_some() || tarball_stem(path).is_some())
            && !path.as_str().ends_with(".src.rpm")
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

pub fn compare_versions(format: Format, a: &str, b: &str) -> std::cmp::Ordering {
    match (format.manager(), a.parse::<semver::Version>(), b.parse()) {
        (Some(manager), ..) => manager.compare_versions(a, b),
        (None, Ok(a), Ok(b)) => a.cmp(&b),
        _ => MANAGERS[0].compare_versions(a, b),
    }
}

fn newest_of_each(packages: impl Iterator<Item = PackageFile>) -> Vec<PackageFile> {
    let mut newest = BTreeMap::<_, PackageFile>::new();
    for package in packages {
        let key = (package.format, package.name.clone(), package.arch.clone());
        let is_newer = |held: &PackageFile| {
            compare_versions(package.format, &package.version, &held.version).is_gt()
        };
        if newest.get(&key).is_none_or(is_newer) {
            newest.insert(key, package);
        }
    }
    newest.into_values().collect()
}

/// `None` if the folder is no repository of xship's.
fn in_repository(top: &Utf8Path, channel: Option<Channel>) -> Result<Option<Vec<PackageFile>>> {
    let has_catalogue = |manager: &Manager| {
        let walk = walkdir::WalkDir::new(top.join(manager.channels_folder())).max_depth(3);
        let mut entries = walk.into_iter().flatten();
        entries.any(|entry| entry.file_name() == CATALOGUE)
    };
    if channel.is_none() && !MANAGERS.iter().any(has_catalogue) {
        return Ok(None);
    }
    let indexes = ChannelIndex::read_all(top)?;
    let channels: BTreeSet<_> = indexes.iter().map(|index| &index.channel).collect();
    let only = channels.first().filter(|_| channels.len() == 1);
    let channel = channel.or(only.copied().cloned());
    let channel = channel.unwrap_or(Channel::default_for(false));
    if !channels.contains(&channel) {
        let known = channels.iter().map(|it| it.as_str());
        return Err(Error::unknown("channel", channel.as_str(), known));
    }
    let mut all = Vec::new();
    for index in indexes.iter().filter(|index| index.channel == channel) {
        let base = top.join(index.base());
        let listings = index.catalogue.packages.iter();
        all.extend(listings.map(|it| PackageFile::listed(index.manager, &base, it)));
    }
    Ok(Some(newest_release(&all)))
}

/// A channel keeps a package that later releases have dropped. Such a one stopped at a version
/// that others have since left behind, whereas one with a version of its own shares it with none.
fn newest_release(all: &[PackageFile]) -> Vec<PackageFile> {
    let mut newest = newest_of_each(all.iter().cloned());
    let upstream = |it: &PackageFile| (it.format, upstream_version(&it.version).to_owned());
    let mut latest = BTreeMap::<_, &PackageFile>::new();
    for package in &newest {
        let held = latest
            .entry((package.format, &package.name))
            .or_insert(package);
        if compare_versions(package.format, &package.version, &held.version).is_gt() {
            *held = package;
        }
    }
    let versions = all
        .iter()
        .map(|it| (upstream(it), upstream(latest[&(it.format, &it.name)])));
    let left_behind = versions.filter(|(old, new)| old != new).map(|(old, _)| old);
    let left_behind: BTreeSet<_> = left_behind.collect();
    newest.retain(|package| !left_behind.contains(&upstream(package)));
    newest
}

/// The middle of `[EPOCH:]VERSION[-REVISION]`.
pub fn upstream_version(spelled: &str) -> &str {
    let rest = spelled.split_once(':').map_or(spelled, |(_, rest)| rest);
    rest.rsplit_once('-').map_or(rest, |(version, _)| version)
}
