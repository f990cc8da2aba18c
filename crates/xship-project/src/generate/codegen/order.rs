//! Orders the generators, so that each runs after those whose output it reads.

use std::collections::HashSet;

use xship_base::error::{Error, Result};

use super::generator::{Generator, Output, Product};
use crate::project::Project;

pub struct Job<'a> {
    pub generator: &'a Generator<'a>,
    /// The generators whose output it reads.
    pub reads: Vec<&'a str>,
    /// The generators that could yet make a file that one of this one's globs matches.
    may_read: Vec<&'a str>,
}

/// Groups the generators so that each reads only what earlier groups make.
pub fn waves<'a>(
    project: &Project,
    generators: &'a [Generator<'a>],
    names: &[String],
) -> Result<Vec<Vec<Job<'a>>>> {
    let mut jobs = jobs(project, generators);
    if !names.is_empty() {
        let wanted = with_sources(project, &jobs, names)?;
        jobs.retain(|job| wanted.contains(job.generator.name));
    }
    let mut waves = Vec::new();
    while !jobs.is_empty() {
        let pending: HashSet<&str> = jobs.iter().map(|job| job.generator.name).collect();
        let done = |names: &[&str]| names.iter().all(|name| !pending.contains(name));
        let mut wave: Vec<_> = jobs
            .extract_if(.., |job| done(&job.reads) && done(&job.may_read))
            .collect();
        if wave.is_empty() {
            // Wide globs, such as `**/*.proto`, could all match each other's output, and don't.
            wave = jobs.extract_if(.., |job| done(&job.reads)).collect();
        }
        if wave.is_empty() {
            let names: Vec<_> = jobs.iter().map(|job| job.generator.name).collect();
            let message = format!(
                "generators wait for each other's output: {}",
                names.join(", ")
            );
            return Err(Error::new(message)
                .at(jobs[0].generator.at.clone())
                .help("narrow the `inputs` of one, so that it can run first"));
        }
        waves.push(wave);
    }
    Ok(waves)
}

fn jobs<'a>(project: &Project, generators: &'a [Generator<'a>]) -> Vec<Job<'a>> {
    let job = |generator| Job {
        generator,
        reads: Vec::new(),
        may_read: Vec::new(),
    };
    let mut jobs: Vec<_> = generators.iter().map(job).collect();
    for maker in generators {
        let output = maker.output.path();
        let mut made = vec![output.to_owned()];
        if let Some(Product::Files(tree)) = maker.present(project.root()) {
            made.extend(tree.keys().map(|name| output.join(name)));
        }
        for job in jobs
            .iter_mut()
            .filter(|job| job.generator.name != maker.name)
        {
            let Generator { inputs, named, .. } = job.generator;
            let mut spelled = inputs.iter().map(|set| &set.base).chain(named);
            if spelled.any(|path| path.starts_with(output))
                || made
                    .iter()
                    .any(|path| inputs.iter().any(|set| set.contains(path)))
            {
                job.reads.push(maker.name);
            } else if matches!(maker.output, Output::Folder(_))
                && inputs.iter().any(|set| output.starts_with(&set.base))
            {
                job.may_read.push(maker.name);
            }
        }
    }
    jobs
}

/// The named generators, and every generator that they depend on.
fn with_sources<'a>(
    project: &Project,
    jobs: &[Job<'a>],
    names: &[String],
) -> Result<HashSet<&'a str>> {
    let known = &project.config.codegen;
    if let Some(name) = names.iter().find(|name| !known.contains_key(name.as_str())) {
        return Err(Error::unknown("generator", name, known.keys()));
    }
    let mut wanted = HashSet::new();
    let mut queue: Vec<&str> = names.iter().map(String::as_str).collect();
    while let Some(name) = queue.pop() {
        for job in jobs.iter().filter(|job| job.generator.name == name) {
            if wanted.insert(job.generator.name) {
                queue.extend(&job.reads);
            }
        }
    }
    Ok(wanted)
}
