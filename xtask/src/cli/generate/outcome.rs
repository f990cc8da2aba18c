//! What was written, or what is stale: as text, as JSON, and as GitHub annotations.

use std::process::ExitCode;

use annotate_snippets::Level;
use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde_json::json;
use xship_base::error::{Error, Problem};
use xship_project::generate::{Change, Kind, Mode, Outcome};
use xship_project::project::Session;

use crate::cli::console::{Console, problem_json};

/// `--json` has the whole diff.
const DIFF_LINES: usize = 200;
const MOST_LISTED: usize = 100;

pub fn show(outcome: &Outcome, session: &Session, console: &Console) -> ExitCode {
    let result = outcome.result();
    let changes = &outcome.changes;
    let diffs: Vec<_> = changes
        .par_iter()
        .map(|change| (outcome.mode == Mode::Check).then(|| change.diff()))
        .collect();
    let files = changes.iter().zip(&diffs).map(|(change, diff)| {
        let (kind, command) = (change.kind(), change.step.command());
        json!({ "path": change.path, "change": kind, "command": command, "diff": diff })
    });
    let mistakes = outcome.mistakes.iter().flat_map(Error::problems);
    let mistakes = mistakes.take(MOST_LISTED);
    let report = json!({
        "ok": result.is_ok(),
        "files": files.collect::<Vec<_>>(),
        "errors": mistakes.clone().map(problem_json).collect::<Vec<_>>(),
    });
    console.result(&report, || {
        let shown = |(change, diff): (&Change, &Option<String>)| match (diff, change.kind()) {
            (Some(diff), _) => shorten(diff),
            (None, Kind::Removed) => format!("removed {}\n", change.path),
            (None, _) => format!("wrote {}\n", change.path),
        };
        changes.iter().zip(&diffs).map(shown).collect()
    });
    let Err(error) = result else {
        if changes.is_empty() {
            session.reporter.status("Finished", "nothing is stale");
        }
        return ExitCode::SUCCESS;
    };
    console.problems(Level::ERROR, &error);
    if std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true") && !console.json {
        let folder = from_checkout(&outcome.root);
        for problem in mistakes {
            console.stdout(&annotation(&folder, None, problem));
        }
        for change in changes {
            for problem in change.as_error().problems().iter().take(MOST_LISTED) {
                console.stdout(&annotation(&folder, Some(&change.path), problem));
            }
        }
    }
    ExitCode::FAILURE
}

fn shorten(diff: &str) -> String {
    let mut lines = diff.split_inclusive('\n');
    let shown: String = lines.by_ref().take(DIFF_LINES).collect();
    match lines.count() {
        0 => shown,
        more => format!("{shown}... and {more} more lines\n"),
    }
}

/// GitHub wants paths from the top of the repository, which the workspace may lie below.
fn from_checkout(root: &Utf8Path) -> Utf8PathBuf {
    let top = root.ancestors().find(|folder| folder.join(".git").exists());
    let below = top.and_then(|top| root.strip_prefix(top).ok());
    below.map(Utf8Path::to_owned).unwrap_or_default()
}

fn annotation(folder: &Utf8Path, file: Option<&Utf8Path>, problem: &Problem) -> String {
    let escape = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let at = problem.location.as_ref();
    let mut properties = vec!["title=xship".to_owned()];
    if let Some(file) = at.map(|at| Utf8Path::new(&at.source.name)).or(file) {
        let file = escape(folder.join(file).as_str());
        properties.push(format!(
            "file={}",
            file.replace(':', "%3A").replace(',', "%2C")
        ));
    }
    properties.extend(at.map(|at| format!("line={}", at.position().0)));
    let lines: Vec<&str> = [&problem.message]
        .into_iter()
        .chain(&problem.help)
        .map(String::as_str)
        .collect();
    format!(
        "::error {}::{}",
        properties.join(","),
        escape(&lines.join("\n"))
    )
}
