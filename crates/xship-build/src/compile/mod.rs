//! Runs Cargo, and hands on each binary as it is finished. It knows no package format.

mod auditable;
pub mod batches;
mod job;
pub mod stage;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::Message;
use xship_base::error::{Context, Error, Result};
use xship_base::report::Event;
use xship_base::stamp::Stamp;
use xship_project::plan::{Build, Symbols};
use xship_project::project::Session;
use xship_project::workspace::lock;
use xship_project::workspace::outputs::{self, Output};

pub use job::Job;
pub use stage::Binary;

use crate::toolchain::sysroot;

/// Runs Cargo once for a batch, and calls `ready` with each binary, checked and kept under `stage`.
///
/// Returns the local files that the binaries were compiled from.
pub fn build(
    session: &Session,
    batch: &[Job],
    stamp: &Stamp,
    stage: &Utf8Path,
    mut ready: impl FnMut(usize, &str, Binary),
) -> Result<Vec<Utf8PathBuf>> {
    const TASK: &str = "Compiling";
    let reporter = session.reporter;
    let bins = &batch[0].build.bins;
    let arches: Vec<String> = batch.iter().map(|job| job.build.id().to_string()).collect();
    let what = format!(
        "{} for {}",
        bins.iter().cloned().collect::<Vec<_>>().join(", "),
        arches.join(", ")
    );
    reporter.status(TASK, &what);
    let _timer = reporter.time(format!("Compile {what}"));
    let mut command = command(batch, stamp);
    if !session.verbose {
        command.arg("--quiet");
    }
    let mut cargo = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context(|| "cannot run cargo")?;
    let (messages, diagnostics) = (
        cargo.stdout.take().expect("piped"),
        cargo.stderr.take().expect("piped"),
    );
    let mut built = Vec::new();
    let mut lock_is_stale = false;
    let mut hint = None;
    let staged = std::thread::scope(|scope| {
        scope.spawn(|| {
            for line in BufReader::new(diagnostics)
                .split(b'\n')
                .map_while(Result::ok)
            {
                let line = String::from_utf8_lossy(&line).into_owned();
                lock_is_stale |= lock::says_stale(&line);
                hint = sysroot::hint(&line, &batch[0].toolchain.target).or(hint.take());
                reporter.report(Event::Output(line));
            }
        });
        let artifacts = Message::parse_stream(BufReader::new(messages))
            .map_while(Result::ok)
            .filter_map(|message| match message {
                Message::CompilerArtifact(artifact) => Some(artifact),
                _ => None,
            });
        let staged = artifacts.zip(1..).try_for_each(|(artifact, done)| {
            let name = &artifact.target.name;
            reporter.report(Event::Progress {
                task: TASK.to_owned(),
                done,
                total: 0,
                item: format!("{done} crates, last {name}"),
            });
            let library = artifact
                .filenames
                .iter()
                .find(|path| path.extension() == Some("so"));
            if let Some(name) =
                outputs::name_of(&artifact.target).filter(|name| bins.contains(name))
                && let Some(path) = artifact.executable.as_ref().or(library)
                && let Some(job) = batch.iter().find(|job| job.toolchain.has_made(path))
            {
                // An example also links dev-dependencies, which the list would miss.
                let finished =
                    if job.build.options.auditable && Output::of(&name) != Output::Example {
                        auditable::with_list(job, &artifact.manifest_path, path)?
                    } else {
                        path.clone()
                    };
                let place = stage.join(job.index.to_string()).join(&name);
                ready(job.index, &name, stage::keep(job, &finished, &place)?);
                built.push(path.clone());
            }
            Ok(())
        });
        if staged.is_err() {
            let _ = cargo.kill();
        }
        staged
    });
    reporter.report(Event::Finished {
        task: TASK.to_owned(),
    });
    let status = cargo.wait().context(|| "cannot wait for cargo")?;
    staged?;
    if !status.success() && lock_is_stale {
        return Err(lock::stale());
    }
    if !status.success() || built.len() < batch.len() * bins.len() {
        let help = match (session.offline, batch.len()) {
            (true, _) => {
                "Cargo's reasons are above; under --offline it fetches no crates, \
                 which `cargo fetch` does"
            }
            (_, 1) => "Cargo's reasons are above",
            _ => "Cargo's reasons are above; --arch tries one architecture at a time",
        };
        return Err(
            Error::new(format!("cannot compile {what}")).help(hint.as_deref().unwrap_or(help))
        );
    }
    Ok(built.iter().flat_map(|path| sources_of(path)).collect())
}

fn command(batch: &[Job], stamp: &Stamp) -> Command {
    let Build { options, bins, .. } = batch[0].build;
    // The linker strips, so no tool of the host's ever touches a foreign binary.
    let (settings, rustflags): (&[&str], &[&str]) = match options.symbols {
        Symbols::Strip => (&["strip=true", "debug=false"], &[]),
        Symbols::Keep => (&["strip=false"], &[]),
        Symbols::Split => (
            &["strip=false", "debug=true", "split-debuginfo=\"off\""],
            &["-Clink-arg=-Wl,--build-id=sha1"],
        ),
    };
    let mut toolchains: Vec<_> = batch.iter().map(|job| job.toolchain).collect();
    toolchains.sort_by_key(|toolchain| !toolchain.leads());
    let mut command = toolchains[0].cargo("build", rustflags);
    (toolchains[1..].iter()).for_each(|toolchain| toolchain.join(&mut command));
    command.args([
        "--message-format=json-render-diagnostics",
        "--profile",
        &options.profile,
    ]);
    command.args(
        settings
            .iter()
            .map(|setting| format!("--config=profile.{}.{setting}", options.profile)),
    );
    command
        .args(batch[0].build.selection())
        .args(bins.iter().map(|name| Output::flag(name)));
    command
        .env("XSHIP_VERSION", options.version.to_string())
        .env("XSHIP_COMMIT", stamp.commit_or_unknown());
    command
        .env("SOURCE_DATE_EPOCH", stamp.time.to_string())
        .env("CARGO_INCREMENTAL", "0");
    command
}

/// At the end of its run, Cargo lists a binary's sources in a file beside it, as a rule for make.
fn sources_of(built: &Utf8Path) -> Vec<Utf8PathBuf> {
    let rule = fs::read_to_string(built.with_extension("d")).unwrap_or_default();
    let rule = rule.replace("\\ ", "\0");
    let paths = rule.split_whitespace().skip(1);
    paths.map(|path| path.replace('\0', " ").into()).collect()
}
