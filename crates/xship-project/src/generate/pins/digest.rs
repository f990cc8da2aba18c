//! A digest or commit beside a version decides what runs, so the version must not move without it.

use std::sync::LazyLock;

use regex::bytes::Regex;
use xship_base::error::{Error, Location, Result};

use super::version::LONGEST;
use crate::config::pins::Pins;
use crate::project::Project;

/// The rest of an image's tag, and its digest.
static AFTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([A-Za-z0-9_.+:/-]*)@(sha[0-9]+:[0-9a-fA-F]+)").expect("a fixed pattern")
});

/// A workflow's `action@COMMIT # v`, before the version that names the commit.
static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"@([0-9a-f]{40})[ \t]+#[ \t]*(?:tag=|pin@)?v?$").expect("a fixed pattern")
});

/// The text and the offset at which a version starts in it.
pub type Place<'a> = (&'a [u8], usize);

/// The tag that starts at a place, and its digest.
fn image((text, start): Place<'_>) -> Option<(&[u8], &[u8])> {
    let found = AFTER.captures(&text[start..text.len().min(start + 2 * LONGEST)])?;
    Some((found.get(1)?.as_bytes(), found.get(2)?.as_bytes()))
}

fn commit((text, start): Place<'_>) -> Option<&[u8]> {
    let found = BEFORE.captures(&text[start.saturating_sub(LONGEST)..start])?;
    Some(found.get(1)?.as_bytes())
}

/// Checks one place whose version changes, as it is and as it would be.
pub fn check(name: &str, wanted: &str, old: Place, new: Place, at: Location) -> Result<()> {
    let fault = match (image(old), image(new)) {
        (Some(_), None) => "would lose its digest",
        (Some(old), Some(new)) if old.0 != new.0 && old.1 == new.1 => {
            "would keep its old digest, so the old image would still run"
        }
        _ if commit(old).is_some() && commit(old) == commit(new) => {
            "would keep its old commit, so the old action would still run"
        }
        _ => return Ok(()),
    };
    let tag = wanted.split('@').next().unwrap_or(wanted);
    let is_whole_tag = image(old).is_some_and(|(old, _)| at.text().as_bytes().starts_with(old));
    let help = if is_whole_tag {
        format!("give both: `cargo xtask pins set {name} {tag}@sha256:DIGEST`")
    } else {
        "write the new version and its digest or commit here, then run the command again".to_owned()
    };
    let message = format!("with the pin `{name}` at {tag}, {} {fault}", at.source.name);
    Err(Error::new(message).at(at).help(help))
}

/// Refuses to move a pin that the config puts before a fixed digest.
pub fn check_config(project: &Project, name: &str) -> Result<()> {
    let source = &project.config.source;
    let variable = format!("pins.{name}");
    for (start, _) in source.text.match_indices(&variable) {
        let rest = &source.text[start + variable.len()..];
        let rest = rest.strip_prefix(".version").unwrap_or(rest).trim_start();
        if rest
            .strip_prefix("}}")
            .is_some_and(|rest| image((rest.as_bytes(), 0)).is_some())
        {
            return Err(Error::new(format!(
                "the digest after the pin `{name}` would stay, and the old image with it"
            ))
            .at(source.at(start..start + variable.len()))
            .help(format!(
                "move the digest into {}: version = \"TAG@sha256:DIGEST\"",
                Pins::PATH
            )));
        }
    }
    Ok(())
}
