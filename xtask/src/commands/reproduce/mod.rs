//! Builds a release's commit afresh, and compares the bytes.

mod checkout;
mod difference;

use std::collections::BTreeSet;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde::Serialize;
use xship_base::cache::Cache;
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::files;
use xship_base::process::Call;
use xship_base::stamp::Stamp;
use xship_package::model::Format;
use xship_project::plan::{self, Request};
use xship_project::project::{Project, Session};
use xship_project::workspace::Workspace;

use crate::checking::selection::Selection;
use crate::output::manifest::{Artifact, MANIFEST, Manifest};
use crate::subcommand::BUILT_IN;
use difference::Compared;

pub struct Options {
    pub release: Utf8PathBuf,
    pub selection: Selection,
    /// Whether to leave the checkout and what it built.
    pub keep: bool,
    /// Whether the build prints no progress.
    pub quiet: bool,
}

#[derive(Serialize)]
pub struct Outcome {
    pub commit: String,
    pub artifacts: Vec<Compared>,
    /// How the tools differ from those in the manifest, if an artifact differs.
    pub causes: Vec<String>,
    pub kept: Option<Utf8PathBuf>,
}

pub fn run(session: &Session, options: &Options) -> Result<Outcome> {
    let (folder, manifest, artifacts) = open(session, options)?;
    let commit = commit_of(&manifest)?;
    // Inside the workspace, Cargo would also read the settings that lie above the checkout.
    let parent = Cache::locate()?.root.join("reproduce");
    files::create_dir(&parent)?;
    let guard = tempfile::tempdir_in(&parent).context(|| format!("cannot write in {parent}"))?;
    let work = parent.join(
        &*guard
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy(),
    );
    let root = Workspace::load(&session.dir)?.root;
    session.reporter.status("Checking out", commit);
    let copy = checkout::create(session, &root, commit, &work.join("source"))?;
    let config = session.config.as_ref().map(|path| session.dir.join(path));
    let inside = Session {
        dir: copy,
        config: config.map(|path| files::display(&root, &path).into()),
        ..session.clone()
    };
    let project = Project::load(&inside)?;
    checkout::drop_other_tags(&project, &manifest.version)?;
    let mut build = Command::from(release_call(
        &inside, &project, &manifest, &artifacts, &work,
    )?);
    build.args(options.quiet.then_some("--quiet"));
    // The build's own table is not this command's result.
    let status = build.stdout(std::process::Stdio::null()).status();
    if !status.context(|| "cannot run xship")?.success() {
        let help = match xship_difference(&manifest) {
            Some(cause) => format!("{cause}; try with that one"),
            None => "give it the variables and the --config that the release was built with".into(),
        };
        return Err(Error::new(format!("cannot build {commit} again")).help(help));
    }
    let out = work.join("dist");
    let rebuilt =
        Manifest::read(&out)?.ok_or_else(|| Error::new(format!("{out} has no {MANIFEST}")))?;
    let compare = |artifact| difference::compare(artifact, &folder, &rebuilt, &out);
    let compared: Vec<_> = artifacts.par_iter().map(compare).collect::<Result<_>>()?;
    let differs = compared.iter().any(|it| !it.same);
    Ok(Outcome {
        commit: commit.to_owned(),
        artifacts: compared,
        causes: if differs {
            causes(&manifest, &rebuilt)
        } else {
            Vec::new()
        },
        kept: options.keep.then(|| guard.keep()).map(|_| work),
    })
}

/// The release's folder and manifest, and the artifacts to compare. One file is looked up in the
/// manifest beside it.
fn open(session: &Session, options: &Options) -> Result<(Utf8PathBuf, Manifest, Vec<Artifact>)> {
    let (place, mut selection) = (&options.release, options.selection.clone());
    let path = session.dir.join(place);
    let name = path.file_name().filter(|_| path.is_file());
    let folder = path.parent().filter(|_| name.is_some()).unwrap_or(&path);
    let manifest = Manifest::read(folder)?.ok_or_else(|| {
        Error::new(format!(
            "there is no {MANIFEST} for {place}, so its commit is not known"
        ))
        .help(format!(
            "name an output folder, or put the release's {MANIFEST} beside its files"
        ))
    })?;
    let mut artifacts = manifest.artifacts.clone();
    selection.ignore_variants_unless(has_variants(&manifest));
    artifacts.retain(|it| {
        name.is_none_or(|name| name == MANIFEST || it.path == name)
            && it.format != Format::File
            && selection.has_format(it.format)
            && selection.has_variant(Some(it.variant.as_str()))
            && selection.has_name(&it.package)
            && selection.has_arch(&it.arch.to_string())
            // An image's archive holds every architecture.
            && (it.format != Format::Oci || selection.arches.is_empty())
    });
    if artifacts.is_empty() {
        return Err(
            Error::new(format!("{} lists no such artifact", folder.join(MANIFEST)))
                .help("check the file's name, and --arch, --format and -p"),
        );
    }
    Ok((folder.to_owned(), manifest, artifacts))
}

