//! Writes the source tarball, unless an earlier run left the same one.

use camino::Utf8Path;
use semver::Version;
use xship_base::digest::hash_file;
use xship_base::error::{Context, Result};
use xship_build::source;
use xship_package::{Package, formats};
use xship_project::plan::ArtifactSpec;
use xship_project::source::SourceRecord;

use super::recipes::Recipe;
use super::writer::Writer;
use crate::output::manifest::Artifact;
use crate::output::staging::unless_missing;

pub struct SourceTarball<'a> {
    pub scratch: &'a Utf8Path,
    /// The version that the command line gave, which the files alone do not tell.
    pub version: Option<Version>,
    pub offline: bool,
}

impl SourceTarball<'_> {
    pub fn write(&self, writer: &Writer, spec: &ArtifactSpec) -> Result<Artifact> {
        let (root, store) = (writer.assembler.root, writer.assembler.store);
        let stamp = &writer.assembler.plan.stamp;
        let record = SourceRecord {
            commit: stamp.commit_or_unknown().to_owned(),
            time: stamp.time,
            version: self.version.clone(),
            vendored: Default::default(),
        };
        let recipe = Recipe::new()
            .with("the commit", &record)
            .with("Cargo.lock", &hash_file(&root.join("Cargo.lock")).ok())
            .with("the compression", &spec.compression);
        let intact = || writer.output.intact(&spec.path);
        if let Some(fresh) = writer.keep(&spec.path, &recipe, intact) {
            return Ok(fresh);
        }
        let folder = self.scratch.join("source");
        let clear = || unless_missing(std::fs::remove_dir_all(&folder));
        clear().context(|| format!("cannot clear {folder}"))?;
        let entries = source::gather(root, record, &folder, store, self.offline)?;
        let package = Package::of_files(spec.id.clone(), spec.meta.clone(), entries, stamp.time);
        let written = writer.write(&spec.path, &spec.id, recipe, |out| {
            formats::write(&package, spec.compression, store, None, out)
        });
        // The next run clears whatever is left.
        let _ = clear();
        written
    }
}
