//! What the packages of an earlier release installed, worked out by planning its tag.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use xship_base::digest::hash_bytes;
use xship_base::error::{Context, Problems, Result};
use xship_base::files;
use xship_base::git::{Git, ReleaseTag};
use xship_base::stamp::Stamp;
use xship_package::formats::MANAGERS;
use xship_package::model::{Arch, Entry, Format, Identity, Kind, PackageArch, Variant};

use crate::plan::{self, Origin, PackageSpec, Plan, Request};
use crate::project::{Project, Session};

/// The paths that one package installs.
#[derive(Deserialize, Serialize)]
pub struct Footprint {
    pub package: String,
    /// With epoch and revision.
    pub version: String,
    format: Format,
    #[serde(default)]
    variant: Variant,
    /// Those on which it has just these paths.
    arches: Vec<PackageArch>,
    pub paths: BTreeMap<String, Installed>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
pub enum Installed {
    File,
    Config,
    Folder,
    Link,
}

impl Installed {
    pub fn of(entry: &Entry<Origin>) -> Self {
        match entry.kind {
            Kind::Folder => Self::Folder,
            Kind::Link(_) => Self::Link,
            Kind::File(..) if entry.is_config() => Self::Config,
            Kind::File(..) => Self::File,
        }
    }
}

impl Footprint {
    /// Whether it can be on a machine that gets this package.
    pub fn fits(&self, id: &Identity) -> bool {
        let fits =
            |&arch: &PackageArch| arch == id.arch || [arch, id.arch].contains(&PackageArch::All);
        (self.format, self.variant) == (id.format, id.variant) && self.arches.iter().any(fits)
    }

    fn of(spec: &PackageSpec) -> Self {
        let paths = spec
            .entries
            .iter()
            .map(|entry| (entry.path.to_string(), Installed::of(entry)));
        Self {
            package: spec.id.name.to_string(),
            version: spec.id.full_version(),
            format: spec.id.format,
            variant: spec.id.variant,
            arches: vec![spec.id.arch],
            paths: paths.collect(),
        }
    }
}

/// The debs and rpms of a tag, for the plan's architectures. A tag never changes, so the answer is
/// kept.
pub fn footprints(
    session: &Session,
    project: &Project,
    git: &Git,
    tag: &ReleaseTag,
    commit: &str,
    plan: &Plan,
) -> Result<Vec<Footprint>> {
    let arches: Vec<Arch> = plan.targets.keys().map(|id| id.arch).collect();
    let config = &project.config.source.name;
    let key = format!(
        "{} {commit} {arches:?} {config} {:?}",
        env!("CARGO_PKG_VERSION"),
        session.variants
    );
    let name = format!("earlier/{}.json", &hash_bytes(key.as_bytes())[..16]);
    let cache = project.workspace.scratch_dir().join(name);
    let cached = std::fs::read(&cache).ok();
    if let Some(known) = cached.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
        return Ok(known);
    }
    let folder = tempfile::tempdir().context(|| "cannot create a temporary folder")?;
    let folder: &Utf8Path = folder.path().try_into().context(|| "cannot use TMPDIR")?;
    let root = export(project, git, commit, folder)?;
    // A config that the tag lacks described no package then.
    let config = session.config.as_ref().map(|_| root.join(config));
    let mut footprints: Vec<Footprint> = Vec::new();
    if root.join("Cargo.toml").exists() && config.as_ref().is_none_or(|path| path.exists()) {
        let session = Session {
            dir: root,
            config,
            ..session.clone()
        };
        let request = Request {
            arches,
            formats: MANAGERS.map(|manager| manager.format()).to_vec(),
            version: Some(tag.version.clone()),
            ..Request::default()
        };
        // What today's xship would refuse in that release does not matter here.
        let mut problems = Problems::default();
        let project = Project::read(&session, &mut problems)?;
        let plan = plan::make(&project, Stamp::default(), &request, &mut problems);
        for new in plan.packages().map(Footprint::of) {
            let is_twin = |old: &&mut Footprint| {
                (&old.package, old.format, &old.paths) == (&new.package, new.format, &new.paths)
                    && old.variant == new.variant
            };
            match footprints.iter_mut().find(is_twin) {
                Some(twin) => twin.arches.extend(new.arches),
                None => footprints.push(new),
            }
        }
    }
    let json = serde_json::to_vec(&footprints).expect("footprints have string keys");
    // A checkout that cannot be written to still plans.
    let _ = files::replace(&cache, &json);
    Ok(footprints)
}

/// Writes a commit's files into `folder`, and returns the workspace's root among them.
fn export(project: &Project, git: &Git, commit: &str, folder: &Utf8Path) -> Result<Utf8PathBuf> {
    let top = Utf8PathBuf::from(git.read(["rev-parse", "--show-toplevel"])?);
    let copy = folder.join("tree");
    let run = |arguments: &[&str]| {
        git.call(["-c", "core.sparseCheckout=false"])
            .dir(&top)
            .args(arguments)
            .env("GIT_INDEX_FILE", folder.join("index"))
            .env("GIT_LFS_SKIP_SMUDGE", "1")
            .read()
    };
    run(&["read-tree", commit])?;
    run(&["checkout-index", "--all", &format!("--prefix={copy}/")])?;
    // Today's submodules stand in for that day's, and today's toolchain spares rustup a download.
    let index = run(&["ls-files", "-z", "--stage"])?;
    for (facts, name) in index.split('\0').filter_map(|line| line.split_once('\t')) {
        let path = copy.join(name);
        if facts.starts_with("160000") {
            let _ = std::fs::remove_dir(&path).and_then(|()| symlink(top.join(name), &path));
        } else if path.file_stem() == Some("rust-toolchain") {
            let _ = std::fs::remove_file(&path).and_then(|()| std::fs::copy(top.join(name), &path));
        }
    }
    let root = project
        .root()
        .canonicalize_utf8()
        .context(|| "cannot read the workspace")?;
    Ok(copy.join(root.strip_prefix(&top).unwrap_or("".into())))
}
