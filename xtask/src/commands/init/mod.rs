//! A workspace's first config, pins and Cargo alias. Nothing that is there is overwritten.

mod alias;
mod file;
mod text;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use xship_base::error::{Error, Problems, Result, Source};
use xship_base::files;
use xship_project::config::pins::Pins;
use xship_project::config::{Config, Document};
use xship_project::import::{self, Converted, Severity};
use xship_project::plan::Request;
use xship_project::project::{CONFIG_PATH, Project, Session};
use xship_project::workspace::Workspace;
use xship_project::{generate, preflight};

pub use file::{Action, File};

#[derive(Serialize)]
pub struct Outcome {
    pub files: Vec<File>,
    /// The manifests whose metadata went into the config.
    pub converted: Vec<String>,
    /// How to run xship from now on: `cargo xtask` or `xship`.
    pub command: &'static str,
}

/// The config that `run` would write, whether or not it is sound. What it lacks is named in
/// warnings.
pub fn print(session: &Session) -> Result<String> {
    let workspace = Workspace::load(&session.dir)?;
    let converted = import::convert(&workspace, &Config::default(), &session.variants)?;
    for note in converted.iter().flat_map(|converted| &converted.notes) {
        if note.severity != Severity::Omission {
            session.reporter.warn(note.error.clone());
        }
    }
    Ok(text::config(&workspace, converted.as_ref()))
}

pub fn run(session: &Session) -> Result<Outcome> {
    let workspace = Workspace::load(&session.dir)?;
    let root = workspace.root.clone();
    let path = session
        .config
        .as_ref()
        .map_or(root.join(CONFIG_PATH), |path| session.dir.join(path));
    let name = files::display(&root, &path);
    let is_there = |path: &Utf8Path| root.join(path).symlink_metadata().is_ok();

    let (alias, command) = alias::plan(&workspace)?;
    let mut project = Project {
        distro_lock: Default::default(),
        config: Document::parse(Source::new(name, ""), &mut Problems::default())?,
        pins: Document::parse(Source::new(Pins::PATH, ""), &mut Problems::default())?,
        imported: false,
        notes: Vec::new(),
        variants: Vec::new(),
        workspace,
    };
    let pins = if is_there(Pins::PATH.into()) {
        File::kept(Pins::PATH, "it is there already")
    } else {
        File::written(Pins::PATH, Action::Created, pins(session, &mut project)?)
    };
    let (config, converted) = if is_there(&path) {
        (
            File::kept(
                name,
                "it is there already; `init --print` shows what a new one would hold",
            ),
            None,
        )
    } else {
        let converted = import::convert(&project.workspace, &project.config, &session.variants)?;
        check(session, &mut project)?;
        let text = text::config(&project.workspace, converted.as_ref());
        (File::written(name, Action::Created, text), converted)
    };
    let files = vec![config, pins, alias];
    for file in &files {
        if let Some(text) = &file.text {
            // Through a link, so that it stays one.
            let path: Utf8PathBuf = root.join(&file.path);
            files::replace(&path.canonicalize_utf8().unwrap_or(path), text.as_bytes())?;
        }
    }
    let converted = converted
        .map(|Converted { manifests, .. }| manifests)
        .unwrap_or_default();
    Ok(Outcome {
        files,
        converted,
        command,
    })
}

/// Pins the compiler, if the workspace names one exactly and in a way that a pin can follow.
fn pins(session: &Session, project: &mut Project) -> Result<String> {
    if let Some(text) = text::pinned_rust(project.root()) {
        project.pins = Document::parse(Source::new(Pins::PATH, &text), &mut Problems::default())?;
        if generate::check(session, project).is_ok() {
            return Ok(text);
        }
    }
    Ok(text::no_pins())
}

/// Plans from the metadata itself, so that a mistake is shown where it was typed.
fn check(session: &Session, project: &mut Project) -> Result<()> {
    project.import(&session.variants)?;
    // As a snapshot, since a tag on HEAD has no bearing on the config.
    let mut request = Request {
        snapshot: true,
        ..Request::default()
    };
    let plan = preflight::replan(project, &mut request).map_err(|error| {
        error.and(Error::new("nothing was written").help(
            "mend these, or save what `xship init --print` shows and mend that; \
             `release.prepare` can make missing files",
        ))
    })?;
    if plan.artifacts.is_empty() {
        session.reporter.warn(
            Error::new("the workspace has no program to release yet")
                .help("add a binary crate, or a [package.NAME] table with `files`"),
        );
    }
    plan.warnings
        .into_iter()
        .for_each(|warnings| session.reporter.warn(warnings));
    Ok(())
}
