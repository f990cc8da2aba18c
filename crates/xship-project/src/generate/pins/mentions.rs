//! Finds the mentions of pins in each file that a ref names, and works out its new text.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use xship_base::error::{Error, Problems, Result};

use super::digest;
use super::pattern::{Mention, Pattern};
use super::search::Search;
use super::text::{as_source, read};
use super::version::Version;
use crate::config::Document;
use crate::config::pins::{Pins, Ref};
use crate::generate::outputs::is_generated;
use crate::generate::paths::{self, FileSet};
use crate::generate::step::Step;
use crate::generate::sync::{self, Change};
use crate::project::Project;

/// A pin, and the version that its mentions should have.
pub struct Wanted<'a> {
    pub name: &'a str,
    pub refs: &'a [Ref],
    pub version: Version,
}

struct Sought<'a> {
    name: &'a str,
    reference: &'a Ref,
    pattern: Pattern<'a>,
}

/// `declared` is the file that holds the refs. The files in `spared` are left alone.
pub fn changes<T>(
    project: &Project,
    declared: &Document<T>,
    pins: &[Wanted],
    spared: &[Utf8PathBuf],
    problems: &mut Problems,
) -> Vec<Change> {
    let mut sought = Vec::new();
    // Each file, with the `path` of every ref that names it.
    let mut files: BTreeMap<Utf8PathBuf, BTreeSet<&str>> = BTreeMap::new();
    let mut listed: HashMap<&str, bool> = HashMap::new();
    for Wanted {
        name,
        refs,
        version,
    } in pins
    {
        for reference in *refs {
            let at = declared.at(&reference.pattern);
            let pattern = problems.record(Pattern::parse(&reference.pattern, &at, version));
            let is_listed = *listed.entry(&reference.path).or_insert_with(|| {
                let paths = problems.record(list(project, declared, reference));
                let is_spared = |path: &Utf8Path| spared.contains(&project.root().join(path));
                for path in paths.iter().flatten().filter(|path| !is_spared(path)) {
                    let refs = files.entry(path.clone()).or_default();
                    refs.insert(&reference.path);
                }
                paths.is_some()
            });
            sought.extend(pattern.filter(|_| is_listed).map(|pattern| Sought {
                name,
                reference,
                pattern,
            }));
        }
    }
    let search = Search::new(sought.iter().map(|it| &it.pattern).collect());
    let Some(search) = problems.record(search) else {
        return Vec::new();
    };
    let results: Vec<_> = files
        .par_iter()
        .map(|(path, refs)| scan_file(project.root(), path, refs, &sought, &search))
        .collect();
    let mut matched = BTreeSet::new();
    let mut changes = Vec::new();
    for (found, change) in results {
        matched.extend(found);
        changes.extend(problems.record(change).flatten());
    }
    for (index, it) in sought.iter().enumerate() {
        if !matched.contains(&index) {
            let (name, path) = (it.name, &it.reference.path);
            problems.push(
                Error::new(format!("this ref of `{name}` matches nowhere in {path}"))
                    .at(declared.at(&it.reference.pattern))
                    .help(
                        "`match` is literal text, and generated or binary files are passed over; \
                         mend the ref or remove it",
                    ),
            );
        }
    }
    changes
}

/// The files of a ref, where their links lead.
fn list<T>(project: &Project, declared: &Document<T>, reference: &Ref) -> Result<Vec<Utf8PathBuf>> {
    let root = project.root();
    let set = FileSet::new(root, &reference.path, declared.at(&reference.path))?;
    let listed = set.list_some(&project.workspace)?;
    let resolved = listed.par_iter().map(|path| paths::resolve(root, path));
    let mut paths = resolved.collect::<Result<Vec<_>>>()?;
    // A generator would undo the edit; it takes `{{ pins.NAME }}` instead.
    paths.retain(|path| path != Pins::PATH && !is_generated(project, path));
    Ok(paths)
}

/// The indexes of the patterns that match in a file, and its change.
fn scan_file(
    root: &Utf8Path,
    path: &Utf8Path,
    refs: &BTreeSet<&str>,
    sought: &[Sought],
    search: &Search,
) -> (BTreeSet<usize>, Result<Option<Change>>) {
    let applies = |index: usize| refs.contains(sought[index].reference.path.as_str());
    let text = match read(root, path) {
        Ok(text) => text,
        // Whether these match here is unknown, so they are not blamed.
        Err(error) => {
            return (
                (0..sought.len()).filter(|&it| applies(it)).collect(),
                Err(error),
            );
        }
    };
    let mut found = search.mentions(&text.bytes, applies);
    // Of two refs that meet at one place, the one that understands it comes first.
    found.sort_by_key(|(index, it)| (it.span.start, it.wanted.is_none(), *index));
    let matched = found.iter().map(|(index, _)| *index).collect();
    let mentions = found.iter().map(|(index, it)| (sought[*index].name, it));
    let change = rewrite(path, &text.bytes, mentions).and_then(|rewritten| {
        let Some((bytes, reasons)) = rewritten else {
            return Ok(None);
        };
        if text.is_utf16 {
            return Err(reasons.help(format!("save {path} as UTF-8: UTF-16 is not rewritten")));
        }
        let reasons = Some(reasons);
        Ok(sync::file(root, Step::Pins, path, bytes)?.map(|change| Change { reasons, ..change }))
    });
    (matched, change)
}

/// The new text and each stale place, if there is one. `mentions` come with their pins' names.
fn rewrite<'a>(
    path: &Utf8Path,
    old: &[u8],
    mentions: impl Iterator<Item = (&'a str, &'a Mention)>,
) -> Result<Option<(Vec<u8>, Error)>> {
    let source = as_source(path, old);
    let (mut mistakes, mut stale) = (Problems::default(), Problems::default());
    let (mut new, mut done) = (Vec::new(), 0);
    let mut moved = Vec::new();
    let mut last: Option<&Mention> = None;
    for (name, mention) in mentions {
        let at = source.at(mention.span.clone());
        let found = at.text().to_owned();
        match (&mention.wanted, last.filter(|_| mention.span.start < done)) {
            (None, Some(_)) => {}
            (Some(_), Some(last)) if last == mention => {}
            (Some(_), Some(_)) => mistakes.push(
                Error::new(format!("two refs disagree on what `{found}` should be"))
                    .at(at)
                    .help("add text to each `match`, so that only one of them fits here"),
            ),
            (None, None) => mistakes.push(
                Error::new(format!(
                    "cannot tell how much of `{found}` is the version of `{name}`"
                ))
                .at(at)
                .help(
                    "add the text that follows the version to `match`, \
                     or correct this place yourself",
                ),
            ),
            (Some(wanted), None) => {
                new.extend(&old[done..mention.span.start]);
                if *wanted != found {
                    let message =
                        format!("{path} has {found} where the pin `{name}` calls for {wanted}");
                    stale.push(Error::new(message).at(at.clone()));
                    moved.push((name, wanted, at, new.len()));
                }
                new.extend(wanted.as_bytes());
                (done, last) = (mention.span.end, Some(mention));
            }
        }
    }
    new.extend(&old[done..]);
    for (name, wanted, at, start) in moved {
        let before = (old, at.span.start);
        mistakes.record(digest::check(name, wanted, before, (&new, start), at));
    }
    mistakes.finish()?;
    Ok(stale.finish().err().map(|reasons| (new, reasons)))
}
