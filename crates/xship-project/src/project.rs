//! A workspace with its settings: what every command starts from.

use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Problems, Result};
use xship_base::report::Reporter;
use xship_package::model::Variant;

use crate::config::distro_lock::DistroLock;
use crate::config::pins::Pins;
use crate::config::{Config, Document};
use crate::import::{self, Note};
use crate::workspace::{Workspace, lock};

pub const CONFIG_PATH: &str = "build/release.toml";

/// The global flags, and where progress goes.
#[derive(Clone)]
pub struct Session<'a> {
    /// The absolute folder that the command runs in, after `-C`.
    pub dir: Utf8PathBuf,
    /// `--config`, from `dir`.
    pub config: Option<Utf8PathBuf>,
    /// `--variant`: builds of the config, or variants of other tools' metadata.
    pub variants: Vec<String>,
    pub offline: bool,
    pub jobs: Option<usize>,
    pub color: bool,
    pub verbose: bool,
    pub reporter: &'a dyn Reporter,
}

pub struct Project {
    pub workspace: Workspace,
    pub config: Document<Config>,
    pub pins: Document<Pins>,
    /// Whether the packages come from other tools' metadata, with none from the config.
    ///
    /// Loading sets this, and [`Self::import`] does not. `init` also imports, to check the config
    /// that it is about to write, and that config must be planned by the rules for a written one.
    pub imported: bool,
    /// What there is to say of the metadata that the packages were imported from.
    pub notes: Vec<Note>,
    /// The builds that `--variant` chooses. If empty, all.
    pub variants: Vec<Variant>,
    /// What [`Self::distro_lock`] has read.
    pub distro_lock: OnceLock<Result<DistroLock>>,
}

impl Project {
    pub fn load(session: &Session) -> Result<Self> {
        let mut problems = Problems::default();
        let project = Self::read(session, &mut problems)?;
        problems.finish().map(|()| project)
    }

    /// Loads what can be understood and notes the rest, so that later checks can add to the list.
    ///
    /// The commands that start here judge whether the workspace can be released, so a stale lock
    /// file is among the problems.
    pub fn load_leniently(session: &Session, problems: &mut Problems) -> Result<Self> {
        let project = Self::read(session, problems)?;
        problems.record(lock::check(&project.workspace));
        Ok(project)
    }

    /// Like [`Self::load_leniently`], for a caller that checks the lock file by itself.
    pub fn read(session: &Session, problems: &mut Problems) -> Result<Self> {
        let workspace = Workspace::load(&session.dir)?;
        let root = &workspace.root;
        let path = match &session.config {
            Some(path) if !session.dir.join(path).is_file() => {
                return Err(Error::new(format!("there is no config file at {path}"))
                    .help("--config takes a path from the current folder"));
            }
            Some(path) => session.dir.join(path),
            None => root.join(CONFIG_PATH),
        };
        let config = Document::load(root, &path, problems)?;
        let pins = Document::load(root, Utf8Path::new(Pins::PATH), problems)?;
        let mut project = Self {
            workspace,
            config,
            pins,
            imported: false,
            notes: Vec::new(),
            variants: Vec::new(),
            distro_lock: OnceLock::new(),
        };
        let has_builds = !project.config.variant.is_empty() || !project.config.package.is_empty();
        let mut others = Vec::new();
        for name in &session.variants {
            match project.config.variant_named(name) {
                Ok(variant) if has_builds => project.variants.push(variant),
                Err(error) if !project.config.variant.is_empty() => {
                    others.push((name.clone(), Some(error)));
                }
                _ => others.push((name.clone(), None)),
            }
        }
        let (others, unknown): (Vec<_>, Vec<_>) = others.into_iter().unzip();
        let unknown = unknown.into_iter().flatten().reduce(Error::and);
        if project.config.package.is_empty() {
            let imported = project.import(&others);
            project.imported = !project.config.package.is_empty();
            problems.record(imported.map_err(|error| unknown.unwrap_or(error)));
        } else if let Some(error) = unknown {
            problems.push(error);
        } else if !others.is_empty() {
            let name = &project.config.source.name;
            problems.push(
                Error::new(format!(
                    "--variant is for Cargo.toml's metadata, but {name} defines \
                    the packages"
                ))
                .help(
                    "add a table [variant.NAME], or keep a config for each variant: `xship init \
                     --variant NAME --config FILE` writes one",
                ),
            );
        }
        Ok(project)
    }

    /// Takes the packages from other tools' metadata, if there is any.
    pub fn import(&mut self, variants: &[String]) -> Result<()> {
        let Some(converted) = import::convert(&self.workspace, &self.config, variants)? else {
            return Ok(());
        };
        self.notes = converted.notes;
        self.config
            .graft(&converted.text, converted.origins, |config, imported| {
                config.package = imported.package;
                import::targets::merge(&mut config.arch, imported.arch);
            })
    }

    /// From the workspace's root.
    pub fn distro_lock_path(&self) -> Utf8PathBuf {
        DistroLock::path_for(&self.config.source.name, CONFIG_PATH)
    }

    /// It is read when first wanted, so that a damaged one stops only the commands that use it.
    pub fn distro_lock(&self) -> Result<&DistroLock> {
        let load = || DistroLock::load(self.root(), &self.distro_lock_path());
        self.distro_lock
            .get_or_init(load)
            .as_ref()
            .map_err(Error::clone)
    }

    pub fn root(&self) -> &Utf8Path {
        &self.workspace.root
    }
}
