//! Writes one run's files to the output folder, replacing only files that xship made.
//!
//! A run writes into a staging folder. Its manifest, written there last, commits it: from then on
//! the files are moved into place, by this run or, if it dies, by the next.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::digest::{Hashing, hash_file};
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::files::{self, FolderLock};
use xship_base::readings::Readings;
use xship_base::report::Reporter;
use xship_package::model::{Format, Identity};

use super::manifest::{Artifact, CHECKSUMS, MANIFEST, Manifest};
use super::signing::Signing;
use super::staging::{self, STAGING};

pub struct OutputWriter {
    pub folder: Utf8PathBuf,
    staging: Utf8PathBuf,
    earlier: Option<Manifest>,
    /// Spares reading the earlier artifacts again.
    pub readings: Option<Arc<Readings>>,
    _lock: FolderLock,
}

impl OutputWriter {
    /// Locks the folder for one run, which will write `paths` in it.
    pub fn open<'a>(
        folder: &Utf8Path,
        paths: impl IntoIterator<Item = &'a str>,
        reporter: &dyn Reporter,
    ) -> Result<Self> {
        let lock = FolderLock::acquire(folder, reporter)?;
        let staging = folder.join(STAGING);
        staging::finish(folder)?;
        let earlier = Manifest::read(folder)?;
        let is_ours = |path: &str| {
            earlier.as_ref().is_some_and(|manifest| {
                path == CHECKSUMS || manifest.files().any(|(own, _)| own == path)
            })
        };
        let mut problems = Problems::default();
        for path in paths
            .into_iter()
            .chain([CHECKSUMS])
            .filter(|path| !is_ours(path))
        {
            // A link in place of a folder could lead a file anywhere.
            let mut folders = Utf8Path::new(path)
                .ancestors()
                .skip(1)
                .filter(|path| !path.as_str().is_empty())
                .map(|path| folder.join(path));
            let blocker =
                folders.find(|path| path.symlink_metadata().is_ok_and(|facts| !facts.is_dir()));
            if let Some(path) =
                blocker.or(Some(folder.join(path)).filter(|path| path.symlink_metadata().is_ok()))
            {
                problems.push(
                    Error::new(format!(
                        "{path} is in the way, and no manifest says that xship made it"
                    ))
                    .help("move it away, or choose another folder with --out"),
                );
            }
        }
        problems.finish()?;
        Ok(Self {
            folder: folder.to_owned(),
            staging,
            earlier,
            readings: None,
            _lock: lock,
        })
    }

    /// The manifest that the folder had when it was opened.
    pub fn earlier(&self) -> Option<&Manifest> {
        self.earlier.as_ref()
    }

    /// Whether the folder holds this very release, which a run then adds to.
    pub fn holds(&self, version: &semver::Version, commit: Option<&str>) -> bool {
        self.earlier.as_ref().is_some_and(|earlier| {
            (&earlier.version, earlier.commit.as_deref()) == (version, commit)
        })
    }

    /// An earlier run's artifact, if its bytes are still the ones in the manifest.
    pub fn intact(&self, path: &str) -> Option<&Artifact> {
        let artifact = self.earlier.as_ref()?.find(path)?;
        let file = self.folder.join(path);
        let hash = || hash_file(&file).map(|(sha256, _)| sha256);
        let readings = self.readings.as_ref();
        readings
            .map_or_else(hash, |readings| readings.get(&file, &hash))
            .is_ok_and(|sha256| sha256 == artifact.sha256)
            .then_some(artifact)
    }

    pub fn write(
        &self,
        path: &str,
        id: &Identity,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Artifact> {
        let artifact = Artifact {
            path: path.to_owned(),
            format: id.format,
            package: id.name.to_string(),
            version: id.version.semver.clone(),
            arch: id.arch,
            variant: id.variant,
            size: 0,
            sha256: String::new(),
            references: Vec::new(),
        };
        self.write_as(artifact, content)
    }

    /// Returns `artifact` with the size and digest of what was written.
    pub fn write_as(
        &self,
        artifact: Artifact,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Artifact> {
        use std::os::unix::fs::OpenOptionsExt;

        let path = &artifact.path;
        let staged = self.staging.join(path);
        files::create_dir(staged.parent().unwrap_or(&self.staging))?;
        let write = || {
            let file = File::options()
                .write(true)
                .create_new(true)
                .mode(if artifact.format == Format::Bin {
                    0o777
                } else {
                    0o666
                })
                .open(&staged)?;
            let mut out = Hashing::new(BufWriter::with_capacity(128 << 10, file));
            content(&mut out)?;
            out.finish()
        };
        let (sha256, size) =
            write().context(|| format!("cannot write {}", self.folder.join(path)))?;
        Ok(Artifact {
            size,
            sha256,
            ..artifact
        })
    }

    /// Puts the run's artifacts in place. Earlier ones of the same version and commit are kept.
    pub fn commit(mut self, mut manifest: Manifest, signing: &Signing) -> Result<Manifest> {
        if let Some(mut earlier) = self
            .earlier
            .clone()
            .filter(|_| self.holds(&manifest.version, manifest.commit.as_deref()))
        {
            earlier
                .artifacts
                .retain(|artifact| manifest.find(&artifact.path).is_none());
            for lost in earlier
                .artifacts
                .extract_if(.., |artifact| self.intact(&artifact.path).is_none())
            {
                let covering = earlier
                    .covers
                    .iter_mut()
                    .filter(|(id, _)| id.variant == lost.variant)
                    .filter(|(id, _)| lost.arch.one().is_none_or(|own| own == id.arch));
                covering.for_each(|(_, asked)| drop(asked.remove(&lost.format)));
            }
            manifest.absorb(earlier);
        }
        manifest.artifacts.sort_by(|a, b| a.path.cmp(&b.path));
        signing.apply(&mut manifest, &self.staging)?;
        if self.is_unchanged(&manifest) {
            return Ok(manifest);
        }
        files::replace(&self.staging.join(MANIFEST), manifest.to_json().as_bytes())?;
        let staged = manifest.artifacts.iter().filter(|it| self.is_staged(it));
        let staged: Vec<&Artifact> = staged.collect();
        // The run has committed, so its files must outlast a failure.
        self.staging.clear();
        staging::finish(&self.folder)?;
        if let Some(readings) = &self.readings {
            for Artifact { path, sha256, .. } in staged {
                readings.note(&self.folder.join(path), sha256);
            }
        }
        Ok(manifest)
    }

    fn is_staged(&self, artifact: &Artifact) -> bool {
        self.staging.join(&artifact.path).exists()
    }

    /// Whether the folder already has everything that is staged, so that no file need be touched.
    fn is_unchanged(&self, manifest: &Manifest) -> bool {
        let is_there = |path: &str| {
            fs::read(self.staging.join(path)).ok() == fs::read(self.folder.join(path)).ok()
        };
        self.earlier.as_ref() == Some(manifest)
            && !manifest.artifacts.iter().any(|it| self.is_staged(it))
            && manifest
                .attachments
                .iter()
                .map(|it| &*it.path)
                .chain([CHECKSUMS])
                .all(is_there)
    }
}

impl Drop for OutputWriter {
    fn drop(&mut self) {
        if !self.staging.as_str().is_empty() {
            let _ = fs::remove_dir_all(&self.staging);
        }
    }
}
