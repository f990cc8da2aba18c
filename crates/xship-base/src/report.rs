//! The library reports its progress as events. Only `cli` prints them.

use std::time::Instant;

use crate::error::Error;

pub enum Event {
    /// A step of the work, as a verb and its object: `Compiling`, `arm64`.
    Status(&'static str, String),
    /// A step that is shown only with `-v`.
    Detail(&'static str, String),
    Warning(Error),
    /// Another program's words, such as a compiler's diagnostics, to pass through as they are.
    Output(String),
    /// How far a task has come. A total of 0 means that it is not known.
    Progress {
        task: String,
        done: u64,
        total: u64,
        item: String,
    },
    /// A step that has just ended, for the timeline.
    Timed {
        step: String,
        started: Instant,
    },
    Finished {
        task: String,
    },
}

pub trait Reporter: Sync {
    fn report(&self, event: Event);
}

impl dyn Reporter + '_ {
    pub fn status(&self, verb: &'static str, object: impl Into<String>) {
        self.report(Event::Status(verb, object.into()));
    }

    pub fn detail(&self, verb: &'static str, object: impl Into<String>) {
        self.report(Event::Detail(verb, object.into()));
    }

    /// Times a step, until the result is dropped.
    pub fn time(&self, step: impl Into<String>) -> Timer<'_> {
        Timer {
            reporter: self,
            step: step.into(),
            started: Instant::now(),
        }
    }

    pub fn warn(&self, warning: Error) {
        self.report(Event::Warning(warning));
    }
}

#[must_use]
pub struct Timer<'a> {
    reporter: &'a dyn Reporter,
    step: String,
    started: Instant,
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        self.reporter.report(Event::Timed {
            step: std::mem::take(&mut self.step),
            started: self.started,
        });
    }
}
