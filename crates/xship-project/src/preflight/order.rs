//! Checks that a new version sorts after the earlier releases in each format that is released.

use semver::Version;
use xship_base::error::Result;
use xship_base::git::ReleaseTag;
use xship_package::formats::check_order;
use xship_package::model::Format;

use crate::config::Config;

pub fn check_version_order(config: &Config, version: &Version, tags: &[ReleaseTag]) -> Result<()> {
    let formats = match &config.release.formats {
        Some(names) => names.iter().flat_map(|name| name.trim().parse()).collect(),
        None => Format::DEFAULT.to_vec(),
    };
    check_order(&formats, version, tags.iter().map(|tag| &tag.version))
}
