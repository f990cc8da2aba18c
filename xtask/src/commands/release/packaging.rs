//! Writes each artifact as soon as its binaries are there, while Cargo goes on to the next.

use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};

use xship_base::error::{Problems, Result};
use xship_base::report::Event;
use xship_build::assemble::Binaries;
use xship_build::compile::Binary;
use xship_package::model::{Compression, Entry};
use xship_package::{Package, formats};
use xship_project::plan::{ArtifactSpec, Planned};

use super::images::Images;
use super::recipes::Recipe;
use super::source::SourceTarball;
use super::writer::Writer;
use crate::output::Signing;
use crate::output::manifest::Artifact;
use crate::output::sbom::Sboms;

/// These threads mostly wait for the compressors, which are rayon's. Each holds a few buffers.
const WRITERS: usize = 4;
/// Each writer holds a few hundred bytes for every file, so fewer run when there are this many.
const MANY_FILES: usize = 10_000;
const TASK: &str = "Packaging";

pub struct Packaging<'a> {
    pub images: &'a Images<'a>,
    pub sboms: &'a Sboms<'a>,
    pub signing: &'a Signing,
    pub source: SourceTarball<'a>,
    pub writer: Writer<'a>,
}

/// What one thread makes: an artifact, or one architecture of an image.
#[derive(Clone, Copy)]
struct Job<'a> {
    planned: &'a Planned,
    spec: &'a ArtifactSpec,
}

/// The compiler's end of the line.
pub struct Feed<'a> {
    waiting: Vec<Job<'a>>,
    binaries: Binaries,
    jobs: Sender<(Job<'a>, Binaries)>,
    problems: &'a Mutex<Problems>,
}

impl Feed<'_> {
    pub fn add(&mut self, build: usize, name: &str, binary: Binary) {
        self.binaries.insert((build, name.to_owned()), binary);
        self.release();
    }

    /// Whether packaging has failed, so that compiling more would be wasted.
    pub fn has_failed(&self) -> bool {
        !self.problems.lock().unwrap().is_empty()
    }

    fn release(&mut self) {
        let is_ready = |job: &mut Job| {
            job.spec
                .binaries()
                .all(|(build, name)| self.binaries.contains_key(&(build, name.to_owned())))
        };
        for job in self.waiting.extract_if(.., is_ready) {
            let _ = self.jobs.send((job, self.binaries.clone()));
        }
    }
}

impl Packaging<'_> {
    /// Runs `compile`, which feeds in the binaries, and returns the artifacts once all are written.
    pub fn run(&self, compile: impl FnOnce(&mut Feed) -> Result<()>) -> Result<Vec<Artifact>> {
        let planned = &self.writer.assembler.plan.artifacts;
        let total = planned.iter().flat_map(Planned::paths).count() as u64;
        let waiting = planned.iter().flat_map(|planned| {
            planned
                .parts()
                .into_iter()
                .map(move |spec| Job { planned, spec })
        });
        let is_large = |job: Job| job.spec.entries.len() > MANY_FILES;
        let writers = if waiting.clone().any(is_large) {
            WRITERS / 2
        } else {
            WRITERS
        };
        let (problems, artifacts) = (Mutex::new(Problems::default()), Mutex::new(Vec::new()));
        let (jobs, queue) = mpsc::channel::<(Job, Binaries)>();
        let queue = Mutex::new(queue);
        let work = || {
            let next = || {
                queue
                    .lock()
                    .unwrap()
                    .recv()
                    .ok()
                    .filter(|_| problems.lock().unwrap().is_empty())
            };
            while let Some((job, binaries)) = next() {
                let made = self.make(job, &binaries);
                let mut artifacts = artifacts.lock().unwrap();
                artifacts.extend(problems.lock().unwrap().record(made).into_iter().flatten());
                self.writer.reporter.report(Event::Progress {
                    task: TASK.to_owned(),
                    done: artifacts.len() as u64,
                    total,
                    item: String::new(),
                });
            }
        };
        std::thread::scope(|scope| {
            (0..writers).for_each(|_| drop(scope.spawn(work)));
            let mut feed = Feed {
                waiting: waiting.collect(),
                binaries: Binaries::new(),
                jobs,
                problems: &problems,
            };
            feed.release();
            let compiled = compile(&mut feed);
            problems.lock().unwrap().record(compiled);
        });
        self.writer.reporter.report(Event::Finished {
            task: TASK.to_owned(),
        });
        let artifacts = artifacts.into_inner().unwrap();
        std::mem::take(&mut *problems.lock().unwrap())
            .finish()
            .map(|()| artifacts)
    }

    fn make(&self, Job { planned, spec }: Job, binaries: &Binaries) -> Result<Vec<Artifact>> {
        let Writer {
            assembler,
            output,
            reporter,
            ..
        } = self.writer;
        let shown = assembler.plan.secrets.redact_version(&spec.path);
        let _timer = reporter.time(format!("Package {shown}"));
        let write = |recipe, content: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            let intact = || output.intact(&spec.path);
            let written = self
                .writer
                .keep_or_write(&spec.path, &spec.id, recipe, intact, content);
            written.map(|artifact| vec![artifact])
        };
        match planned {
            Planned::Package(spec) => {
                let (package, debug) = assembler.package(spec, binaries)?;
                let packages = [package].into_iter().chain(debug);
                packages
                    .map(|package| self.write_package(&package, spec.compression))
                    .collect()
            }
            Planned::Program(_) => {
                let package = assembler.files(spec, binaries)?;
                let bodies = || package.entries.iter().filter_map(Entry::content);
                write(Recipe::of(&package, spec.compression), &|out| {
                    bodies().try_for_each(|body| body.copy_to(out))
                })
            }
            Planned::Sbom(_) => {
                let text =
                    self.sboms
                        .describe(spec, &assembler.files(spec, binaries)?, binaries)?;
                write(Recipe::new().with("what it lists", &text), &|out| {
                    out.write_all(text.as_bytes())
                })
            }
            Planned::Source(_) => Ok(vec![self.source.write(&self.writer, spec)?]),
            Planned::Image(_) => Ok(self
                .images
                .add(&self.writer, spec, binaries)?
                .into_iter()
                .collect()),
        }
    }

    fn write_package(&self, package: &Package, compression: Compression) -> Result<Artifact> {
        let Writer {
            assembler, output, ..
        } = self.writer;
        let (id, path) = (&package.id, package.id.file_name());
        let is_signed = id.format.manager().is_some_and(|it| it.signs_packages());
        let signer = self.signing.signer.as_ref().filter(|_| is_signed);
        let recipe = Recipe::of(package, compression)
            .with("the signing key", &signer.map(|_| &self.signing.sample));
        self.writer.keep_or_write(
            &path,
            id,
            recipe,
            || output.intact(&path),
            |out| formats::write(package, compression, assembler.store, signer, out),
        )
    }
}
