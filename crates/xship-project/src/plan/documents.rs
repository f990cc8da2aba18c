//! The files that policy asks every package to carry: copyright, changelog and compressed manuals.

use std::fmt::Write;
use std::sync::Arc;

use camino::Utf8PathBuf;
use xship_base::error::Source;
use xship_package::model::text::{collapse, fill, one_line};
use xship_package::model::{
    Entry, Format, Identity, InstallPath, Kind, Meta, Role, Version, format_time,
};

use super::contents::Contents;
use super::describe::source_crate;
use super::spec::Subject;
use super::{Origin, changelog};
use crate::config::Text;
use crate::workspace::crate_dir;

/// Debian keeps one copy of these and forbids more: the SPDX prefix, a phrase of the text, its file.
const COMMON_LICENSES: [(&str, &str, &str); 7] = [
    (
        "Apache-2.0",
        "TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION",
        "Apache-2.0",
    ),
    (
        "GPL-2.0",
        "GNU GENERAL PUBLIC LICENSE Version 2, June 1991",
        "GPL-2",
    ),
    (
        "GPL-3.0",
        "GNU GENERAL PUBLIC LICENSE Version 3, 29 June 2007",
        "GPL-3",
    ),
    (
        "LGPL-2.1",
        "GNU LESSER GENERAL PUBLIC LICENSE Version 2.1, February 1999",
        "LGPL-2.1",
    ),
    (
        "LGPL-3.0",
        "GNU LESSER GENERAL PUBLIC LICENSE Version 3, 29 June 2007",
        "LGPL-3",
    ),
    ("MPL-2.0", "Mozilla Public License Version 2.0", "MPL-2.0"),
    (
        "CC0-1.0",
        "Creative Commons Legal Code CC0 1.0 Universal",
        "CC0-1.0",
    ),
];

/// `id` is the subject's own, or that of a transitional package for it.
pub fn add(subject: &Subject, id: &Identity, meta: &mut Meta, contents: &mut Contents) {
    let Subject { scope, table, .. } = subject;
    let (name, time) = (&id.name, scope.planner.stamp.time.into());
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
    meta.changes = changelog::changes(
        log.as_ref().map_or("", |source| &source.text),
        &id.version.semver,
        time,
    );

    if id.format.is_managed() {
        contents.rewrite(|entry| compress(entry, id.format));
    }
    let gzipped = |text: String| Origin::Gzipped(Box::new(Origin::text(text)));
    let doc = format!("/usr/share/doc/{name}");
    if id.format == Format::Deb {
        contents.add_default(
            &format!("{doc}/copyright"),
            Origin::text(copyright(subject, meta, &licenses)),
            Role::License,
        );
        contents.add_default(
            &format!("{doc}/changelog.Debian.gz"),
            gzipped(debian_changelog(id, meta)),
            Role::Plain,
        );
        if let Some(log) = log {
            contents.add_default(
                &format!("{doc}/changelog.gz"),
                gzipped(log.text.clone()),
                Role::Plain,
            );
        }
    } else {
        for license in licenses {
            let file = license.name.rsplit('/').next().unwrap_or_default();
            contents.add_default(
                &format!("/usr/share/licenses/{name}/{file}"),
                Origin::text(license.text.clone()),
                Role::License,
            );
        }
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

fn copyright(subject: &Subject, meta: &Meta, licenses: &[Arc<Source>]) -> String {
    let Subject {
        scope, table, id, ..
    } = subject;
    let notice = table
        .copyright
        .as_ref()
        .and_then(|text| scope.parse(text, one_line))
        .unwrap_or_else(|| {
            let authors = source_crate(subject)
                .map(|krate| collapse(&krate.authors.join(", ")))
                .filter(|authors| !authors.is_empty());
            format!(
                "{} {}",
                format_time(scope.planner.stamp.time.into(), "%Y"),
                authors.unwrap_or(format!("the authors of {}", id.name))
            )
        });
    let mut text = format!("Upstream-Name: {}\n", id.name);
    text.extend(
        meta.homepage
            .iter()
            .map(|homepage| format!("Source: {homepage}\n")),
    );
    let _ = writeln!(text, "Copyright: {notice}\nLicense: {}", meta.license);
    let flat: Vec<String> = licenses
        .iter()
        .map(|license| collapse(&license.text))
        .collect();
    for (spdx, phrase, file) in COMMON_LICENSES {
        let named = meta
            .license
            .split([' ', '(', '/'])
            .any(|word| word.starts_with(spdx));
        if named || flat.iter().any(|text| text.contains(phrase)) {
            let _ = writeln!(
                text,
                "\nOn Debian systems, the text of {spdx} is in\n/usr/share/common-licenses/{file}."
            );
        }
    }
    for (license, flat) in licenses.iter().zip(&flat) {
        // A file that holds several licences is kept whole, for the sake of the others.
        let only_common = COMMON_LICENSES
            .iter()
            .any(|(_, phrase, _)| flat.find(phrase).is_some_and(|start| start < 200));
        if !only_common {
            let skipped = table.license_skip_lines.unwrap_or(0) as usize;
            let kept: String = license.text.split_inclusive('\n').skip(skipped).collect();
            let _ = writeln!(text, "\n{}", kept.trim_end());
        }
    }
    text
}

fn debian_changelog(id: &Identity, meta: &Meta) -> String {
    let entries = meta.changes.iter().map(|change| {
        let version = Version {
            semver: change.version.clone(),
            ..id.version.clone()
        }
        .full(Format::Deb);
        let notes: String = change
            .notes
            .iter()
            .map(|note| format!("  * {}\n", fill(note, 75).join("\n    ")))
            .collect();
        let date = format_time(change.time, "%a, %d %b %Y %T +0000");
        format!(
            "{} ({version}) stable; urgency=medium\n\n{notes}\n -- {}  {date}\n",
            id.name, meta.maintainer
        )
    });
    entries.collect::<Vec<_>>().join("\n")
}

/// Whether policy wants a file at this path compressed.
fn is_compressed(path: &InstallPath, format: Format) -> bool {
    let name = path.name();
    let in_debian = path.is_under("/usr/share/info") && name.ends_with(".info")
        || path.is_under("/usr/share/doc")
            && ["NEWS", "changelog", "changelog.Debian"].contains(&name);
    path.is_under("/usr/share/man") && !name.ends_with(".gz") || format == Format::Deb && in_debian
}

/// The entry as policy wants it compressed, if it does.
pub fn compress(entry: &Entry<Origin>, format: Format) -> Option<Entry<Origin>> {
    if !is_compressed(&entry.path, format) {
        return None;
    }
    let kind = match &entry.kind {
        Kind::File(origin, role) => Kind::File(Origin::Gzipped(Box::new(origin.clone())), *role),
        Kind::Link(target) if is_compressed(&entry.path.resolve(target), format) => {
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