fn has_variants(manifest: &Manifest) -> bool {
    manifest
        .covers
        .keys()
        .any(|build| !build.variant.is_default())
}

fn commit_of(manifest: &Manifest) -> Result<&str> {
    let is_id = |id: &&str| id.len() >= 40 && id.bytes().all(|it| it.is_ascii_hexdigit());
    let Some(commit) = manifest.commit.as_deref().filter(is_id) else {
        return Err(Error::new("the release's manifest names no commit")
            .help("only a release that was built in a git repository can be reproduced"));
    };
    if manifest.dirty {
        return Err(Error::new(format!(
            "the release was built with uncommitted changes, so {commit} cannot give its bytes"
        ))
        .help("commit them, and release again"));
    }
    Ok(commit)
}

/// The call of `release` that makes these artifacts, and as few others as its flags allow.
fn release_call(
    session: &Session,
    project: &Project,
    manifest: &Manifest,
    artifacts: &[Artifact],
    work: &Utf8Path,
) -> Result<Call> {
    let list = |items: BTreeSet<String>| items.into_iter().collect::<Vec<_>>().join(",");
    let mut arches: BTreeSet<_> = artifacts.iter().filter_map(|it| it.arch.one()).collect();
    if arches.is_empty() || artifacts.iter().any(|it| it.format == Format::Oci) {
        arches.extend(manifest.covers.keys().map(|build| build.arch));
    }
    let formats = artifacts.iter().map(|it| it.format.to_string()).collect();
    let variants = if has_variants(manifest) {
        artifacts.iter().map(|it| it.variant.to_string()).collect()
    } else {
        session.variants.iter().cloned().collect()
    };
    let asked = manifest.covers.values().flat_map(|asked| asked.values());
    let mut flags = vec![
        ("--out", work.join("dist").into_string()),
        (
            "--arch",
            list(arches.iter().map(ToString::to_string).collect()),
        ),
        ("--format", list(formats)),
        // Packages that are compiled together share features, so the choice must be the same.
        ("--package", list(asked.flatten().cloned().collect())),
        ("--variant", list(variants)),
    ];
    flags.extend(
        session
            .config
            .iter()
            .map(|path| ("--config", path.to_string())),
    );
    flags.extend(session.jobs.map(|jobs| ("--jobs", jobs.to_string())));
    flags.extend(manifest.compression.clone().map(|it| ("--compression", it)));
    // Where crates have versions of their own, --version would give them all the release's.
    let stamp = Stamp::read(project.root(), &project.config.tag_pattern()?)?;
    let planned = plan::make(
        project,
        stamp,
        &Request::default(),
        &mut Problems::default(),
    );
    let follows = |it: &Artifact| it.version == manifest.version;
    if planned.version != manifest.version || manifest.artifacts.iter().all(follows) {
        flags.push(("--version", manifest.version.to_string()));
    }
    flags.retain(|(_, value)| !value.is_empty());
    let xship = std::env::current_exe().context(|| "cannot find xship's own program")?;
    Ok(Call::new(xship)
        .dir(&session.dir)
        .args([BUILT_IN, "release", "--no-sign", "--allow-stale"])
        .args(flags.iter().map(|(flag, value)| format!("{flag}={value}")))
        .args(session.offline.then_some("--offline"))
        .args(session.verbose.then_some("--verbose"))
        .env("SOURCE_DATE_EPOCH", manifest.time.to_string())
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .env("CARGO_TARGET_DIR", project.root().join("target")))
}

fn xship_difference(manifest: &Manifest) -> Option<String> {
    let own = env!("CARGO_PKG_VERSION");
    match manifest.xship.as_deref() {
        Some(version) if version == own => None,
        Some(version) => Some(format!(
            "the release was made by xship {version}, and this is {own}"
        )),
        None => Some(format!(
            "the release was made by an xship older than this one, {own}"
        )),
    }
}

fn causes(manifest: &Manifest, rebuilt: &Manifest) -> Vec<String> {
    let mut causes: BTreeSet<_> = xship_difference(manifest).into_iter().collect();
    for (build, old) in &manifest.toolchains {
        let Some(new) = rebuilt.toolchains.get(build) else {
            continue;
        };
        let or_none = |it: &Option<String>| it.clone().unwrap_or("none".to_owned());
        let tools = [
            ("compiler", old.rust.clone(), new.rust.clone()),
            ("standard library", old.std.clone(), new.std.clone()),
            ("linker", old.linker.clone(), new.linker.clone()),
            ("zig", or_none(&old.zig), or_none(&new.zig)),
            ("target", old.target.clone(), new.target.clone()),
            ("glibc floor", or_none(&old.glibc), or_none(&new.glibc)),
        ];
        let differing = tools.into_iter().filter(|(_, was, is)| was != is);
        causes.extend(differing.map(|(tool, was, is)| {
            format!("the release's {tool} for {build} was {was}, and here it is {is}")
        }));
    }
    causes.into_iter().collect()
}
