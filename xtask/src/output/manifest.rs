//! manifest.json lists what a release made. Other programs read it, so its fields are a contract.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;

use camino::{Utf8Component, Utf8Path};
use semver::Version;
use serde::{Deserialize, Serialize};
use xship_base::error::{Error, Result};
use xship_base::files;
use xship_build::toolchain::Record;
use xship_package::model::{BuildId, Format, PackageArch, Reference, Variant};
use xship_project::plan::Asked;

pub const MANIFEST: &str = "manifest.json";
pub const CHECKSUMS: &str = "SHA256SUMS";
pub const SIGNATURE: &str = "SHA256SUMS.asc";
/// Signs the checksums as they are published where there are no folders.
pub const FLAT_SIGNATURE: &str = "SHA256SUMS.flat.asc";
pub const PROVENANCE: &str = "provenance.intoto.json";
const SCHEMA: u32 = 1;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Manifest {
    schema: u32,
    #[serde(default)]
    pub name: String,
    pub version: Version,
    pub commit: Option<String>,
    /// Whether what was built differs from the commit.
    #[serde(default)]
    pub dirty: bool,
    /// The time of every file, in seconds since 1970.
    #[serde(default)]
    pub time: u32,
    /// What the runs were asked for, by which `merge` tells that a part is missing.
    #[serde(default)]
    pub covers: BTreeMap<BuildId, Asked>,
    #[serde(default)]
    pub toolchains: BTreeMap<BuildId, Record>,
    /// The version of the xship that made it. Older manifests have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub xship: Option<String>,
    /// What `--compression` asked for, which the commit does not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compression: Option<String>,
    pub artifacts: Vec<Artifact>,
    /// The provenance and the signatures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Artifact {
    pub path: String,
    pub format: Format,
    pub package: String,
    pub version: Version,
    pub arch: PackageArch,
    #[serde(default, skip_serializing_if = "Variant::is_default")]
    pub variant: Variant,
    pub size: u64,
    pub sha256: String,
    /// For an image, the names to push it under, in the order to push them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<Reference>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Attachment {
    pub path: String,
    pub size: u64,
    pub sha256: String,
}

impl Manifest {
    pub fn new(name: String, version: Version, commit: Option<String>) -> Self {
        Self {
            schema: SCHEMA,
            name,
            version,
            commit,
            dirty: false,
            time: 0,
            covers: BTreeMap::new(),
            toolchains: BTreeMap::new(),
            xship: Some(env!("CARGO_PKG_VERSION").to_owned()),
            compression: None,
            artifacts: Vec::new(),
            attachments: Vec::new(),
        }
    }

    /// The manifest in a folder, if there is one.
    pub fn read(folder: &Utf8Path) -> Result<Option<Self>> {
        let path = folder.join(MANIFEST);
        let absent = [ErrorKind::NotFound, ErrorKind::NotADirectory];
        if path
            .symlink_metadata()
            .is_err_and(|error| absent.contains(&error.kind()))
        {
            return Ok(None);
        }
        let wrong = |why: String| unreadable(folder, &why);
        let source = files::read_source("".into(), &path, files::TEXT_LIMIT)?;
        let manifest: Self =
            serde_json::from_str(&source.text).map_err(|error| wrong(error.to_string()))?;
        if manifest.schema != SCHEMA {
            return Err(wrong(format!("its schema is {}", manifest.schema)));
        }
        manifest.check_paths(folder)?;
        Ok(Some(manifest))
    }

    /// The files that it lists get deleted, so none may lie outside the folder.
    pub fn check_paths(&self, folder: &Utf8Path) -> Result<()> {
        for (path, _) in self.files() {
            let relative = Utf8Path::new(path);
            let plain = relative
                .components()
                .all(|part| matches!(part, Utf8Component::Normal(_)))
                && !path.is_empty();
            let mut folders = relative
                .ancestors()
                .skip(1)
                .filter(|path| !path.as_str().is_empty());
            if !plain || folders.any(|path| folder.join(path).is_symlink()) {
                return Err(unreadable(
                    folder,
                    &format!("`{relative}` lies outside the folder"),
                ));
            }
        }
        Ok(())
    }

    /// The path and SHA-256 of each artifact and attachment: all but SHA256SUMS and the manifest.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let artifacts = self.artifacts.iter().map(|it| (&*it.path, &*it.sha256));
        artifacts.chain(self.attachments.iter().map(|it| (&*it.path, &*it.sha256)))
    }

    pub fn find(&self, path: &str) -> Option<&Artifact> {
        self.artifacts.iter().find(|artifact| artifact.path == path)
    }

    /// Adds the artifacts of an earlier run, except those that this run has made again, and the
    /// debug packages that went with those.
    pub fn absorb(&mut self, mut earlier: Self) {
        let asked = earlier.covers.values().flat_map(Asked::values).flatten();
        let asked: BTreeSet<&String> = asked.collect();
        let supersedes = |new: &Artifact, old: &Artifact| {
            // A package of the config may have a name that ends in the same way.
            let parent = old.package.strip_suffix(old.format.debug_suffix());
            let parent = parent.filter(|_| !asked.contains(&old.package));
            new.path == old.path
                || !matches!(new.format, Format::Bin | Format::File)
                    && (new.package == old.package || parent == Some(&new.package))
                    && (new.format, new.arch, new.variant) == (old.format, old.arch, old.variant)
        };
        let mut kept = std::mem::take(&mut earlier.artifacts);
        kept.retain(|old| !self.artifacts.iter().any(|new| supersedes(new, old)));
        earlier.dirty &= !kept.is_empty();
        self.artifacts.extend(kept);
        self.absorb_facts(&earlier);
    }

    /// Adds everything that another run of the release records, except its files.
    pub fn absorb_facts(&mut self, other: &Self) {
        self.dirty |= other.dirty;
        self.compression = self.compression.take().or(other.compression.clone());
        for (id, record) in &other.toolchains {
            self.toolchains.entry(*id).or_insert_with(|| record.clone());
        }
        for (id, asked) in &other.covers {
            let own = self.covers.entry(*id).or_default();
            for (format, packages) in asked {
                own.entry(*format)
                    .or_default()
                    .extend(packages.iter().cloned());
            }
        }
    }

    pub fn has_folders(&self) -> bool {
        self.files().any(|(path, _)| path.contains('/'))
    }

    /// The release with each file under its `flat_name`.
    pub fn flattened(&self) -> Self {
        let mut flat = self.clone();
        flat.attachments.retain(|it| it.path != FLAT_SIGNATURE);
        for artifact in &mut flat.artifacts {
            artifact.path = flat_name(&artifact.path);
        }
        flat
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a manifest has string keys") + "\n"
    }

    /// As `sha256sum -c` reads them.
    pub fn checksums(&self) -> String {
        self.files()
            .filter(|(path, _)| ![SIGNATURE, FLAT_SIGNATURE].contains(path))
            .map(|(path, sha256)| format!("{sha256}  {path}\n"))
            .collect()
    }
}

/// A file's name where there are no folders, as among a GitHub release's assets.
pub fn flat_name(path: &str) -> String {
    path.replace('/', "-")
}

fn unreadable(folder: &Utf8Path, why: &str) -> Error {
    let path = folder.join(MANIFEST);
    Error::new(format!(
        "{path} is not a manifest that this xship reads: {why}"
    ))
    .help("move the folder's files away, or choose another with --out")
}
