//! One `[translations]` table: its settings, checked, and the catalogues in its folder.

use std::collections::BTreeMap;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use walkdir::WalkDir;
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::files;
use xship_gettext::locale::Locale;
use xship_gettext::plural::Rule;
use xship_gettext::po::{self, Catalogue, Entry};
use xship_gettext::{merge, validate};

use super::sources;
use crate::config::Text;
use crate::generate::outputs::{FOLDER, template_path};
use crate::generate::paths;
use crate::project::Project;

pub struct Domain<'a> {
    pub project: &'a Project,
    pub name: &'a str,
    pub bindata: Option<Utf8PathBuf>,
    /// What the sources ask for; `None` if the domain has no sources.
    pub messages: Option<Vec<Entry>>,
    pub catalogues: BTreeMap<Locale, Utf8PathBuf>,
}

/// A catalogue, merged with the messages and found sound.
pub struct Loaded<'a> {
    pub locale: &'a Locale,
    pub path: &'a Utf8Path,
    pub catalogue: Catalogue,
    pub rule: Rule,
}

/// The domain that was named, or all of them.
pub fn chosen<'a>(project: &'a Project, name: Option<&'a str>) -> Result<Vec<&'a str>> {
    let known = &project.config.translations;
    if known.is_empty() {
        return Err(Error::new("no translations are configured").help(format!(
            "add `[translations.NAME]` with `sources = [\"src\"]` to {}",
            project.config.source.name
        )));
    }
    Ok(name.map_or_else(
        || known.keys().map(Text::as_str).collect(),
        |name| vec![name],
    ))
}

/// The domain that was named, or the one that there is.
pub fn only<'a>(project: &'a Project, name: Option<&'a str>) -> Result<&'a str> {
    match &chosen(project, name)?[..] {
        [name] => Ok(name),
        names => Err(Error::new("there is more than one domain")
            .help(format!("choose with --domain: {}", names.join(", ")))),
    }
}

impl<'a> Domain<'a> {
    pub fn load(project: &'a Project, name: &str) -> Result<Self> {
        let config = &project.config;
        let (name, settings) = config.translations.get_key_value(name).ok_or_else(|| {
            Error::unknown("translation domain", name, config.translations.keys())
        })?;
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
            || !name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c))
        {
            return Err(Error::new(format!("`{name}` cannot name a domain"))
                .at(config.at(name))
                .help("it names a folder and .mo files, so use letters, digits and . _ - +"));
        }
        let folder = Utf8Path::new(FOLDER).join(name.as_str());
        if settings.sources.is_empty() && !project.root().join(&folder).is_dir() {
            return Err(Error::new(format!("there is no folder {folder}"))
                .at(config.at(name))
                .help("put the catalogues there, or set `sources` to extract messages"));
        }
        let mut problems = Problems::default();
        let bindata = settings.bindata.as_ref().and_then(|text| {
            problems.record(
                bindata_path(project.root(), text).map_err(|error| error.at(config.at(text))),
            )
        });
        let messages = (!settings.sources.is_empty())
            .then(|| problems.record(sources::messages(project, name, settings)))
            .flatten();
        let catalogues = find_catalogues(project.root(), &folder, &mut problems);
        problems.finish()?;
        Ok(Self {
            project,
            name,
            bindata,
            messages,
            catalogues,
        })
    }

    /// Works through the catalogues on all cores, holding only a few in memory at a time.
    pub fn each_catalogue<T: Send>(
        &self,
        work: impl Fn(Loaded) -> Result<T> + Sync,
    ) -> Vec<Result<T>> {
        let load = |(locale, path): (&Locale, &Utf8PathBuf)| {
            let mut catalogue = po::read(self.project.root(), path)?;
            if let Some(messages) = &self.messages {
                if catalogue.header.is_none() {
                    catalogue.header =
                        Catalogue::start(self.name, locale, locale.plural_forms()).header;
                    catalogue.is_edited = true;
                }
                let forms = validate::header(&catalogue, locale)?.map_or(2, |rule| rule.forms);
                merge::merge(&mut catalogue, messages, forms);
            }
            let rule = validate::catalogue(&catalogue, locale)?;
            work(Loaded {
                locale,
                path,
                catalogue,
                rule,
            })
        };
        self.catalogues.par_iter().map(load).collect()
    }

    /// The messages for a new catalogue. With no sources, another tool's template or the other
    /// catalogues have them.
    pub fn known_messages(&self) -> Result<Vec<Entry>> {
        if let Some(messages) = &self.messages {
            return Ok(messages.clone());
        }
        let (root, template) = (self.project.root(), template_path(self.name));
        let paths: Vec<_> = if root.join(&template).exists() {
            vec![&template]
        } else {
            self.catalogues.values().collect()
        };
        let mut messages = BTreeMap::new();
        for path in paths {
            for entry in po::read(root, path)?
                .entries
                .into_iter()
                .filter(|entry| !entry.is_obsolete)
            {
                messages
                    .entry((entry.id.clone(), entry.context.clone()))
                    .or_insert(entry);
            }
        }
        Ok(messages.into_values().collect())
    }

    /// Where a new catalogue goes: laid out as the others are.
    pub fn path_for(&self, locale: &Locale) -> Utf8PathBuf {
        let folder = Utf8Path::new(FOLDER).join(self.name);
        let nested = self
            .catalogues
            .values()
            .find(|path| path.parent() != Some(&folder));
        match nested.and_then(|path| path.file_name()) {
            Some(name) => folder.join(format!("{locale}/LC_MESSAGES/{name}")),
            None => folder.join(format!("{locale}.po")),
        }
    }
}

