//! What the subcommands of `repo` say about the packages that they list or change.

use camino::Utf8PathBuf;
use serde::Serialize;
use xship_base::error::Result;
use xship_package::model::{Arch, Format, PackageArch};
use xship_project::project::Session;

use crate::repository::address::Channel;
use crate::repository::builds;
use crate::repository::selection::Listed;
use crate::repository::update::Update;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Added,
    /// The channel had it already.
    Present,
    Removed,
    /// An earlier run removed it.
    Absent,
    /// It is old enough to be pruned, but a package that stays needs it.
    Kept,
}

#[derive(Serialize)]
pub struct Row {
    pub channel: Channel,
    pub format: Format,
    pub package: String,
    pub version: String,
    /// As the package manager spells it, with its epoch and revision.
    pub full_version: String,
    pub arch: String,
    pub path: Utf8PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    /// The package for whose sake this one was added or kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needed_by: Option<String>,
}

impl Row {
    pub fn new(listed: Listed, action: Option<Action>) -> Self {
        let Listed { index, listing, .. } = listed;
        let arch = if builds::is_armv6(listing) {
            Ok(PackageArch::One(Arch::Armv6))
        } else {
            listing.arch.parse()
        };
        Self {
            channel: index.channel.clone(),
            format: index.manager.format(),
            package: listing.name.clone(),
            version: listed.semver(),
            full_version: listing.version.clone(),
            arch: arch.map_or(listing.arch.clone(), |arch| arch.to_string()),
            path: listed.path(),
            action,
            needed_by: None,
        }
    }
}

/// Sorts by channel and package, and then from the oldest version to the newest.
pub fn sort(rows: &mut [Row]) {
    rows.sort_by(|a, b| {
        let order = (&a.channel, &a.package, a.format).cmp(&(&b.channel, &b.package, b.format));
        let versions = || {
            let manager = a
                .format
                .manager()
                .expect("a repository holds only packages");
            manager.compare_versions(&a.full_version, &b.full_version)
        };
        order.then_with(versions).then_with(|| a.arch.cmp(&b.arch))
    });
}

#[derive(Serialize)]
pub struct Report {
    pub folder: Utf8PathBuf,
    pub dry_run: bool,
    pub packages: Vec<Row>,
    /// The files of removed packages whose grace period had ended.
    pub deleted: Vec<Utf8PathBuf>,
}

impl Report {
    /// Writes the change, and reports on it.
    pub fn commit(session: &Session, update: Update, mut packages: Vec<Row>) -> Result<Self> {
        sort(&mut packages);
        Ok(Self {
            folder: update.top.clone(),
            dry_run: update.dry_run,
            deleted: update.commit(session.reporter)?,
            packages,
        })
    }
}
