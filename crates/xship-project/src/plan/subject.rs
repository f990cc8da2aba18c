//! The package that is being planned.

use xship_base::error::{Error, Result};
use xship_package::model::Identity;

use super::member::Member;
use super::scope::Scope;
use crate::config::package::Merged;

/// One package in one format and for one architecture, while it is being planned.
pub struct Subject<'a> {
    pub scope: Scope<'a>,
    pub member: &'a Member<'a>,
    pub id: &'a Identity,
    /// With the format's own keys folded in.
    pub table: &'a Merged,
    /// Whether to pass over a source that is not there.
    pub lenient: bool,
    /// Whether this run makes the package, which `-p` may leave out.
    pub wanted: bool,
}

impl Subject<'_> {
    /// Reads a file, unless it is missing and may be.
    pub fn if_present<T>(&self, path: &str, read: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        (!self.lenient || self.scope.planner.sources.exists(path.into()))
            .then(read)
            .transpose()
    }

    /// Notes a mistake that has no better place than the package's table.
    pub fn error(&self, error: Error) {
        self.scope
            .planner
            .error(self.member.place(self.scope.planner, error));
    }
}
