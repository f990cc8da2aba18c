//! What dnf's index says of one rpm, from its header.

use std::collections::HashSet;
use std::fmt::{self, Display, Write as _};

use rpm::{Dependency, DependencyFlags as Sense, FileFlags, FileType, IndexTag, PackageMetadata};

use super::index::PARTS;
use crate::index::{Listing, Stored};

pub fn describe(rpm: &PackageMetadata, file: Stored) -> Result<Listing, rpm::Error> {
    let (name, arch) = (rpm.get_name()?, rpm.get_arch()?);
    let epoch = rpm.get_epoch().unwrap_or(0);
    let version = format!("{epoch}:{}-{}", rpm.get_version()?, rpm.get_release()?);
    let (mut all_files, mut main_files) = (String::new(), String::new());
    for entry in rpm.get_file_entries()? {
        let path = entry.path().display().to_string();
        let kind = match entry.file_type() {
            FileType::Dir => " type=\"dir\"",
            _ if entry.flags().contains(FileFlags::GHOST) => " type=\"ghost\"",
            _ => "",
        };
        let line = format!("  <file{kind}>{}</file>\n", Xml(&path));
        // The paths that packages usually depend on, which dnf resolves without the full list.
        if path.starts_with("/etc/") || path.contains("bin/") || path == "/usr/lib/sendmail" {
            main_files += &line;
        }
        all_files += &line;
    }
    let changes = rpm.get_changelog_entries()?.into_iter().rev();
    let changes = changes.map(|change| {
        let (author, text) = (Xml(&change.name), Xml(&change.description));
        let date = change.timestamp;
        format!("  <changelog author=\"{author}\" date=\"{date}\">{text}</changelog>\n")
    });
    let secondary = |body: String| {
        format!(
            "<package pkgid=\"{}\" name=\"{}\" arch=\"{}\">\n  <version{}/>\n{body}</package>\n",
            file.sha256,
            Xml(name),
            Xml(arch),
            version_attributes(&version)
        )
    };
    let entries = [
        primary(rpm, &file, &version, &main_files)?,
        secondary(all_files),
        secondary(changes.collect()),
    ];
    let kinds = PARTS.map(|(kind, ..)| kind.to_owned());
    Ok(Listing {
        name: name.to_owned(),
        version: version.trim_start_matches("0:").to_owned(),
        arch: arch.to_owned(),
        contents: None,
        interface: None,
        entries: kinds.into_iter().zip(entries).collect(),
        file,
    })
}

fn primary(
    rpm: &PackageMetadata,
    Stored { path, size, sha256 }: &Stored,
    version: &str,
    files: &str,
) -> Result<String, rpm::Error> {
    let elements = |fields: &[(&str, Result<&str, rpm::Error>)]| -> String {
        let element = |(tag, text): &(&str, Result<&str, _>)| {
            format!("  <{tag}>{}</{tag}>\n", Xml(text.as_ref().unwrap_or(&"")))
        };
        fields.iter().map(element).collect()
    };
    let common = elements(&[
        ("name", rpm.get_name()),
        ("arch", rpm.get_arch()),
        ("summary", rpm.get_summary()),
        ("description", rpm.get_description()),
        ("packager", rpm.get_packager()),
        ("url", rpm.get_url()),
    ]);
    let own = elements(&[
        ("rpm:license", rpm.get_license()),
        ("rpm:vendor", rpm.get_vendor()),
        ("rpm:group", rpm.get_group()),
        ("rpm:buildhost", rpm.get_build_host()),
        ("rpm:sourcerpm", rpm.get_source_rpm()),
    ]);
    let relations = [
        relations("provides", &rpm.get_provides()?),
        relations("requires", &rpm.get_requires()?),
        relations("conflicts", &rpm.get_conflicts()?),
        relations("obsoletes", &rpm.get_obsoletes()?),
        relations("recommends", &rpm.get_recommends()?),
        relations("suggests", &rpm.get_suggests()?),
        relations("supplements", &rpm.get_supplements()?),
        relations("enhances", &rpm.get_enhances()?),
    ]
    .concat();
    let (path, version) = (Xml(path), version_attributes(version));
    let (time, installed) = (rpm.get_build_time()?, rpm.get_installed_size()?);
    let archive = rpm
        .header
        .get_entry_data_as_u32(IndexTag::RPMTAG_ARCHIVESIZE);
    let archive = archive.unwrap_or(0);
    let offsets = rpm.get_package_segment_offsets();
    let (start, end) = (offsets.header, offsets.payload);
    Ok(format!(
        r#"<package type="rpm">
{common}  <version{version}/>
  <checksum type="sha256" pkgid="YES">{sha256}</checksum>
  <time file="{time}" build="{time}"/>
  <size package="{size}" installed="{installed}" archive="{archive}"/>
  <location href="{path}"/>
  <format>
{own}  <rpm:header-range start="{start}" end="{end}"/>
{relations}{files}  </format>
</package>
"#
    ))
}

fn relations(kind: &str, list: &[Dependency]) -> String {
    const EARLY: Sense = Sense::PREREQ
        .union(Sense::PRETRANS)
        .union(Sense::SCRIPT_PRE)
        .union(Sense::SCRIPT_POST)
        .union(Sense::POSTTRANS);
    let entry = |relation: &Dependency| {
        let sense =
            [Sense::LESS, Sense::GREATER, Sense::EQUAL].map(|it| relation.flags.contains(it));
        let operator = match sense {
            [true, _, true] => Some("LE"),
            [true, _, false] => Some("LT"),
            [_, true, true] => Some("GE"),
            [_, true, false] => Some("GT"),
            [_, _, equal] => equal.then_some("EQ"),
        };
        let bound = operator.map_or(String::new(), |operator| {
            format!(
                " flags=\"{operator}\"{}",
                version_attributes(&relation.version)
            )
        });
        let early = kind == "requires" && relation.flags.intersects(EARLY);
        let early = if early { " pre=\"1\"" } else { "" };
        format!(
            "    <rpm:entry name=\"{}\"{bound}{early}/>\n",
            Xml(&relation.name)
        )
    };
    let mut seen = HashSet::new();
    // No package provides rpmlib(...): rpm checks those itself.
    let entries: String = list
        .iter()
        .filter(|relation| !relation.name.starts_with("rpmlib("))
        .map(entry)
        .filter(|entry| seen.insert(entry.clone()))
        .collect();
    if entries.is_empty() {
        return entries;
    }
    format!("  <rpm:{kind}>\n{entries}  </rpm:{kind}>\n")
}

/// From `[EPOCH:]VERSION[-RELEASE]`.
fn version_attributes(text: &str) -> String {
    let (epoch, rest) = text.split_once(':').unwrap_or(("0", text));
    let (version, release) = match rest.split_once('-') {
        Some((version, release)) => (version, format!(" rel=\"{}\"", Xml(release))),
        None => (rest, String::new()),
    };
    format!(
        " epoch=\"{}\" ver=\"{}\"{release}",
        Xml(epoch),
        Xml(version)
    )
}

/// Text for an element or an attribute.
struct Xml<'a>(&'a str);

impl Display for Xml<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\t' | '\n' => f.write_char(c),
            // XML cannot hold these, and one would make the whole index unreadable.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(c),
        })
    }
}
