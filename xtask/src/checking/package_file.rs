//! One file of a release: what it is, as far as its header, its name or its manifest tells.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::digest::hash_file;
use xship_base::error::{Context, Error, Result};
use xship_package::formats::{MANAGERS, Manager};
use xship_package::index::Listing;
use xship_package::model::{Arch, BuildId, Format, PackageArch, Variant};
use xship_package::oci::Layout;

use crate::output::manifest::Artifact;

const TARBALLS: [&str; 6] = [".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.zst", ".tar.bz2"];
pub const WHAT_A_RELEASE_IS: &str =
    "name an output folder, a folder of packages, one package, or REPOSITORY:CHANNEL";

#[derive(Clone, Debug)]
pub struct PackageFile {
    pub path: Utf8PathBuf,
    pub format: Format,
    pub name: String,
    /// As the format spells it. Empty for a tarball or an image that does not tell.
    pub version: String,
    /// xship's name for the architecture, else the package's own. An image's archive has `all`.
    pub arch: String,
    /// `None` for the default build, and where nothing tells.
    pub variant: Option<String>,
    /// What a manifest or a catalogue expects of the file.
    pub sha256: Option<String>,
}

impl PackageFile {
    /// Tells a package's format by its first bytes, and an archive's by its name.
    pub fn open(path: &Utf8Path) -> Result<Self> {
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
        let (name, version, build) = split_stem(stem.trim_end_matches(".oci"));
        let (arch, variant) = match build.parse::<BuildId>() {
            Ok(build) => (build.arch.to_string(), named(build.variant)),
            Err(_) => (build, None),
        };
        Ok(Self {
            path: path.to_owned(),
            format: if is_image { Format::Oci } else { Format::Tar },
            name,
            version,
            arch,
            variant,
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
            arch: arch_of(path.as_str(), &description.arch),
            variant: None,
            sha256: None,
        })
    }

    pub fn of_artifact(artifact: &Artifact, folder: &Utf8Path) -> Self {
        Self {
            path: folder.join(&artifact.path),
            format: artifact.format,
            name: artifact.package.clone(),
            version: artifact.version.to_string(),
            arch: artifact.arch.to_string(),
            variant: named(artifact.variant),
            sha256: Some(artifact.sha256.clone()),
        }
    }

    /// `base` is the folder where the paths of the listing's channel start.
    pub fn listed(manager: Manager, base: &Utf8Path, listing: &Listing) -> Self {
        Self {
            path: base.join(&listing.file.path),
            format: manager.format(),
            name: listing.name.clone(),
            version: listing.version.clone(),
            arch: arch_of(&listing.file.path, &listing.arch),
            variant: None,
            sha256: Some(listing.file.sha256.clone()),
        }
    }

    /// The words after the numbers of its revision.
    pub fn variant_hint(&self) -> Option<&str> {
        let (_, revision) = self
            .version
            .rsplit_once('-')
            .filter(|_| self.format.is_managed())?;
        let is_start = |at: &usize| revision[at + 1..].starts_with(char::is_alphabetic);
        let dot = revision
            .match_indices('.')
            .map(|(at, _)| at)
            .find(is_start)?;
        Some(&revision[dot + 1..])
    }

    pub fn hints_at(&self, variant: &str) -> bool {
        self.format.is_managed()
            && self
                .version
                .ends_with(&format!(".{}", variant.replace(['-', '_'], ".")))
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

fn named(variant: Variant) -> Option<String> {
    (!variant.is_default()).then(|| variant.to_string())
}

/// ARMv6 shares the name `armhf` with ARMv7, so only a file's name tells them apart.
fn arch_of(path: &str, spelled: &str) -> String {
    let own = Arch::Armv6.to_string();
    let stem = Utf8Path::new(path).file_stem().unwrap_or_default();
    if stem.ends_with(&format!("_{own}")) {
        own
    } else {
        arch_name(spelled)
    }
}

fn arch_name(spelled: &str) -> String {
    let arch = spelled.parse::<PackageArch>();
    arch.map_or_else(|_| spelled.to_owned(), |arch| arch.to_string())
}

/// Whether a file is named as a package, a tarball or an image is.
pub fn has_package_name(path: &Utf8Path) -> bool {
    manager_by_name(path).is_some() || tarball_stem(path).is_some()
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

pub fn compare_versions(format: Format, a: &str, b: &str) -> std::cmp::Ordering {
    match (format.manager(), a.parse::<semver::Version>(), b.parse()) {
        (Some(manager), ..) => manager.compare_versions(a, b),
        (None, Ok(a), Ok(b)) => a.cmp(&b),
        _ => MANAGERS[0].compare_versions(a, b),
    }
}

pub fn newest_of_each(packages: impl Iterator<Item = PackageFile>) -> Vec<PackageFile> {
    let mut newest = BTreeMap::<_, PackageFile>::new();
    for package in packages {
        let hint = package.variant_hint().map(str::to_owned);
        let variant = package.variant.clone().or(hint);
        let key = (
            package.format,
            package.name.clone(),
            package.arch.clone(),
            variant,
        );
        let is_newer = |held: &PackageFile| {
            compare_versions(package.format, &package.version, &held.version).is_gt()
        };
        if newest.get(&key).is_none_or(is_newer) {
            newest.insert(key, package);
        }
    }
    newest.into_values().collect()
}

/// The middle of `[EPOCH:]VERSION[-REVISION]`.
pub fn upstream_version(spelled: &str) -> &str {
    let rest = spelled.split_once(':').map_or(spelled, |(_, rest)| rest);
    rest.rsplit_once('-').map_or(rest, |(version, _)| version)
}

/// The version that xship would have spelled so.
pub fn semver_of(format: Format, spelled: &str) -> Option<semver::Version> {
    if format.is_managed() {
        upstream_version(spelled).replace('~', "-").parse().ok()
    } else {
        spelled.parse().ok()
    }
}
