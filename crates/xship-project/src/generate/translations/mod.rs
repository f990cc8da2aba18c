//! Message catalogues: from Rust source to template.pot, into each .po, and on to a Rust module.

mod domain;
mod sources;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde::Serialize;
use xship_base::error::{Error, Problems, Result, Source};
use xship_base::files;
use xship_gettext::locale::Locale;
use xship_gettext::plural::Rule;
use xship_gettext::po::{self, Catalogue, State};
use xship_gettext::{aliases, bindata, merge, mo, validate};

use super::outcome::{Mode, Outcome};
use super::outputs::template_path;
use super::step::Step;
use super::sync::{self, Change};
use crate::project::Project;
use domain::{Domain, Loaded};

pub(super) fn changes(project: &Project, problems: &mut Problems) -> Vec<Change> {
    let mut changes = Vec::new();
    for name in project.config.translations.keys() {
        if let Some(domain) = problems.record(Domain::load(project, name)) {
            changes.extend(domain_changes(&domain, None, problems));
        }
    }
    changes
}

/// `fresh` is a locale to start, with the text that its catalogue begins as.
fn domain_changes(
    domain: &Domain,
    fresh: Option<(Locale, Catalogue)>,
    problems: &mut Problems,
) -> Vec<Change> {
    let root = domain.project.root();
    let file = |path: &Utf8Path, text: String| {
        sync::file(root, Step::Translations, path, text.into_bytes())
    };
    let compile = |locale: &Locale, catalogue: &Catalogue, rule: &Rule| {
        domain
            .bindata
            .as_ref()
            .map(|_| bindata::Table::new(locale, catalogue, rule))
    };
    let mut results = domain.each_catalogue(|loaded| {
        let change = if loaded.catalogue.is_edited {
            file(loaded.path, po::write(&loaded.catalogue))?
        } else {
            None
        };
        Ok((
            change,
            compile(loaded.locale, &loaded.catalogue, &loaded.rule),
        ))
    });
    results.extend(fresh.map(|(locale, catalogue)| {
        let change = file(&domain.path_for(&locale), po::write(&catalogue))?;
        Ok((
            change,
            compile(
                &locale,
                &catalogue,
                &validate::catalogue(&catalogue, &locale)?,
            ),
        ))
    }));
    let count = results.len();
    let (changes, tables): (Vec<_>, Vec<_>) = results
        .into_iter()
        .filter_map(|result| problems.record(result))
        .unzip();
    let mut changes: Vec<_> = changes.into_iter().flatten().collect();
    // One locale may be a link to another.
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    changes.dedup_by(|a, b| a.path == b.path && a.new == b.new);
    if let Some(messages) = &domain.messages {
        let text = po::write(&Catalogue::template(domain.name, messages.clone()));
        let change = file(&template_path(domain.name), text);
        let change = change.and_then(|it| it.map(spare_translations).transpose());
        changes.extend(problems.record(change).flatten());
    }
    // A module that lacked a broken catalogue would only mislead.
    if let Some(path) = domain.bindata.as_ref().filter(|_| tables.len() == count) {
        let text = bindata::module(domain.name, path, tables.into_iter().flatten().collect());
        changes.extend(problems.record(file(path, text)).flatten());
    }
    changes
}

/// A translator may have filled in the template itself, in place of a copy.
fn spare_translations(template: Change) -> Result<Change> {
    let path = &template.path;
    let old = template
        .old
        .as_ref()
        .map(|old| String::from_utf8_lossy(old.bytes()));
    let old = old.unwrap_or_default().replace("\r\n", "\n");
    let source = Source::new(path.as_str(), old.trim_start_matches('\u{feff}'));
    if po::parse(source).is_ok_and(|old| old.entries.iter().any(po::Entry::has_text)) {
        return Err(Error::new(format!(
            "{path} holds translations, which writing the template would lose"
        ))
        .help("rename it to LOCALE.po, or delete it"));
    }
    Ok(template)
}

