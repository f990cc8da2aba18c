//! Errors that say what is wrong, where, and what to do. One error may hold several problems.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A text that a person wrote, kept so that errors can quote it.
#[derive(Debug)]
pub struct Source {
    /// How messages name it: its path from the workspace root.
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            text: text.into(),
        })
    }

    pub fn at(self: &Arc<Self>, span: Range<usize>) -> Location {
        let start = self.text.floor_char_boundary(span.start);
        let end = self.text.ceil_char_boundary(span.end).max(start);
        Location {
            source: self.clone(),
            span: start..end,
        }
    }

    /// The whole of a line, counted from 1; the last line if there are fewer.
    pub fn at_line(self: &Arc<Self>, line: usize) -> Location {
        let (mut span, mut start) = (0..0, 0);
        for text in self.text.split_inclusive('\n').take(line) {
            span = start..start + text.trim_ascii_end().len();
            start += text.len();
        }
        self.at(span)
    }
}

#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Location {
    /// Line and column, counted from 1.
    pub fn position(&self) -> (usize, usize) {
        let before = &self.source.text[..self.span.start];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        (
            before.matches('\n').count() + 1,
            before[line_start..].chars().count() + 1,
        )
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.span.clone()]
    }

    /// Narrows the location to the first `needle` in it. Without one, it stays whole.
    pub fn narrow(&self, needle: &str) -> Self {
        match self.text().find(needle) {
            Some(offset) => {
                let start = self.span.start + offset;
                self.source.at(start..start + needle.len())
            }
            None => self.clone(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    pub location: Option<Location>,
    pub help: Option<String>,
}

/// One or more problems.
#[derive(Clone, Debug)]
pub struct Error(Vec<Problem>);

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self(vec![Problem {
            message: message.into(),
            location: None,
            help: None,
        }])
    }

    /// The error for a name that is not in `known`. Its help suggests the closest one.
    pub fn unknown<S: AsRef<str>>(
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let known: Vec<String> = known
            .into_iter()
            .map(|name| name.as_ref().to_owned())
            .collect();
        let error = Self::new(format!("unknown {what} `{name}`"));
        match closest(name, known.iter().map(String::as_str)) {
            Some(near) => error.help(format!("did you mean `{near}`?")),
            None if known.is_empty() => error.help("there are none to choose from"),
            None => error.help(format!("expected one of: {}", known.join(", "))),
        }
    }

    /// Names a character on the line that looks like a space or like nothing, if there is one.
    pub fn of_invisible(line: &Location) -> Option<Self> {
        let is_invisible = |c: char| {
            !c.is_ascii() && c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}')
        };
        let (offset, c) = line.text().char_indices().find(|&(_, c)| is_invisible(c))?;
        let what = if c == '\u{a0}' {
            "a no-break space"
        } else {
            "an invisible character"
        };
        let start = line.span.start + offset;
        let error = Self::new(format!("there is {what} (U+{:04X}) here", c as u32));
        Some(
            error
                .at(line.source.at(start..start + 1))
                .help("replace it with an ordinary space"),
        )
    }

    /// Gives a place to each problem that has none.
    pub fn at(mut self, location: Location) -> Self {
        for problem in &mut self.0 {
            problem.location.get_or_insert_with(|| location.clone());
        }
        self
    }

    /// Gives advice to each problem that has none.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        let help = help.into();
        for problem in &mut self.0 {
            problem.help.get_or_insert_with(|| help.clone());
        }
        self
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// Rewrites every message, and leaves the help as it is.
    pub fn reword(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        for problem in &mut self.0 {
            problem.message = rewrite(&problem.message);
        }
        self
    }

    /// Rewrites every message and help line.
    pub fn map_text(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        for problem in &mut self.0 {
            problem.message = rewrite(&problem.message);
            problem.help = problem.help.as_deref().map(&rewrite);
        }
        self
    }

    pub fn problems(&self) -> &[Problem] {
        &self.0
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let messages: Vec<&str> = self
            .0
            .iter()
            .map(|problem| problem.message.as_str())
            .collect();
        f.write_str(&messages.join("; "))
    }
}

impl std::error::Error for Error {}

/// Gathers problems so that they are reported together, each once.
#[derive(Debug, Default)]
pub struct Problems {
    list: Vec<Problem>,
    seen: HashSet<(String, Option<(String, usize)>)>,
}

impl Problems {
    pub fn push(&mut self, error: Error) {
        for problem in error.0 {
            let place = problem
                .location
                .as_ref()
                .map(|at| (at.source.name.clone(), at.span.start));
            if self.seen.insert((problem.message.clone(), place)) {
                self.list.push(problem);
            }
        }
    }

    /// Returns the value, or records the error and returns `None`.
    pub fn record<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Fails with every recorded problem, sorted by file and line, if there is any.
    pub fn finish(mut self) -> Result<()> {
        self.list.sort_by_cached_key(|problem| {
            problem
                .location
                .as_ref()
                .map(|at| (at.source.name.clone(), at.span.start))
        });
        if self.list.is_empty() {
            Ok(())
        } else {
            Err(Error(self.list))
        }
    }
}

/// Turns a foreign error into ours by saying what was being done.
pub trait Context<T> {
    fn context<S: Display>(self, doing: impl FnOnce() -> S) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context<S: Display>(self, doing: impl FnOnce() -> S) -> Result<T> {
        self.map_err(|cause| Error::new(format!("{}: {cause}", doing())))
    }
}

/// The candidate of which `typed` is most likely a misspelling.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |name: &str| name.trim().to_lowercase().replace('_', "-");
    let typed = fold(typed);
    let allowed = (typed.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(typed.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&typed, &fold(candidate)), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
