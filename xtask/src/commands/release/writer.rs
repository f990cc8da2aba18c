//! Writes an artifact into the output folder, unless an earlier run left the same one there.

use std::io::{self, Write};

use xship_base::error::Result;
use xship_base::report::Reporter;
use xship_build::assemble::Assembler;
use xship_package::model::Identity;

use super::recipes::{Recipe, Recipes};
use crate::output::OutputWriter;
use crate::output::manifest::Artifact;

pub struct Writer<'a> {
    pub assembler: &'a Assembler<'a>,
    pub output: &'a OutputWriter,
    pub recipes: &'a Recipes,
    pub reporter: &'a dyn Reporter,
}

impl Writer<'_> {
    /// `intact` gives the earlier run's file, if it is whole.
    pub fn keep_or_write<'b>(
        &self,
        path: &str,
        id: &Identity,
        recipe: Recipe,
        intact: impl FnOnce() -> Option<&'b Artifact>,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Artifact> {
        match self.keep(path, &recipe, intact) {
            Some(artifact) => Ok(artifact),
            None => self.write(path, id, recipe, content),
        }
    }

    /// The earlier run's file, if it was made from the same recipe.
    pub fn keep<'b>(
        &self,
        path: &str,
        recipe: &Recipe,
        intact: impl FnOnce() -> Option<&'b Artifact>,
    ) -> Option<Artifact> {
        let shown = self.assembler.plan.secrets.redact_version(path);
        let find = |sha256: &str| intact().filter(|artifact| artifact.sha256 == sha256);
        let found = self.recipes.reusable(path, recipe, find);
        match &found {
            Ok(_) => self.reporter.detail("Fresh", shown),
            Err(reason) => self
                .reporter
                .detail("Writing", format!("{shown}: {reason}")),
        }
        found.ok().cloned()
    }

    pub fn write(
        &self,
        path: &str,
        id: &Identity,
        recipe: Recipe,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Artifact> {
        let artifact = self.output.write(path, id, content)?;
        let shown = self.assembler.plan.secrets.redact_version(path);
        self.reporter.status("Packaged", shown);
        self.recipes.note(path, recipe, &artifact.sha256);
        Ok(artifact)
    }
}