/// Starts a catalogue, and brings the rest of its domain up to date.
pub fn add_locale(
    project: &Project,
    domain: Option<&str>,
    locale: &str,
    plural_forms: Option<&str>,
) -> Result<Outcome> {
    let domain = Domain::load(project, domain::only(project, domain)?)?;
    let locale = Locale::parse(locale)?;
    if let Some(path) = domain.catalogues.get(&locale) {
        return Err(
            Error::new(format!("{locale} already has a catalogue, {path}"))
                .help("edit that file, then run `cargo xtask translations`"),
        );
    }
    let plural_forms = plural_forms.or(locale.plural_forms()).ok_or_else(|| {
        Error::new(format!("xship does not know the plural rule of {locale}"))
            .help("give it, as in --plural-forms 'nplurals=2; plural=(n != 1);'")
    })?;
    let rule = Rule::parse(plural_forms)?;
    let mut catalogue = Catalogue::start(domain.name, &locale, Some(plural_forms));
    merge::merge(&mut catalogue, &domain.known_messages()?, rule.forms);
    let mut problems = Problems::default();
    let changes = domain_changes(&domain, Some((locale, catalogue)), &mut problems);
    Ok(Outcome::settle(project, Mode::Write, changes, problems))
}

#[derive(Serialize)]
pub struct Coverage {
    pub domain: String,
    pub locale: String,
    /// The messages in use: the sum of the next three.
    pub total: usize,
    pub translated: usize,
    pub fuzzy: usize,
    pub untranslated: usize,
    pub obsolete: usize,
}

/// How much of each catalogue is translated, measured against today's source.
pub fn coverage(project: &Project, domain: Option<&str>) -> Result<Vec<Coverage>> {
    let mut rows = Vec::new();
    for name in domain::chosen(project, domain)? {
        rows.extend(all(Domain::load(project, name)?.each_catalogue(
            |loaded| {
                let count = |state| {
                    loaded
                        .catalogue
                        .entries
                        .iter()
                        .filter(|entry| entry.state() == state)
                        .count()
                };
                Ok(Coverage {
                    domain: name.to_owned(),
                    locale: loaded.locale.to_string(),
                    total: loaded.catalogue.entries.len() - count(State::Obsolete),
                    translated: count(State::Translated),
                    fuzzy: count(State::Fuzzy),
                    untranslated: count(State::Untranslated),
                    obsolete: count(State::Obsolete),
                })
            },
        ))?);
    }
    Ok(rows)
}

/// Each locale of a domain, and each other name that systems have for one, with its .mo file.
/// Runs no process and writes nothing.
pub fn compiled_catalogues(project: &Project, domain: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let domain = Domain::load(project, domain)?;
    let compile = |loaded: Loaded| Ok((loaded.locale.to_string(), mo::compile(&loaded.catalogue)));
    let mut compiled: BTreeMap<_, _> = all(domain.each_catalogue(compile))?.into_iter().collect();
    let locales: Vec<_> = domain.catalogues.keys().collect();
    for (alias, locale) in aliases::for_systems(&locales) {
        compiled.insert(alias, compiled[locale.as_str()].clone());
    }
    Ok(compiled.into_iter().collect())
}

/// Writes `folder/<locale>/LC_MESSAGES/<domain>.mo`, and returns the paths.
pub fn export(
    project: &Project,
    domain: Option<&str>,
    folder: &Utf8Path,
) -> Result<Vec<Utf8PathBuf>> {
    let mut compiled = Vec::new();
    for name in domain::chosen(project, domain)? {
        for (locale, bytes) in compiled_catalogues(project, name)? {
            compiled.push((
                folder.join(format!("{locale}/LC_MESSAGES/{name}.mo")),
                bytes,
            ));
        }
    }
    for folder in compiled.iter().filter_map(|(path, _)| path.parent()) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            files::remove_if_leftover(&entry.path());
        }
    }
    compiled
        .into_par_iter()
        .map(|(path, bytes)| files::replace(&path, &bytes).map(|()| path))
        .collect()
}

/// Every value, or every error.
fn all<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
    let mut problems = Problems::default();
    let values = results
        .into_iter()
        .filter_map(|result| problems.record(result))
        .collect();
    problems.finish().map(|()| values)
}
