//! The command that tries a release's packages before they ship.

use std::process::ExitCode;

use annotate_snippets::Level;
use camino::Utf8PathBuf;
use clap::Args;
use serde_json::json;
use xship_base::error::{Error, Result};
use xship_build::rehearse::steps::{Done, Step};
use xship_package::model::{Arch, Format};
use xship_project::project::Session;

use super::console::{Console, heading, table};
use crate::commands::rehearse::{self, Label, Report};

/// How much of a failed step's output is shown. The JSON has the rest.
const LAST_LINES: usize = 40;

#[derive(Args)]
pub struct Command {
    /// Also upgrade from this release: a folder, a package, or REPOSITORY:CHANNEL
    #[arg(long, value_name = "OLD")]
    from: Option<Utf8PathBuf>,
    /// The release to rehearse [default: dist]
    #[arg(long, value_name = "DIR")]
    out: Option<Utf8PathBuf>,
    /// Only these architectures [default: all that the release has]
    #[arg(long = "arch", value_name = "A,B", value_delimiter = ',')]
    arches: Vec<Arch>,
    /// Only these formats: deb, rpm
    #[arg(long = "format", value_name = "A,B", value_delimiter = ',')]
    formats: Vec<Format>,
    /// Only these packages, with those of the release that they need
    #[arg(short, long = "package", value_name = "NAME", value_delimiter = ',')]
    packages: Vec<String>,
    /// The Debian releases to rehearse on [default: `rehearse.suites`, else trixie]
    #[arg(long = "suite", value_name = "A,B", value_delimiter = ',')]
    suites: Vec<String>,
    /// Boot the amd64 roots under QEMU, so that systemd runs the units
    #[arg(long)]
    boot: bool,
    /// Keep each root as it ended, under target/xship/rehearsal
    #[arg(long)]
    keep: bool,
}

impl Command {
    pub fn run(self, session: &Session, console: &Console) -> Result<ExitCode> {
        let options = rehearse::Options {
            from: self.from,
            out: self.out,
            arches: self.arches,
            formats: self.formats,
            packages: self.packages,
            suites: self.suites,
            boot: self.boot,
            keep: self.keep,
        };
        let reports = rehearse::run(session, &options)?;
        let mut passed = true;
        for report in &reports {
            for done in &report.outcome.steps {
                if done.ok {
                    let step: &str = done.step.into();
                    let said = format!("{step} for {}\n{}", report.label, done.output);
                    session.reporter.detail("Passed", said);
                } else {
                    console.problems(Level::ERROR, &failure(&report.label, done));
                    passed = false;
                }
            }
        }
        console.result(&as_json(&reports), || as_text(&reports));
        Ok(ExitCode::from(u8::from(!passed)))
    }
}

fn failure(label: &Label, done: &Done) -> Error {
    let lines: Vec<_> = done.output.trim().lines().collect();
    let ending = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    let step: &str = done.step.into();
    let error = Error::new(format!("the step `{step}` failed for {label}:\n{ending}"));
    error.help(match done.step {
        Step::Dependencies => {
            "correct the dependency; if it comes from outside Debian, list it in `rehearse.assume`"
        }
        Step::Conffiles => {
            "keep the file a conffile that no script overwrites; if it has moved, give its old \
             path in `was`"
        }
        Step::Libraries => {
            "make the package depend on the library; for an rpm with no deb beside it, list \
             Debian's package in `rehearse.install`"
        }
        Step::Leftovers => {
            "remove them in a `postremove` hook, or list them in `rehearse.leftovers` if they are \
             meant to stay"
        }
        _ => "--keep keeps the root, to look into",
    })
}

fn as_json(reports: &[Report]) -> serde_json::Value {
    let labelled = |label: &Label, mut value: serde_json::Value| {
        if let (Some(fields), serde_json::Value::Object(label)) =
            (value.as_object_mut(), json!(label))
        {
            fields.extend(label);
        }
        value
    };
    let (mut runs, mut leftovers) = (Vec::new(), Vec::new());
    for Report { label, outcome, .. } in reports {
        runs.extend(outcome.steps.iter().map(|it| labelled(label, json!(it))));
        let paths = outcome.leftovers.iter();
        leftovers.extend(paths.map(|path| labelled(label, json!({ "path": path }))));
    }
    let kept: Vec<_> = reports.iter().filter_map(|it| it.kept.as_ref()).collect();
    let systemd = reports.iter().any(Report::ran_systemd);
    json!({ "runs": runs, "leftovers": leftovers, "systemd": systemd, "kept": kept })
}

fn as_text(reports: &[Report]) -> String {
    let mut rows = vec![heading("SUITE ARCH FORMAT SCENARIO PACKAGES RESULT")];
    for Report { label, outcome, .. } in reports {
        let failed = outcome.steps.iter().filter(|it| !it.ok);
        let mut failed: Vec<&str> = failed.map(|it| it.step.into()).collect();
        failed.sort_unstable();
        failed.dedup();
        rows.push(vec![
            label.suite.clone(),
            label.build(),
            label.format.to_string(),
            label.scenario.to_owned(),
            label.package_list(),
            match failed[..] {
                [] => "ok".to_owned(),
                _ => format!("failed: {}", failed.join(", ")),
            },
        ]);
    }
    let mut text = table(&rows, &[]) + "\n";
    let booted = reports.iter().filter(|it| it.ran_systemd()).count();
    text += match booted {
        0 => "systemd was not exercised: no unit was started or stopped. --boot does that.\n",
        _ if booted == reports.len() => "systemd was exercised, in a booted machine.\n",
        _ => "systemd was exercised on amd64 alone, in a booted machine.\n",
    };
    let kept = reports.iter().filter_map(|it| it.kept.as_ref());
    text.extend(kept.map(|folder| format!("Kept {folder}\n")));
    text
}
