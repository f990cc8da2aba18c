//! Finds the messages in Rust source.

mod calls;
mod keyword;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use xship_base::error::{Error, Problems, Result};
use xship_base::files::{self, TEXT_LIMIT};

pub use keyword::Keywords;

use super::placeholders::Syntax;
use super::po::{CONTEXT_END, Entry, Form};
use super::validate;
use calls::Call;

/// The messages of the domain `name` in the order of their text, so that moving code changes
/// nothing.
pub fn messages(
    root: &Utf8Path,
    paths: &BTreeSet<Utf8PathBuf>,
    keywords: &Keywords,
    name: &str,
) -> Result<Vec<Entry>> {
    let mut problems = Problems::default();
    let found: Vec<_> = paths
        .par_iter()
        .map(|path| calls::find(&files::read_source(root, path, TEXT_LIMIT)?, keywords, name))
        .collect();

    let mut uses: BTreeMap<_, Vec<Call>> = BTreeMap::new();
    for call in found
        .into_iter()
        .filter_map(|calls| problems.record(calls))
        .flatten()
    {
        uses.entry((call.id.clone(), call.context.clone()))
            .or_default()
            .push(call);
    }
    let messages = uses
        .values()
        .filter_map(|calls| problems.record(message(calls)))
        .collect();
    problems.finish().map(|()| messages)
}

/// One entry for all the uses of a message.
fn message(calls: &[Call]) -> Result<Entry> {
    let mut plurals = calls.iter().filter(|call| call.plural.is_some());
    let call = plurals.next().unwrap_or(&calls[0]);
    if let Some(other) = plurals.find(|other| other.plural != call.plural) {
        let (file, line) = (&call.at.source.name, call.at.position().0);
        return Err(
            Error::new(format!("this message has another plural at {file}:{line}"))
                .at(other.at.clone())
                .help("use one plural for both, or give one of them a context"),
        );
    }
    let wrong = |message: &str, help: &str| Err(Error::new(message).at(call.at.clone()).help(help));
    if call.id.is_empty() {
        return wrong(
            "an empty message cannot be translated",
            "gettext keeps the empty id for the header; use \"\" as it is",
        );
    }
    let texts = || [&call.id].into_iter().chain(&call.plural);
    if texts()
        .chain(&call.context)
        .any(|text| text.contains(['\0', CONTEXT_END]))
    {
        return wrong(
            "a message cannot hold the bytes 0 or 4",
            "pass that part in through a placeholder",
        );
    }
    if let Some(plural) = &call.plural {
        validate::same_line_breaks(&call.id, plural).map_err(|error| error.at(call.at.clone()))?;
    }

    let notes: BTreeSet<_> = calls.iter().map(|call| &call.note).collect();
    let (mut flags, mut lines) = (BTreeSet::new(), Vec::new());
    for line in notes.into_iter().flatten() {
        match line.strip_prefix("xgettext:").map(str::trim) {
            Some(flag @ ("c-format" | "no-c-format" | "no-rust-format")) => flags.extend([flag]),
            _ => lines.push(line.clone()),
        }
    }
    if !flags.contains("no-rust-format")
        && texts().any(|text| !Syntax::Braces.find(text).is_empty())
    {
        flags.insert(Syntax::Braces.flag());
    }
    Ok(Entry {
        notes: lines,
        flags: flags.into_iter().map(str::to_owned).collect(),
        context: call.context.clone(),
        id: call.id.clone(),
        plural: call.plural.clone(),
        forms: vec![Form::default(); texts().count()],
        ..Entry::default()
    })
}
