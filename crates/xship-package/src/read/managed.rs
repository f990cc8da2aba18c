//! What a package manager's package holds.

use camino::Utf8Path;
use xship_base::error::Result;

use super::contents::{Contents, Gatherer};
use crate::manager::PackageManager;

impl Contents {
    pub fn of_package(manager: &dyn PackageManager, path: &Utf8Path) -> Result<Self> {
        let description = manager.describe(path)?;
        let mut gatherer = Gatherer::default();
        manager.members(path, &mut |member, content| gatherer.add(member, content))?;
        Ok(gatherer.finish(description))
    }
}
