//! Checks the settings of one generator, and runs it.

use std::collections::BTreeSet;
use std::process::Stdio;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Context, Error, Location, Problems, Result};
use xship_base::report::Event;
use xship_base::template;

use crate::config::pins::Pins;
use crate::config::{self, Text};
use crate::generate::outputs;
use crate::generate::paths::{self, FileSet};
use crate::generate::step::Step;
use crate::generate::sync::{self, Change, Kind, Tree};
use crate::project::{Project, Session};
use crate::workspace;

/// How much of a failed generator's output is shown. The cause is usually last.
const LINES_SHOWN: usize = 200;

pub struct Generator<'a> {
    pub name: &'a str,
    pub at: Location,
    run: &'a [Text],
    /// The command, with `{{ out }}` and `{{ xship }}` still in it: they differ between runs.
    pub command: Vec<String>,
    pub inputs: Vec<FileSet>,
    /// The words of the command that are paths in the workspace, such as a script's.
    pub named: Vec<Utf8PathBuf>,
    pub output: Output,
}

pub enum Output {
    Folder(Utf8PathBuf),
    Stdout(Utf8PathBuf),
}

impl Output {
    pub fn path(&self) -> &Utf8Path {
        let (Self::Folder(path) | Self::Stdout(path)) = self;
        path
    }
}

/// What a run made.
pub enum Product {
    Files(Tree),
    Printed(Vec<u8>),
}

pub fn load_all<'a>(project: &'a Project, problems: &mut Problems) -> Vec<Generator<'a>> {
    let mut taken: Vec<(Utf8PathBuf, String)> =
        [&project.config.source.name, Pins::PATH, "Cargo.toml"]
            .map(|path| (path.into(), path.to_owned()))
            .into();
    taken.extend(outputs::of_translations(project).map(|path| (path.clone(), path.into_string())));
    let mut generators = Vec::new();
    for (name, settings) in &project.config.codegen {
        let Some(generator) = problems.record(Generator::load(project, name, settings)) else {
            continue;
        };
        let path = generator.output.path();
        let overlaps =
            |(other, _): &&(Utf8PathBuf, _)| other.starts_with(path) || path.starts_with(other);
        if let Some((_, what)) = taken.iter().find(overlaps) {
            problems.push(
                Error::new(format!("the output of `{name}` overlaps {what}"))
                    .at(generator.at)
                    .help("give each generator a file or folder of its own"),
            );
            continue;
        }
        taken.push((path.to_owned(), format!("that of `{name}`")));
        generators.push(generator);
    }
    generators
}

impl<'a> Generator<'a> {
    fn load(
        project: &Project,
        name: &'a Text,
        settings: &'a config::generate::Generator,
    ) -> Result<Self> {
        let config = &project.config;
        let at = config.at(name);
        let wrong = |what: &str, help: &str| {
            Err(Error::new(format!("`{name}` {what}"))
                .at(at.clone())
                .help(help))
        };
        let destination =
            |text: &Text| paths::destination(text).map_err(|error| error.at(config.at(text)));
        let output = match (&settings.output, &settings.stdout) {
            (Some(folder), None) => Output::Folder(destination(folder)?),
            (None, Some(file)) => Output::Stdout(destination(file)?),
            _ => {
                return wrong(
                    "needs one of `output` and `stdout`",
                    "`output` is a folder for the files that it writes; `stdout` is \
                     a file for what it prints",
                );
            }
        };
        let command = substitute(project, &settings.run, "{{ out }}", "{{ xship }}")?;
        if command.is_empty() {
            return wrong(
                "has nothing to run",
                r#"for example: run = ["sh", "gen.sh", "{{ out }}"]"#,
            );
        }
        if let Output::Folder(folder) = &output {
            if !command.iter().any(|word| word.contains("{{ out }}")) {
                return wrong(
                    "is not told where to write",
                    "pass `{{ out }}` in `run`, or use `stdout` if it prints its result",
                );
            }
            if project.root().join(folder).is_file() {
                return wrong(
                    "has a file as its `output`",
                    "`output` is a folder; use `stdout` for a single file",
                );
            }
        }
        let inputs = settings.inputs.iter();
        let inputs: Vec<_> = inputs
            .map(|text| FileSet::new(project.root(), text, config.at(text)))
            .collect::<Result<_>>()?;
        let named: Vec<_> = command
            .iter()
            .filter_map(|word| paths::inside(word).ok())
            .collect();
        let named_files = named
            .iter()
            .filter(|path| project.root().join(path).is_file());
        let mut read = inputs.iter().map(|set| &set.base).chain(named_files);
        if let Some(path) = read.find(|path| path.starts_with(output.path())) {
            return wrong(
                &format!("would overwrite {path}, which it reads"),
                "all that is in the output is replaced, so keep inputs elsewhere",
            );
        }
        Ok(Self {
            name,
            at,
            run: &settings.run,
            command,
            inputs,
            named,
            output,
        })
    }

