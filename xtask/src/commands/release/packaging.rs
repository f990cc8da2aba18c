//! Writes each artifact as soon as its binaries are there, while Cargo goes on to the next.

use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};

use xship_base::error::{Problems, Result};
use xship_base::report::{Event, Reporter};
use xship_build::assemble::{Assembler, Binaries};
use xship_build::compile::Binary;
use xship_package::formats::{self, Package};
use xship_package::model::{Format, Identity};
use xship_project::plan::Spec;

use super::images::Images;
use super::recipes::{Recipe, Recipes};
use crate::output::manifest::Artifact;
use crate::output::sbom::Sboms;
use crate::output::{OutputWriter, Signing};

/// These threads mostly wait for the compressors, which are rayon's. Each holds a few buffers.
const WRITERS: usize = 4;
const TASK: &str = "Packaging";

pub struct Packaging<'a> {
    pub assembler: &'a Assembler<'a>,
    pub dist: &'a OutputWriter,
    pub recipes: &'a Recipes,
    pub images: &'a Images<'a>,
    pub sboms: &'a Sboms<'a>,
    pub seal: &'a Signing,
    pub reporter: &'a dyn Reporter,
}

/// The compiler's end of the line.
pub struct Feed<'a> {
    waiting: Vec<&'a Spec>,
    binaries: Binaries,
    jobs: Sender<(&'a Spec, Binaries)>,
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
        let is_ready = |spec: &mut &Spec| {
            spec.binaries()
                .all(|(build, name)| self.binaries.contains_key(&(build, name.to_owned())))
        };
        for spec in self.waiting.extract_if(.., is_ready) {
            let _ = self.jobs.send((spec, self.binaries.clone()));
        }
    }
}

impl Packaging<'_> {
    /// Runs `compile`, which feeds in the binaries, and returns the artifacts once all are written.
    pub fn run(&self, compile: impl FnOnce(&mut Feed) -> Result<()>) -> Result<Vec<Artifact>> {
        let specs = &self.assembler.plan.specs;
        let total = specs
            .chunk_by(|a, b| a.path == b.path)
            .map(|specs| 1 + u64::from(specs[0].debug_package))
            .sum();
        let (problems, artifacts) = (Mutex::new(Problems::default()), Mutex::new(Vec::new()));
        let (jobs, queue) = mpsc::channel::<(&Spec, Binaries)>();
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
            while let Some((spec, binaries)) = next() {
                let made = self.make(spec, &binaries);
                let mut artifacts = artifacts.lock().unwrap();
                artifacts.extend(problems.lock().unwrap().record(made).into_iter().flatten());
                self.reporter.report(Event::Progress {
                    task: TASK.to_owned(),
                    done: artifacts.len() as u64,
                    total,
                    item: String::new(),
                });
            }
        };
        std::thread::scope(|scope| {
            (0..WRITERS).for_each(|_| drop(scope.spawn(work)));
            let mut feed = Feed {
                waiting: specs.iter().collect(),
                binaries: Binaries::new(),
                jobs,
                problems: &problems,
            };
            feed.release();
            let compiled = compile(&mut feed);
            problems.lock().unwrap().record(compiled);
        });
        self.reporter.report(Event::Finished {
            task: TASK.to_owned(),
        });
        let artifacts = artifacts.into_inner().unwrap();
        std::mem::take(&mut *problems.lock().unwrap())
            .finish()
            .map(|()| artifacts)
    }

    fn make(&self, spec: &Spec, binaries: &Binaries) -> Result<Vec<Artifact>> {
        let shown = self.assembler.plan.secrets.redact_version(&spec.path);
        let _timer = self.reporter.time(format!("Package {shown}"));
        if spec.image.is_some() {
            return self.images.add(self, spec, binaries).map(Vec::from_iter);
        }
        let (package, debug) = self.assembler.assemble(spec, binaries)?;
        let debug = debug.map(|package| (package.id.file_name(), package));
        [(spec.path.clone(), package)]
            .into_iter()
            .chain(debug)
            .map(|(path, package)| self.write(&path, &package, spec))
            .collect()
    }

    fn write(&self, path: &str, package: &Package, spec: &Spec) -> Result<Artifact> {
        let (id, intact) = (&package.id, || self.dist.intact(path));
        if id.format == Format::Sbom {
            let text = self.sboms.describe(spec, package)?;
            let recipe = Recipe::new().with("what it lists", &text);
            return self.keep_or_write(path, id, recipe, intact, |out| {
                out.write_all(text.as_bytes())
            });
        }
        let signer = self
            .seal
            .signer
            .as_ref()
            .filter(|_| id.format == Format::Rpm);
        let recipe = Recipe::of(package, spec.compression)?
            .with("the signing key", &signer.map(|_| &self.seal.sample));
        self.keep_or_write(path, id, recipe, intact, |out| {
            formats::write(package, spec.compression, self.assembler.store, signer, out)
        })
    }

    /// `intact` gives the earlier run's file, if it is whole.
    pub fn keep_or_write<'b>(
        &self,
        path: &str,
        id: &Identity,
        recipe: Recipe,
        intact: impl FnOnce() -> Option<&'b Artifact>,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Artifact> {
        let shown = self.assembler.plan.secrets.redact_version(path);
        let find = |sha256: &str| intact().filter(|artifact| artifact.sha256 == sha256);
        match self.recipes.reusable(path, &recipe, find) {
            Ok(artifact) => {
                self.reporter.detail("Fresh", shown);
                Ok(artifact.clone())
            }
            Err(reason) => {
                self.reporter
                    .detail("Writing", format!("{shown}: {reason}"));
                let artifact = self.dist.write(path, id, content)?;
                self.reporter.status("Packaged", shown);
                self.recipes.note(path, recipe, &artifact.sha256);
                Ok(artifact)
            }
        }
    }
}
