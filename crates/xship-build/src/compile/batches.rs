//! Joins the builds of several architectures into one run of Cargo, which keeps every core busy.
//!
//! Cargo unifies features across the targets of a run, and an artifact's bytes must not depend on
//! `--arch`. So builds are joined only where that unification would change nothing.

use std::collections::{BTreeMap, BTreeSet};

use xship_project::workspace::outputs::Output;
use xship_project::workspace::tree;

use super::Job;

/// For each crate, the lists of features that it is built with: one, or two if the host's differs.
type Features = BTreeMap<String, BTreeSet<String>>;

pub fn join(jobs: Vec<Job<'_>>) -> Vec<Vec<Job<'_>>> {
    let features: Vec<Option<Features>> = std::thread::scope(|scope| {
        let has_company = |job: &Job| {
            jobs.iter()
                .any(|other| other.index != job.index && is_like(job, other))
        };
        let asked: Vec<_> = jobs
            .iter()
            .map(|job| has_company(job).then(|| scope.spawn(|| features(job))))
            .collect();
        asked
            .into_iter()
            .map(|thread| thread?.join().ok()?)
            .collect()
    });
    let mut batches: Vec<Vec<(Job, Option<Features>)>> = Vec::new();
    for (job, features) in jobs.into_iter().zip(features) {
        let fits = |(other, theirs): &(Job, Option<Features>)| {
            is_like(&job, other) && features.as_ref().zip(theirs.as_ref()).is_some_and(agree)
        };
        match batches.iter_mut().find(|batch| batch.iter().all(fits)) {
            Some(batch) => batch.push((job, features)),
            None => batches.push(vec![(job, features)]),
        }
    }
    batches
        .into_iter()
        .map(|batch| batch.into_iter().map(|(job, _)| job).collect())
        .collect()
}

fn is_like(a: &Job, b: &Job) -> bool {
    let (ours, theirs) = (a.build, b.build);
    (&ours.options, &ours.crates, &ours.bins) == (&theirs.options, &theirs.crates, &theirs.bins)
        // The features of dev-dependencies are not compared.
        && ours.bins.iter().all(|name| Output::of(name) != Output::Example)
        && a.toolchain.can_share_a_run(b.toolchain)
}

fn agree((a, b): (&Features, &Features)) -> bool {
    a.iter()
        .all(|(name, lists)| b.get(name).is_none_or(|others| others == lists))
}

/// Asks Cargo for a job's features. If that fails, the build itself will say why.
fn features(job: &Job) -> Option<Features> {
    let text = job.toolchain.cargo_tree("normal,build", job.build).ok()?;
    let mut features = Features::new();
    for line in tree::parse(&text).ok()? {
        let lists = features.entry(line.id.to_owned()).or_default();
        lists.insert(line.features.to_owned());
    }
    Some(features)
}
