//! An output folder that is locked for reading, and whose files match its manifest.

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use xship_base::digest::{hash_bytes, hash_file};
use xship_base::error::{Context, Error, Result};
use xship_base::files::FolderLock;
use xship_project::project::{Project, Session};

use super::manifest::{CHECKSUMS, MANIFEST, Manifest};

pub struct VerifiedOutput {
    pub folder: Utf8PathBuf,
    pub manifest: Manifest,
    _lock: FolderLock,
}

impl VerifiedOutput {
    /// `out` is relative to the current folder. The default is `dist` at the workspace's root.
    pub fn open(session: &Session, project: &Project, out: Option<&Utf8Path>) -> Result<Self> {
        let folder = super::location::folder(session, project, out.map(Utf8Path::to_owned));
        let absent = || {
            Error::new(format!("there is no {MANIFEST} in {folder}"))
                .help("run `xship release` first, or name its folder with --out")
        };
        if !folder.is_dir() {
            return Err(absent());
        }
        let lock = FolderLock::acquire(&folder, session.reporter)?;
        let manifest = Manifest::read(&folder)?.ok_or_else(absent)?;
        check_files(&manifest, &folder, &folder)
            .map_err(|error| error.help("run `xship release` again"))?;
        Ok(Self {
            folder,
            manifest,
            _lock: lock,
        })
    }

    /// A published dirty build would take the version that the commit's own build needs.
    pub fn require_clean(&self) -> Result<()> {
        if self.manifest.dirty {
            return Err(Error::new(
                "the release was built with uncommitted changes, so it is not the commit that it \
                 names",
            )
            .help("commit them and release again, or go on regardless with --allow-dirty"));
        }
        Ok(())
    }

    /// Whether the version is a pre-release or a snapshot.
    pub fn is_preview(&self) -> bool {
        let version = &self.manifest.version;
        let counts_commits = |word: &str| {
            word.strip_prefix("git")
                .is_some_and(|count| count.parse::<u64>().is_ok())
        };
        !version.pre.is_empty() || version.build.split('.').any(counts_commits)
    }
}

/// Reads every file that the manifest lists. Messages call the folder `name`.
pub fn check_files(manifest: &Manifest, folder: &Utf8Path, name: &Utf8Path) -> Result<()> {
    let checksums = hash_bytes(manifest.checksums().as_bytes());
    let listed: Vec<_> = manifest.files().chain([(CHECKSUMS, &*checksums)]).collect();
    let check = |(path, expected): (&str, &str)| {
        let shown = name.join(path);
        let (sha256, _) =
            hash_file(&folder.join(path)).context(|| format!("cannot read {shown}"))?;
        if sha256 == expected {
            return Ok(());
        }
        Err(Error::new(format!(
            "{shown} is damaged: it differs from what {MANIFEST} lists"
        )))
    };
    let errors = listed.into_par_iter().filter_map(|file| check(file).err());
    errors.reduce_with(Error::and).map_or(Ok(()), Err)
}
