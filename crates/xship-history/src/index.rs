//! A temporary git index, so that a commit can be built without touching the user's.

use xship_base::error::{Context, Result};
use xship_base::process::Call;
use xship_changes::Oid;

use crate::checkout::Checkout;

pub struct Index<'a> {
    pub tree: &'a Checkout,
    folder: tempfile::TempDir,
}

impl<'a> Index<'a> {
    pub fn of(tree: &'a Checkout, commit: &Oid) -> Result<Self> {
        let folder = tempfile::tempdir().context(|| "cannot create a temporary folder")?;
        let index = Self { tree, folder };
        index.git(&["read-tree", commit]).run().map(|()| index)
    }

    pub fn git(&self, args: &[&str]) -> Call {
        let settings = [
            "core.splitIndex=false",
            "core.sparseCheckout=false",
            "core.ignoreStat=false",
            "diff.autoRefreshIndex=true",
        ];
        let call = self
            .tree
            .git(settings.into_iter().flat_map(|setting| ["-c", setting]));
        call.args(args)
            .env("GIT_INDEX_FILE", self.folder.path().join("index"))
    }
}
