//! The order of a release: plan, check, provision, then compile and package side by side.

mod dirtiness;
mod images;
mod packaging;
mod prepare;
mod recipes;
mod source;
mod timeline;
mod writer;

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Problems, Result};
use xship_base::files::{self, FolderLock};
use xship_base::process::both;
use xship_build::assemble::{Assembler, Binaries};
use xship_build::compile;
use xship_build::distro::Distros;
use xship_build::toolchain::rust::Rust;
use xship_build::toolchain::{self, Purpose, Toolchain};
use xship_package::model::{BuildId, Format};
use xship_package::payload::Store;
use xship_project::locked::downloads;
use xship_project::plan::{Plan, Planned, Request, Symbols};
use xship_project::project::{Project, Session};
use xship_project::{generate, preflight};

use crate::output::manifest::Manifest;
use crate::output::sbom::Sboms;
use crate::output::{self, OutputWriter, Signing};
use dirtiness::Watch;
use images::Images;
use packaging::Packaging;
use recipes::Recipes;
use source::SourceTarball;
use timeline::Timeline;
use writer::Writer;

/// Cargo's target folder, in the scratch folder.
const CARGO: &str = "cargo";

pub struct Options {
    pub request: Request,
    /// From the current folder. Default: `dist` at the workspace's root.
    pub out: Option<Utf8PathBuf>,
    pub allow_stale: bool,
    pub no_sign: bool,
    pub timings: bool,
}

/// Returns the output folder, and the manifest in it.
pub fn run(session: &Session, mut options: Options) -> Result<(Utf8PathBuf, Manifest)> {
    let timeline = Timeline::new(session.reporter);
    let session = &Session {
        reporter: &timeline,
        ..session.clone()
    };
    let reporter = session.reporter;
    let timer = reporter.time("Plan");
    options.request.out = options.out.as_ref().map(|out| session.dir.join(out));
    let mut problems = Problems::default();
    let project = Project::read(session, &mut problems)?;
    let (root, scratch) = (project.root(), scratch(&project));
    // A workspace that was compiled before is likely to need its compiler again.
    let probe = || {
        scratch
            .join(CARGO)
            .exists()
            .then(|| Rust::probe(root, None).ok())?
    };
    let (mut rust, plan) = both(probe, || {
        preflight::plan_of(session, &project, &mut options.request, problems)
    });
    let mut plan = plan?;
    let signing = Signing::load(&project, plan.stamp.time, options.no_sign)?;
    drop(timer);
    if !options.allow_stale {
        let _timer = reporter.time("Check generated files");
        generate::check(session, &project).map_err(|error| {
            error.and(
                Error::new("generated files must be fresh for a release")
                    .help("mend them, or go on regardless with --allow-stale"),
            )
        })?;
    }
    // One run at a time: a second would relink the binaries that the first is reading.
    let _lock = FolderLock::acquire(&scratch, reporter)?;
    let prepared_since = (!plan.prepare.is_empty()).then(SystemTime::now);
    if plan.is_provisional {
        let _timer = reporter.time("Prepare");
        downloads::provide(session, &project, &plan.downloads)?;
        prepare::run(session, &project, &plan)?;
        // Those commands may have changed the compiler.
        rust = None;
        options.request.prepared = true;
        plan = preflight::replan(&project, &mut options.request)?;
    }
    if let Some(warnings) = plan.warnings.take() {
        reporter.warn(warnings);
    }
    let out = output::folder(session, &project, options.out.clone());
    if options.out.is_none() {
        output::create_ignored(&project, &out)?;
    }
    let watch = Watch::new(
        &project,
        &plan,
        options.request.worktree.take(),
        &out,
        prepared_since,
    );
    let manifest = make(session, &project, &plan, &signing, &watch, rust, &out)
        .map_err(|error| error.map_text(|text| plan.secrets.redact(text)))?;
    if options.timings {
        let path = project.workspace.scratch_dir().join("timings.html");
        let title = plan
            .secrets
            .redact(&format!("{} {}", plan.name, plan.version));
        files::replace(&path, timeline.page(&title).as_bytes())?;
        reporter.status("Timed", files::display(&session.dir, &path));
    }
    // The process is about to end, and freeing a large plan takes time.
    std::mem::forget(plan);
    Ok((out, manifest))
}

fn scratch(project: &Project) -> Utf8PathBuf {
    project.workspace.scratch_dir().join("release")
}