    /// The files that it reads. Its own output is never one of them.
    pub fn input_files(&self, project: &Project) -> Result<BTreeSet<Utf8PathBuf>> {
        let named = self
            .named
            .iter()
            .filter(|path| project.root().join(path).is_file());
        let mut files: BTreeSet<_> = named.cloned().collect();
        for set in &self.inputs {
            files.extend(set.list_some(&project.workspace)?);
        }
        files.retain(|path| !path.starts_with(self.output.path()));
        Ok(files)
    }

    pub fn execute(&self, session: &Session, project: &Project) -> Result<Product> {
        let scratch = tempfile::Builder::new()
            .prefix("xship-codegen-")
            .tempdir()
            .context(|| "cannot create a scratch folder")?;
        let out = paths::utf8(scratch.path())?;
        let xship = std::env::current_exe().context(|| "cannot find xship's own program")?;
        let words = substitute(
            project,
            self.run,
            out.as_str(),
            paths::utf8(&xship)?.as_str(),
        )?;
        // Whether a relative program is found from the old folder or the new is up to the platform.
        let program = if words[0].contains('/') {
            project.root().join(&words[0])
        } else {
            Utf8PathBuf::from(&words[0])
        };
        let mut command = workspace::command(program, project.root());
        command.args(&words[1..]).stdin(Stdio::null());
        if session.offline {
            command.env("CARGO_NET_OFFLINE", "true");
        }
        let done = command.output().map_err(|error| {
            Error::new(format!("cannot run `{}`: {error}", words[0]))
                .at(project.config.at(&self.run[0]))
                .help(
                    "`run` is a program on PATH or an executable file, then each \
                    argument as its own string",
                )
        })?;
        let mut said = String::from_utf8_lossy(&done.stderr).into_owned();
        if !done.status.success() {
            said.insert_str(0, &String::from_utf8_lossy(&done.stdout));
            let lines: Vec<_> = said.lines().collect();
            let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
            let message = format!("generator `{}` failed ({})\n{last}", self.name, done.status);
            return Err(Error::new(message.trim_end())
                .at(self.at.clone())
                .help("no generated file was changed; mend the generator or its inputs"));
        }
        if !said.is_empty() {
            session.reporter.report(Event::Output(said));
        }
        let (product, help) = match self.output {
            Output::Folder(_) => (
                Product::Files(sync::read_tree(out)?),
                "it must write its files into `{{ out }}`",
            ),
            Output::Stdout(_) => (
                Product::Printed(done.stdout),
                "it must print its result to standard output",
            ),
        };
        let is_empty = match &product {
            Product::Files(tree) => tree.is_empty(),
            Product::Printed(bytes) => bytes.is_empty(),
        };
        if is_empty {
            let error = Error::new(format!("generator `{}` made nothing", self.name));
            return Err(error.at(self.at.clone()).help(help));
        }
        Ok(product)
    }

    /// Reads what the tree holds at the generator's output.
    pub fn present(&self, root: &Utf8Path) -> Option<Product> {
        match &self.output {
            Output::Folder(path) => sync::read_tree(&root.join(path)).ok().map(Product::Files),
            Output::Stdout(path) => std::fs::read(root.join(path)).ok().map(Product::Printed),
        }
    }

    pub fn compare(&self, project: &Project, product: Product) -> Result<Vec<Change>> {
        let (root, path) = (project.root(), self.output.path());
        let changes = match product {
            Product::Files(tree) => sync::folder(root, Step::Codegen, path, tree)?,
            Product::Printed(bytes) => {
                let change = sync::file(root, Step::Codegen, path, bytes)?;
                change.into_iter().collect()
            }
        };
        // An `output` that stops one folder short would take a crate's own source for orphans.
        let is_vital = |change: &&Change| {
            change.kind() == Kind::Removed
                && matches!(
                    change.path.file_name(),
                    Some("Cargo.toml" | "main.rs" | "lib.rs")
                )
        };
        match changes.iter().find(is_vital) {
            Some(change) => Err(Error::new(format!(
                "`{}` would remove {}",
                self.name, change.path
            ))
            .at(self.at.clone())
            .help(
                "`output` must hold only what is generated; if this file was, remove it yourself",
            )),
            None => Ok(changes),
        }
    }
}

fn substitute(project: &Project, run: &[Text], out: &str, xship: &str) -> Result<Vec<String>> {
    let pins = project.pins.0.iter();
    let pins = pins.map(|(name, pin)| (format!("pins.{name}"), pin.version.trim()));
    let mut values = vec![("out".to_owned(), out), ("xship".to_owned(), xship)];
    values.extend(pins);
    let lookup = |name: &str| match values.iter().find(|(known, _)| known == name) {
        Some((_, value)) => Ok((*value).to_owned()),
        None => Err(Error::unknown(
            "variable",
            name,
            values.iter().map(|(known, _)| known),
        )),
    };
    run.iter()
        .map(|word| template::render_string(word, &project.config.at(word), lookup))
        .collect()
}
