//! Remembers what a generator last made from what, so that it can be skipped.

use std::collections::BTreeSet;
use std::fs;

use camino::Utf8PathBuf;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use xship_base::error::{Context, Result};
use xship_base::files;

use super::generator::{Generator, Product};
use super::tools::Tools;
use crate::generate::sync::Content;
use crate::project::Project;

const SCHEMA: u32 = 2;

/// The workspace's files count by content alone, so that their times do not matter.
#[derive(Serialize, Deserialize)]
struct Record {
    schema: u32,
    command: String,
    tools: String,
    inputs: String,
    output: String,
}

pub struct Stamp {
    path: Utf8PathBuf,
    /// `None` if the generator does not say what it reads.
    now: Option<Record>,
    had_lock_file: bool,
}

impl Stamp {
    /// Taken before the run, so that an input edited meanwhile counts as changed.
    pub fn of(project: &Project, generator: &Generator) -> Result<Self> {
        let folder = project.workspace.scratch_dir().join("codegen");
        let path = folder.join(digest([generator.name]) + ".json");
        let had_lock_file = project.root().join("Cargo.lock").exists();
        if generator.inputs.is_empty() {
            return Ok(Self {
                path,
                now: None,
                had_lock_file,
            });
        }
        let inputs = files_digest(project, &generator.input_files(project)?)?;
        let words = generator.command.iter().map(String::as_str);
        let present = generator.present(project.root());
        let now = Some(Record {
            schema: SCHEMA,
            command: digest(words.chain([env!("CARGO_PKG_VERSION")])),
            tools: tools_digest(project, generator)?,
            inputs,
            output: present.as_ref().map(product_digest).unwrap_or_default(),
        });
        Ok(Self {
            path,
            now,
            had_lock_file,
        })
    }

    pub fn reason_to_run(&self) -> Option<&'static str> {
        let Some(now) = &self.now else {
            return Some("it lists no inputs");
        };
        let bytes = fs::read(&self.path).unwrap_or_default();
        let last = serde_json::from_slice::<Record>(&bytes).ok();
        match last.filter(|last| last.schema == SCHEMA) {
            None => Some("first run here"),
            Some(last) if last.command != now.command => Some("its command changed"),
            Some(last) if last.inputs != now.inputs => Some("its inputs changed"),
            Some(last) if last.tools != now.tools => Some("its tools changed"),
            Some(last) if last.output != now.output => Some("its output differs"),
            Some(_) => None,
        }
    }

    /// Records what was made, not what the tree holds: a stale tree then never looks fresh.
    pub fn save(self, project: &Project, generator: &Generator, product: &Product) -> Result<()> {
        let Some(mut record) = self.now else {
            return Ok(());
        };
        // Cargo writes its lock file on the first run, which is no upgrade.
        if !self.had_lock_file {
            record.tools = tools_digest(project, generator)?;
        }
        record.output = product_digest(product);
        let json = serde_json::to_vec(&record).context(|| "cannot record the run")?;
        files::replace(&self.path, &json)
    }
}

fn files_digest(project: &Project, paths: &BTreeSet<Utf8PathBuf>) -> Result<String> {
    let each = paths.par_iter().map(|path| {
        let bytes = fs::read(project.root().join(path));
        let bytes = bytes.context(|| format!("cannot read {path}"))?;
        Ok(digest([path.as_str().as_bytes(), &bytes]))
    });
    each.collect::<Result<Vec<_>>>().map(digest)
}

fn tools_digest(project: &Project, generator: &Generator) -> Result<String> {
    let tools = Tools::of(project, generator)?;
    let files = files_digest(project, &tools.files)?;
    Ok(digest(tools.installed.iter().chain([&files])))
}

fn product_digest(product: &Product) -> String {
    match product {
        Product::Printed(bytes) => digest([bytes]),
        Product::Files(tree) => digest(tree.iter().flat_map(|(name, content)| {
            let kind = match content {
                Content::Link(_) => "link",
                _ if content.is_executable() => "program",
                _ => "file",
            };
            [name.as_str().as_bytes(), kind.as_bytes(), content.bytes()]
        })),
    }
}

pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}
