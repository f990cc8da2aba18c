//! The links from headings to a forge's comparisons, as Keep a Changelog has them.

use std::ops::Range;

use semver::Version;
use xship_base::pattern;

use super::{Changelog, Release, Section, versions_in};

/// Where a heading's address stands: in the heading, or on a line that defines its label.
pub struct Link {
    address: Range<usize>,
    definition: Option<Range<usize>>,
}

impl Changelog {
    pub(super) fn link_of(&self, section: &Section) -> Option<Link> {
        let start = section.heading.start;
        let link = pattern!(r"\[([^\]]+)\](?:\(([^)\s]+)|\[([^\]]+)\])?");
        let found = link.captures(&self.text[section.heading.clone()])?;
        if let Some(inline) = found.get(2) {
            let address = start + inline.start()..start + inline.end();
            return Some(Link {
                address,
                definition: None,
            });
        }
        let label = found.get(3).or(found.get(1))?.as_str();
        let definitions = pattern!(r"(?mR)^ {0,3}\[([^\]]+)\]:[ \t]*<?([^\s>]+).*$");
        let mut definitions = definitions.captures_iter(&self.text);
        let found = definitions.find(|found| found[1].eq_ignore_ascii_case(label))?;
        Some(Link {
            address: found.get(2)?.range(),
            definition: Some(found.get(0)?.range()),
        })
    }

    /// The address for a new release's heading, modelled on those that the file has.
    pub(super) fn address_for(&self, release: &Release) -> Option<String> {
        let address = |section: &Section| Some(&self.text[self.link_of(section)?.address]);
        let from_unreleased = || {
            let (from, dots, _) = comparison(address(self.unreleased()?)?)?;
            Some(format!("{from}{dots}{}", release.tag))
        };
        let from_newest = || {
            let newest = self.newest()?;
            let address = address(newest)?;
            let Some((from, dots, to)) = comparison(address) else {
                let to_tag = || {
                    Some(format!(
                        "{}/tag/{}",
                        address.rsplit_once("/tag/")?.0,
                        release.tag
                    ))
                };
                return with_version(address, release.version).or_else(to_tag);
            };
            let from = with_version(from, newest.version.as_ref()?)
                .or_else(|| Some(format!("{}/{to}", from.rsplit_once('/')?.0)))?;
            Some(format!("{from}{dots}{}", release.tag))
        };
        from_unreleased().or_else(from_newest)
    }

    /// Defines the label of the release's heading, and has "Unreleased" compare from the release.
    pub(super) fn update_links(&mut self, release: &Release, address: Option<&str>) {
        let definition = |section: Option<&Section>| self.link_of(section?)?.definition;
        if let Some(section) = self.section(release.version)
            && self.link_of(section).is_none()
            && let Some(label) = pattern!(r"\[[^\]]+\]").find(&self.text[section.heading.clone()])
            && let Some(address) = address
        {
            let line = format!("{}: {address}", label.as_str());
            let older = self
                .releases()
                .find_map(|section| definition(Some(section)));
            match (definition(self.unreleased()), older) {
                (_, Some(below)) => self.replace(below.start..below.start, &format!("{line}\n")),
                (Some(above), _) => self.replace(above.end..above.end, &format!("\n{line}")),
                (None, None) => self.insert_block(self.text.len(), &line),
            }
        }
        if let Some(link) = self.unreleased().and_then(|section| self.link_of(section))
            && let Some((from, dots, to)) = comparison(&self.text[link.address.clone()])
            && let Some(from) = with_version(from, release.version)
                .or_else(|| Some(format!("{}/{}", from.rsplit_once('/')?.0, release.tag)))
        {
            self.replace(link.address.clone(), &format!("{from}{dots}{to}"));
        }
    }
}

/// An address such as `.../compare/v1.0.0...HEAD`: all before the dots, the dots, and the rest.
fn comparison(address: &str) -> Option<(&str, &str, &str)> {
    let (_, [from, dots, to]) = pattern!(r"^(.*[^./])(\.\.\.?)([^./].*)$")
        .captures(address)?
        .extract();
    Some((from, dots, to))
}

/// The text with its last version replaced, if it holds one.
fn with_version(text: &str, version: &Version) -> Option<String> {
    let (span, _) = versions_in(text).last()?;
    Some(format!(
        "{}{version}{}",
        &text[..span.start],
        &text[span.end..]
    ))
}
