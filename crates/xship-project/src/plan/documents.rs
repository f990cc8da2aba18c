//! The files that policy asks every package to carry: copyright, changelog and compressed manuals.

use std::sync::Arc;

use camino::Utf8PathBuf;
use xship_base::error::Source;
use xship_base::time::format_time;
use xship_package::documents::Documents;
use xship_package::formats::Manager;
use xship_package::model::text::{collapse, one_line};
use xship_package::model::{Entry, Identity, Kind, Meta, Role};

use super::artifact::Origin;
use super::changelog;
use super::contents::Contents;
use super::describe::source_crate;
use super::subject::Subject;
use crate::config::Text;
use crate::workspace::crate_dir;

/// `id` is the subject's own, or that of a transitional package for it.
pub fn add(subject: &Subject, id: &Identity, meta: &mut Meta, contents: &mut Contents) {
    let Subject { scope, table, .. } = subject;
    let time = scope.planner.stamp.time.into();
    let licenses = find(
        subject,
        &table.license_file,
        source_crate(subject).and_then(|krate| krate.license_file()),
        |name| {
            ["LICENSE", "LICENCE", "COPYING", "UNLICENSE", "NOTICE"]
                .iter()
                .any(|start| name.starts_with(start))
        },
    );
    let log = changelog::shipped_by(subject);
    let written = log.as_ref().map(|it| scope.planner.sources.sections(it));
    meta.changes = changelog::changes(&written.unwrap_or_default(), &id.version.semver, time);

    let sources = Documents {
        licenses,
        skipped_lines: table.license_skip_lines.unwrap_or(0) as usize,
        copyright: copyright(subject),
        changelog: log,
    };
    let documents = match id.format.manager() {
        Some(manager) => {
            contents.rewrite(|entry| compress(entry, manager));
            manager.documents(id, meta, &sources)
        }
        None => sources.license_files(id),
    };
    for document in documents {
        let mut origin = Origin::text(document.text);
        if document.compressed {
            origin = Origin::Gzipped(Box::new(origin));
        }
        contents.add_default(&document.path, origin, document.role);
    }
}

fn copyright(subject: &Subject) -> String {
    let Subject {
        scope, table, id, ..
    } = subject;
    let stated = table
        .copyright
        .as_ref()
        .and_then(|text| scope.parse(text, one_line));
    stated.unwrap_or_else(|| {
        let authors = source_crate(subject)
            .map(|krate| collapse(&krate.authors.join(", ")))
            .filter(|authors| !authors.is_empty());
        let year = format_time(scope.planner.stamp.time.into(), "%Y");
        format!(
            "{year} {}",
            authors.unwrap_or(format!("the authors of {}", id.name))
        )
    })
}

/// Adds the crate's README, else the workspace's.
pub fn add_readme(subject: &Subject, contents: &mut Contents) {
    let declared = source_crate(subject).and_then(|krate| krate.readme());
    let usual = |name: &str| ["README", "README.MD", "README.TXT", "README.RST"].contains(&name);
    for readme in find(subject, &None, declared, usual) {
        let file = readme.name.rsplit('/').next().unwrap_or_default();
        let path = format!("/usr/share/doc/{}/{file}", subject.id.name);
        contents.add_default(&path, Origin::text(readme.text.clone()), Role::Document);
    }
}

pub fn add_catalogues(subject: &Subject, contents: &mut Contents) {
    let scope = &subject.scope;
    for domain in &subject.table.translations {
        let catalogues = scope.parse(domain, |domain| scope.planner.sources.catalogues(domain));
        for (path, origin) in catalogues.into_iter().flatten() {
            contents.add_default(&path, origin, Role::Plain);
        }
    }
}

/// The file that the config names, else the crate's, else those that `usual` knows by their
/// upper-case name, beside the crate or at the workspace's root.
fn find(
    subject: &Subject,
    configured: &Option<Text>,
    declared: Option<Utf8PathBuf>,
    usual: impl Fn(&str) -> bool,
) -> Vec<Arc<Source>> {
    let planner = subject.scope.planner;
    let sources = &planner.sources;
    if let Some(text) = configured {
        let read = |path: &str| subject.if_present(path, || sources.text(path.into()));
        return subject
            .scope
            .parse(text, read)
            .flatten()
            .into_iter()
            .collect();
    }
    let root = source_crate(subject).map(|_| planner.project.root());
    let mut folders = subject
        .member
        .krate
        .map(crate_dir)
        .into_iter()
        .chain(root)
        .map(|folder| {
            let names = sources
                .names_in(folder)
                .into_iter()
                .filter(|name| usual(&name.to_uppercase()));
            names
                .map(|name| folder.join(name))
                .filter(|path| path.is_file())
                .collect::<Vec<_>>()
        });
    let paths = declared
        .map(|path| vec![path])
        .or_else(|| folders.find(|paths| !paths.is_empty()));
    paths
        .into_iter()
        .flatten()
        .filter_map(|path| planner.record(sources.text(&path)))
        .collect()
}

/// The entry as policy wants it compressed, if it does.
pub fn compress(entry: &Entry<Origin>, manager: Manager) -> Option<Entry<Origin>> {
    if !manager.compresses(&entry.path) {
        return None;
    }
    let kind = match &entry.kind {
        Kind::File(origin, role) => Kind::File(Origin::Gzipped(Box::new(origin.clone())), *role),
        Kind::Link(target) if manager.compresses(&entry.path.resolve(target)) => {
            Kind::Link(format!("{target}.gz"))
        }
        Kind::Link(_) | Kind::Folder => return None,
    };
    Some(Entry {
        path: format!("{}.gz", entry.path).parse().ok()?,
        kind,
        access: entry.access.clone(),
    })
}