/// Checks the `bindata` key, which must not cost anyone a file that they wrote.
fn bindata_path(root: &Utf8Path, text: &str) -> Result<Utf8PathBuf> {
    let path = paths::destination(text)?;
    if path.extension() != Some("rs") {
        return Err(Error::new("`bindata` must be a .rs file")
            .help("for example: bindata = \"src/messages.rs\""));
    }
    if root.join(&path).exists() {
        let old = files::read_exact_text(root, &path, u64::MAX - 1)?;
        if !old.trim().is_empty() && !old.contains("// @generated by xship") {
            return Err(Error::new(format!(
                "{path} was not generated, and would be overwritten"
            ))
            .help("choose another path, or remove that file"));
        }
    }
    Ok(path)
}

fn find_catalogues(
    root: &Utf8Path,
    folder: &Utf8Path,
    problems: &mut Problems,
) -> BTreeMap<Locale, Utf8PathBuf> {
    let mut found = BTreeMap::new();
    let start = root.join(folder);
    if !start.exists() {
        return found;
    }
    let walk = WalkDir::new(&start)
        .min_depth(1)
        .max_depth(3)
        .follow_links(true)
        .sort_by_file_name();
    // Editors and macOS leave hidden files that end in .po, some of them dangling links.
    let is_hidden = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let entries = walk
        .into_iter()
        .filter_entry(|entry| !is_hidden(entry.path()));
    for entry in entries.filter(|entry| {
        !entry
            .as_ref()
            .is_err_and(|error| error.path().is_some_and(is_hidden))
    }) {
        let add = || -> Result<()> {
            let entry = entry.context(|| format!("cannot list {folder}"))?;
            if !entry
                .path()
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("po"))
            {
                return Ok(());
            }
            let below = paths::utf8(entry.path().strip_prefix(&start).unwrap_or(entry.path()))?;
            let path = folder.join(below);
            let name = match below.iter().collect::<Vec<_>>()[..] {
                [_] => below.file_stem().unwrap_or_default(),
                [locale, "LC_MESSAGES", _] => locale,
                _ => {
                    return Err(Error::new(format!(
                        "{path} is not where a catalogue is looked for"
                    ))
                    .help(format!(
                        "move it to {folder}/LOCALE.po or into {folder}/LOCALE/LC_MESSAGES/"
                    )));
                }
            };
            let locale = Locale::parse(name).map_err(|error| {
                let help = error.problems()[0].help.clone().unwrap_or_default();
                Error::new(format!("{path}: {error}")).help(help)
            })?;
            match found.insert(locale.clone(), path.clone()) {
                Some(first) => Err(Error::new(format!(
                    "{locale} has two catalogues, {first} and {path}"
                ))
                .help("join them into one, or give each a domain of its own")),
                None => Ok(()),
            }
        };
        problems.record(add());
    }
    found
}