fn make(
    session: &Session,
    project: &Project,
    plan: &Plan,
    signing: &Signing,
    watch: &Watch,
    rust: Option<Rust>,
    out: &Utf8Path,
) -> Result<Manifest> {
    let (reporter, scratch) = (session.reporter, &scratch(project));
    // Never freed, for the same reason as the plan.
    let store = std::mem::ManuallyDrop::new(Store::new(scratch)?);
    let distros = Distros::new(session, project);
    let assembler = Assembler {
        distros: &distros,
        plan,
        root: project.root(),
        store: &store,
    };
    let builds: Vec<_> = plan
        .builds
        .iter()
        .enumerate()
        .filter(|(_, build)| !build.bins.is_empty())
        .collect();
    if !builds.is_empty() {
        let mut problems = Problems::default();
        // What is wrong with the other files is found before anything is compiled.
        for spec in plan.packages() {
            problems.record(assembler.package(spec, &Binaries::new()));
        }
        for spec in plan.parts().filter(|spec| spec.id.format == Format::Oci) {
            problems.record(assembler.files(spec, &Binaries::new()));
        }
        problems.finish()?;
    }
    let paths: Vec<String> = plan.artifacts.iter().flat_map(Planned::paths).collect();
    let attachments = signing.paths(plan.parts().map(|spec| spec.id.format));
    let mut output = OutputWriter::open(
        out,
        paths.iter().map(String::as_str).chain(attachments),
        reporter,
    )?;
    output.readings = Some(store.readings.clone());
    let toolchains = toolchains(session, project, plan, rust)?;
    let images = Images::prepare(session, project, plan, &distros, &toolchains)?;

    let stage = scratch.join("stage");
    compile::stage::prepare(&stage, &plan.builds)?;
    let recipes = Recipes::open(scratch, out);
    let mut compiled = BTreeSet::new();
    let artifacts = Packaging {
        writer: Writer {
            assembler: &assembler,
            output: &output,
            recipes: &recipes,
            reporter,
        },
        images: &images,
        sboms: &Sboms::new(project, plan, &distros, &toolchains),
        signing,
        source: SourceTarball {
            scratch,
            version: plan.given_version.clone(),
            offline: session.offline,
        },
    }
    .run(|feed| {
        let jobs = builds.iter().map(|&(index, build)| compile::Job {
            index,
            build,
            toolchain: &toolchains[&build.id()],
        });
        for batch in compile::batches::join(jobs.collect()) {
            if !feed.has_failed() {
                let ready = |index, name: &str, binary| feed.add(index, name, binary);
                compiled.extend(compile::build(session, &batch, &plan.stamp, &stage, ready)?);
            }
        }
        Ok(())
    })?;

    let mut manifest = Manifest::new(
        plan.name.clone(),
        plan.version.clone(),
        plan.stamp.commit.clone(),
    );
    manifest.toolchains = toolchains
        .iter()
        .map(|(id, toolchain)| (*id, toolchain.record()))
        .collect();
    if let Some(reason) = watch.why_dirty(&compiled)? {
        reporter.status("Dirty", plan.secrets.redact(&reason));
        manifest.dirty = true;
    }
    manifest.time = plan.stamp.time;
    manifest.compression = plan.compression.map(|it| it.to_string());
    manifest.covers = plan.asked.clone();
    manifest.artifacts = artifacts;
    let _timer = reporter.time("Write the manifest");
    let is_clean = !manifest.dirty;
    let manifest = output.commit(manifest, signing)?;
    if is_clean && manifest.dirty {
        let out = files::display(&session.dir, out);
        let reason = format!("{out} still holds artifacts of a dirty run; empty it, and run again");
        reporter.status("Dirty", reason);
    }
    let saved = recipes.save(|path| manifest.find(path).is_some());
    if let Err(error) = saved.and(store.readings.save()) {
        reporter.warn(error.help("the release is whole; the next run may take longer"));
    }
    Ok(manifest)
}

/// Only for the builds that have something to compile.
fn toolchains(
    session: &Session,
    project: &Project,
    plan: &Plan,
    rust: Option<Rust>,
) -> Result<BTreeMap<BuildId, Toolchain>> {
    let builds = || plan.builds.iter().filter(|build| !build.bins.is_empty());
    if builds().next().is_none() {
        return Ok(BTreeMap::new());
    }
    let targets = plan
        .targets
        .values()
        .filter(|target| builds().any(|build| build.id() == target.id()));
    let folder = scratch(project).join(CARGO);
    let toolchains =
        toolchain::provide(Purpose::Release, session, project, targets, &folder, rust)?;
    builds()
        .filter(|build| build.options.symbols == Symbols::Split)
        .try_for_each(|build| toolchains[&build.id()].check_objcopy())?;
    Ok(toolchains)
}
