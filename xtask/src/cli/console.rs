//! Everything that xship prints: results to stdout, and progress and errors to stderr.

use std::collections::HashMap;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use clap::builder::styling::AnsiColor;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use serde::Serialize;
use xship_base::error::{Error, Problem};
use xship_base::report::{Event, Reporter};

/// A file of the wrong kind can hold a mistake on every line.
const MOST_SHOWN: usize = 100;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

pub struct Console {
    pub json: bool,
    verbosity: Verbosity,
    /// Progress bars are drawn only on a terminal.
    bars: Option<MultiProgress>,
    tasks: Mutex<HashMap<String, ProgressBar>>,
    last_line: Mutex<Instant>,
    /// Why stdout did not take the whole result.
    unwritten: OnceLock<io::Error>,
}

impl Console {
    pub fn new(json: bool, verbosity: Verbosity) -> Self {
        let live = std::io::stderr().is_terminal()
            && verbosity > Verbosity::Quiet
            && std::env::var_os("CI").is_none();
        Self {
            json,
            verbosity,
            bars: live.then(MultiProgress::new),
            tasks: Mutex::default(),
            last_line: Mutex::new(Instant::now()),
            unwritten: OnceLock::new(),
        }
    }

    pub fn is_quiet(&self) -> bool {
        self.verbosity == Verbosity::Quiet
    }

    /// Prints a command's result: `value` under `--json`, else `text`.
    pub fn result(&self, value: &impl Serialize, text: impl FnOnce() -> String) {
        if self.json {
            self.stdout(&serde_json::to_string_pretty(value).expect("results have string keys"));
        } else {
            self.stdout(&text());
        }
    }

    /// Prints whole lines.
    pub fn stdout(&self, text: &str) {
        if !text.is_empty() {
            self.note_written(writeln!(io::stdout(), "{}", text.trim_end_matches('\n')));
        }
    }

    /// A failed write to stdout fails the command. A closed pipe, as `head` leaves, is fine.
    pub fn note_written(&self, result: io::Result<()>) {
        if let Err(error) = result.and_then(|()| io::stdout().flush())
            && error.kind() != ErrorKind::BrokenPipe
        {
            self.unwritten.get_or_init(|| error);
        }
    }

    fn stderr(&self, text: &str) {
        *self.last_line.lock().unwrap() = Instant::now();
        let text = text.strip_suffix('\n').unwrap_or(text);
        let write = || drop(writeln!(anstream::stderr(), "{text}"));
        match &self.bars {
            Some(bars) => bars.suspend(write),
            None => write(),
        }
    }

    pub fn conclude(&self, result: Result<ExitCode, Error>) -> ExitCode {
        let code = result.inspect_err(|error| self.failure(error));
        if let Some(cause) = self.unwritten.get() {
            let error = Error::new(format!("cannot write the result to stdout: {cause}"))
                .help("what was printed is incomplete; make room, or send it elsewhere");
            self.problems(Level::ERROR, &error);
            return ExitCode::FAILURE;
        }
        code.unwrap_or(ExitCode::FAILURE)
    }

    /// Reports why a command failed; under `--json`, on stdout as well.
    pub fn failure(&self, error: &Error) {
        for (_, bar) in self.tasks.lock().unwrap().drain() {
            bar.finish_and_clear();
        }
        self.problems(Level::ERROR, error);
        if self.json {
            let shown = error.problems().iter().take(MOST_SHOWN);
            let errors: Vec<_> = shown.map(problem_json).collect();
            self.result(&serde_json::json!({ "errors": errors }), String::new);
        }
    }

    pub fn problems(&self, level: Level, error: &Error) {
        for problem in error.problems().iter().take(MOST_SHOWN) {
            let mut group = Group::with_title(level.clone().primary_title(&problem.message));
            if let Some(at) = &problem.location {
                let snippet = Snippet::source(&at.source.text).path(&at.source.name);
                group = group
                    .element(snippet.annotation(AnnotationKind::Primary.span(at.span.clone())));
            }
            if let Some(help) = &problem.help {
                group = group.element(Level::HELP.message(help));
            }
            self.stderr(&format!("{}\n\n", Renderer::styled().render(&[group])));
        }
        if let Some(more @ 1..) = error.problems().len().checked_sub(MOST_SHOWN) {
            self.stderr(&format!("... and {more} more"));
        }
    }

    fn step(&self, least: Verbosity, verb: &str, object: &str) {
        if self.verbosity >= least {
            let style = AnsiColor::Green.on_default().bold();
            self.stderr(&format!("{style}{verb:>12}{style:#} {object}"));
        }
    }

    fn progress(&self, task: String, done: u64, total: u64, item: String) {
        let Some(bars) = &self.bars else {
            // CI systems take a long silence for a hung job.
            if !item.is_empty()
                && self.last_line.lock().unwrap().elapsed() > Duration::from_secs(15)
            {
                self.step(Verbosity::Normal, "Working", &format!("{task}: {item}"));
            }
            return;
        };
        let mut tasks = self.tasks.lock().unwrap();
        let bar = tasks.entry(task).or_insert_with_key(|task| {
            let layout = match total {
                0 => "{prefix:>12.cyan.bold} {spinner} {elapsed} {wide_msg}",
                _ => "{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len} {wide_msg}",
            };
            let style = ProgressStyle::with_template(layout)
                .expect("a fixed layout")
                .progress_chars("=> ");
            let bar = bars.add(
                ProgressBar::new(total)
                    .with_style(style)
                    .with_prefix(task.clone()),
            );
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        bar.set_length(total);
        bar.set_position(done);
        bar.set_message(item);
    }
}

impl Reporter for Console {
    fn report(&self, event: Event) {
        match event {
            Event::Status(verb, object) => self.step(Verbosity::Normal, verb, &object),
            Event::Detail(verb, object) => self.step(Verbosity::Verbose, verb, &object),
            Event::Warning(warning) => self.problems(Level::WARNING, &warning),
            Event::Output(text) => self.stderr(&text),
            Event::Progress {
                task,
                done,
                total,
                item,
            } => self.progress(task, done, total, item),
            Event::Timed { .. } => {}
            Event::Finished { task } => {
                if let Some(bar) = self.tasks.lock().unwrap().remove(&task) {
                    bar.finish_and_clear();
                }
            }
        }
    }
}

pub fn problem_json(problem: &Problem) -> serde_json::Value {
    let at = problem.location.as_ref();
    serde_json::json!({
        "message": problem.message,
        "file": at.map(|at| &at.source.name),
        "line": at.map(|at| at.position().0),
        "help": problem.help,
    })
}

/// A table's first row, from its words.
pub fn heading(words: &str) -> Vec<String> {
    words.split(' ').map(String::from).collect()
}

/// Lines up cells in columns. Those named in `right` are aligned to the right.
pub fn table(rows: &[Vec<String>], right: &[usize]) -> String {
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate();
        let cells = cells.map(|(column, (cell, &width))| {
            if right.contains(&column) {
                format!("{cell:>width$}")
            } else {
                format!("{cell:<width$}")
            }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
