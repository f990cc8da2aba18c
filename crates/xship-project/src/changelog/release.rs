//! Adds a release's section, in the style of the one before it.

use xship_base::pattern;
use xship_base::version::two_part;

use super::{Changelog, Release, Section, date, version_in_heading, versions_in};

impl Changelog {
    /// Adds a section that holds what was under "Unreleased" and then `notes`, and returns it.
    pub fn add_release(&mut self, release: &Release, notes: &str) -> String {
        let address = self.address_for(release);
        let heading = self.heading_for(release, address.as_deref());
        let notes = self.restyled(notes);
        let body = format!("{}\n\n{notes}", self.take_unreleased());
        let body = match body.trim() {
            "" => "No change in this release has a note.",
            body => body,
        };
        let section = format!("{heading}\n\n{body}");
        let at = match (self.releases().next(), self.unreleased()) {
            (Some(first), _) if self.newest().is_some_and(|it| it.heading == first.heading) => {
                self.start_of(first)
            }
            // The file runs from the oldest release to the newest.
            (Some(_), _) => self.newest().map_or(self.text.len(), |newest| newest.end),
            (None, Some(unreleased)) => unreleased.end,
            (None, None) => self.text.len(),
        };
        self.insert_block(at, &section);
        self.update_links(release, address.as_deref());
        section + "\n"
    }

    /// Finishes a section that was written by hand: its date, its link, and what is unreleased.
    pub fn complete_release(&mut self, release: &Release) {
        let entries = self.take_unreleased();
        if let Some(section) = self
            .section(release.version)
            .filter(|_| !entries.is_empty())
        {
            self.insert_block(section.end, &entries);
        }
        if let Some(section) = self.section(release.version) {
            let heading = self.slice(section.heading.clone());
            let dated = date::placeholder().replace(&heading, release.date.to_string());
            self.replace(section.heading.clone(), &dated);
        }
        let address = self.address_for(release);
        self.update_links(release, address.as_deref());
    }

    /// The first release, unless the file runs from the oldest to the newest.
    pub(super) fn newest(&self) -> Option<&Section> {
        if self.releases().is_sorted_by_key(|section| &section.version) {
            return self.releases().last();
        }
        self.releases().next()
    }

    /// Cuts out what stands under "Unreleased", if that holds a list. A mere remark stays there.
    fn take_unreleased(&mut self) -> String {
        let has_list = |section: &&Section| section.entries.iter().any(|entry| entry.is_item);
        let Some(section) = self.unreleased().filter(has_list) else {
            return String::new();
        };
        let span = section.heading.end..section.end;
        let entries = self.slice(span.clone());
        self.replace(span, "");
        entries.trim().to_owned()
    }

    fn heading_for(&self, release: &Release, address: Option<&str>) -> String {
        let like_newest = self
            .newest()
            .and_then(|newest| imitate(&self.slice(newest.heading.clone()), release, address));
        like_newest.unwrap_or_else(|| {
            let marks = "#".repeat(self.unreleased().map_or(2, |section| section.level));
            let (version, date) = (release.version, release.date);
            match address {
                Some(_) => format!("{marks} [{version}] - {date}"),
                None => format!("{marks} {version} - {date}"),
            }
        })
    }

    /// The notes with the file's own bullet, and its own rank of inner heading.
    fn restyled(&self, notes: &str) -> String {
        let mut entries = self.sections.iter().flat_map(|section| &section.entries);
        let bullet = entries
            .find(|entry| entry.is_item)
            .and_then(|entry| self.text[entry.span.clone()].chars().next())
            .filter(|mark| "*+".contains(*mark));
        let outer = self
            .newest()
            .or(self.unreleased())
            .map_or(2, |section| section.level);
        let inner = self
            .sections
            .iter()
            .find_map(|section| section.groups.first());
        let marks = "#".repeat(inner.map_or(0, |group| group.level).max(outer + 1).min(6));
        let notes = pattern!(r"(?m)^### ").replace_all(notes, format!("{marks} "));
        let bullet = format!("{} ", bullet.unwrap_or('-'));
        pattern!(r"(?m)^- ")
            .replace_all(&notes, bullet)
            .into_owned()
    }
}

/// A heading like `model`. Words after its version and date, such as a code name, are left out.
fn imitate(model: &str, release: &Release, address: Option<&str>) -> Option<String> {
    let (line, underline) = model.split_once('\n').unwrap_or((model, ""));
    let today = |written: &date::Written| release.date.strftime(written.format).to_string();
    // An anchor belongs to the release that it names.
    let line = pattern!(r"<a [^>]*>\s*</a>\s*").replace(line, "");
    let (version, _) = version_in_heading(&line)?;
    let mut heading = line[..version.start].to_owned();
    if let Some(written) = date::find(&heading) {
        heading.replace_range(written.span.clone(), &today(&written));
    }
    let is_short = versions_in(&line[version.clone()]).next().is_none();
    heading += &if is_short {
        two_part(release.version)
    } else {
        release.version.to_string()
    };

    let rest = &line[version.end..];
    let closing =
        pattern!(r"^([*_`]*\]?)(\([^)\s]*/[^)]*\)|\[[^\]]*\])?([*_`)]*)").captures(rest)?;
    heading += &closing[1];
    if let Some(address) = address.filter(|_| {
        closing
            .get(2)
            .is_some_and(|it| it.as_str().starts_with('('))
    }) {
        heading += &format!("({address})");
    }
    heading += &closing[3];

    let rest = &rest[closing[0].len()..];
    if let Some(written) = date::find(rest) {
        let before = &rest[..written.span.start];
        let is_plain = pattern!(r"(?i)^[\W_]*(?:released?(?: on)?\W*)?$").is_match(before);
        let before = if is_plain { before } else { " - " };
        let after = pattern!(r"^[)\]*_]*")
            .find(&rest[written.span.end..])?
            .as_str();
        heading += &format!(
            "{before}{}{}",
            today(&written),
            if is_plain { after } else { "" }
        );
    }
    if let Some(mark) = underline.trim().chars().next() {
        heading = format!(
            "{heading}\n{}",
            mark.to_string().repeat(heading.chars().count())
        );
    }
    Some(heading)
}
