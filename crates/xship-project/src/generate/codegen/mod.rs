//! Runs the workspace's generators, in the order that their inputs call for.

mod generator;
mod handwritten;
mod order;
mod stamp;
mod tools;

use rayon::prelude::*;
use xship_base::error::{Error, Problems, Result};

use super::outcome::{Mode, Outcome};
use super::sync::{self, Change};
use crate::project::{Project, Session};
use generator::Generator;
use handwritten::{Digests, Ledger};
use stamp::Stamp;

#[derive(Default)]
pub struct Options {
    /// The generators to run, with those whose output they read. Empty means all.
    pub names: Vec<String>,
    /// Run even those that could be skipped.
    pub force: bool,
    /// Whether a staged file is as safe to replace as a committed one.
    pub trusts_index: bool,
}

pub fn run(session: &Session, project: &Project, options: &Options, mode: Mode) -> Outcome {
    let mut problems = Problems::default();
    let generators = generator::load_all(project, &mut problems);
    let waves = order::waves(project, &generators, &options.names);
    let mut changes = Vec::new();
    let ledger = Ledger::load(project, options.trusts_index);
    let mut made = Digests::new();
    let mut stale: Vec<&Generator> = Vec::new();
    for wave in problems.record(waves).unwrap_or_default() {
        if mode == Mode::Write && !problems.is_empty() {
            break;
        }
        let results: Vec<_> = wave
            .par_iter()
            .with_max_len(1)
            .map(|job| refresh(session, project, job.generator, options.force))
            .collect();
        let mut found = Vec::new();
        for (job, result) in wave.iter().zip(results) {
            let (more, digests) = problems.record(result).unwrap_or_default();
            made.extend(digests);
            if mode == Mode::Check {
                for change in &more {
                    made.remove(&change.path);
                }
            }
            let more = ledger.protect_edits(session, job.generator, more, mode, &mut problems);
            let more = problems.record(more).unwrap_or_default();
            let reads = |other: &&&Generator| job.reads.contains(&other.name);
            if let Some(source) = stale.iter().find(reads).filter(|_| mode == Mode::Check) {
                session.reporter.warn(Error::new(format!(
                    "`{}` was checked against the stale output of `{}`, so its own may change too",
                    job.generator.name, source.name
                )));
            }
            stale.extend((!more.is_empty()).then_some(job.generator));
            found.extend(more);
        }
        // The next wave reads this one's output from the tree.
        if mode == Mode::Check
            || problems.is_empty()
                && problems
                    .record(sync::apply(project.root(), &found))
                    .is_some()
        {
            changes.extend(found);
        }
    }
    let mut mistakes = problems.finish().err();
    if mode == Mode::Write {
        mistakes =
            mistakes.map(|cause| sync::undo(project.root(), &std::mem::take(&mut changes), cause));
    }
    if (mode == Mode::Check || mistakes.is_none())
        && let Err(error) = ledger.record(made)
    {
        // Without the record, these files must be committed before they can be removed.
        session.reporter.detail("Unrecorded", error.to_string());
    }
    Outcome {
        mode,
        root: project.root().to_owned(),
        changes,
        mistakes,
    }
}

/// Runs a generator unless it is fresh, and returns what must change and what it made.
fn refresh(
    session: &Session,
    project: &Project,
    generator: &Generator,
    force: bool,
) -> Result<(Vec<Change>, Digests)> {
    let name = generator.name;
    let stamp = Stamp::of(project, generator)?;
    let reason = match stamp.reason_to_run() {
        Some(reason) => reason,
        None if force => "--force was given",
        None => {
            let note = format!("{name}: its command, tools, inputs and output are unchanged");
            session.reporter.detail("Fresh", note);
            return Ok(Default::default());
        }
    };
    session
        .reporter
        .status("Generating", format!("{name} ({reason})"));
    let product = generator.execute(session, project)?;
    if let Err(error) = stamp.save(project, generator, &product) {
        // Without the stamp, the generator merely runs again next time.
        session
            .reporter
            .detail("Unrecorded", format!("{name}: {error}"));
    }
    let made = handwritten::digests(project, generator, &product)?;
    Ok((generator.compare(project, product)?, made))
}
