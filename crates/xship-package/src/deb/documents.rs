//! The copyright file and the changelogs that Debian Policy asks for.

use std::fmt::Write;

use xship_base::time::format_time;

use super::version;
use crate::documents::{Document, Documents};
use crate::model::text::{collapse, fill};
use crate::model::{Identity, InstallPath, Meta, Role, Version};

/// Debian keeps one copy of these and forbids more: the SPDX prefix, a phrase of the text, its
/// file.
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

pub fn all(id: &Identity, meta: &Meta, sources: &Documents) -> Vec<Document> {
    let document = |name: &str, text, role| Document {
        path: format!("/usr/share/doc/{}/{name}", id.name),
        compressed: name.ends_with(".gz"),
        text,
        role,
    };
    let mut all = vec![
        document("copyright", copyright(id, meta, sources), Role::License),
        document("changelog.Debian.gz", changelog(id, meta), Role::Plain),
    ];
    let upstream = sources.changelog.iter();
    all.extend(upstream.map(|log| document("changelog.gz", log.text.clone(), Role::Plain)));
    all
}

pub fn is_compressed(path: &InstallPath) -> bool {
    let name = path.name();
    path.is_manual()
        || path.is_under("/usr/share/info") && name.ends_with(".info")
        || path.is_under("/usr/share/doc")
            && ["NEWS", "changelog", "changelog.Debian"].contains(&name)
}

fn copyright(id: &Identity, meta: &Meta, sources: &Documents) -> String {
    let licenses = &sources.licenses;
    let mut text = format!("Upstream-Name: {}\n", id.name);
    text.extend(
        meta.homepage
            .iter()
            .map(|homepage| format!("Source: {homepage}\n")),
    );
    let _ = writeln!(
        text,
        "Copyright: {}\nLicense: {}",
        sources.copyright, meta.license
    );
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
            let kept: String = license
                .text
                .split_inclusive('\n')
                .skip(sources.skipped_lines)
                .collect();
            let _ = writeln!(text, "\n{}", kept.trim_end());
        }
    }
    text
}

fn changelog(id: &Identity, meta: &Meta) -> String {
    let entries = meta.changes.iter().map(|change| {
        let version = version::text(&Version {
            semver: change.version.clone(),
            ..id.version.clone()
        })
        .full;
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
