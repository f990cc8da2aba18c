//! Refuses a version that clients would put in the wrong place among those of the repository.

use semver::Version;
use xship_base::error::{Error, Result};
use xship_package::formats::check_order;
use xship_package::index::Listing;
use xship_package::model::Format;

/// `held` are the repository's packages of the same name.
pub fn check<'a>(
    format: Format,
    new: &Listing,
    held: impl Iterator<Item = &'a Listing>,
) -> Result<()> {
    let Some((epoch, version)) = parse(&new.version) else {
        return Ok(());
    };
    let mut earlier = Vec::new();
    for old in held {
        match parse(&old.version) {
            Some((same, other)) if same == epoch && other != version => earlier.push(other),
            Some((higher, other)) if higher > epoch && other < version => {
                return Err(Error::new(format!(
                    "the repository has {} {}, so its clients would take {version} for older",
                    old.name, old.version
                ))
                .help(format!(
                    "set `epoch = {higher}` under [package.{}]",
                    old.name
                )));
            }
            _ => {}
        }
    }
    check_order(&[format], &version, &earlier)
}

/// The epoch and the semver version in `[EPOCH:]VERSION-REVISION`.
fn parse(spelled: &str) -> Option<(u32, Version)> {
    let (epoch, rest) = spelled.split_once(':').unwrap_or(("0", spelled));
    let (version, _) = rest.rsplit_once('-')?;
    Some((epoch.parse().ok()?, version.replace('~', "-").parse().ok()?))
}
