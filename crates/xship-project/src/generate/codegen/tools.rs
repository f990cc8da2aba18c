//! Finds the programs and scripts that a generator uses, so that an upgrade makes it run again.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::Result;
use xship_base::files;
use xship_base::glob::{self, Links};
use xship_base::process::Call;

use super::generator::Generator;
use crate::generate::paths::{self, FileSet};
use crate::project::Project;
use crate::workspace;

/// A larger file is taken for a program, and is not searched for the tools that it calls.
const LONGEST_SCRIPT: u64 = 1 << 20;

const SCRIPT_EXTENSIONS: [&str; 9] = ["bash", "js", "mjs", "mk", "pl", "py", "rb", "sh", "ts"];

/// A file at the root whose name ends in one of these chooses versions of tools or libraries.
const VERSION_FILES: [&str; 10] = [
    ".lock",
    "-lock.json",
    "-lock.yaml",
    "-version",
    ".nvmrc",
    ".tool-versions",
    "go.sum",
    "mise.toml",
    "requirements.txt",
    "rustfmt.toml",
];

#[derive(Default)]
pub struct Tools {
    /// The files in the workspace, which are compared by content.
    pub files: BTreeSet<Utf8PathBuf>,
    /// A line for each installed program, which changes when the program is replaced.
    pub installed: Vec<String>,
}

impl Tools {
    pub fn of(project: &Project, generator: &Generator) -> Result<Self> {
        let root = project.root();
        let mut tools = Self::default();
        // A program may call any other, as protoc calls its plugins, so all of PATH counts.
        for folder in std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()) {
            let entries = fs::read_dir(root.as_std_path().join(folder));
            let programs = entries.into_iter().flatten().flatten();
            let mut lines: Vec<_> = programs
                .filter_map(|it| describe_program(&it.path()))
                .collect();
            lines.sort();
            tools.installed.extend(lines);
        }
        let command = generator.command.join(" ");
        if command.contains("{{ xship }}") {
            let own = std::env::current_exe().ok();
            tools
                .installed
                .extend(own.and_then(|path| describe_program(&path)));
        }
        let at_root = root.read_dir_utf8().into_iter().flatten().flatten();
        tools.files.extend(at_root.filter_map(|entry| {
            let name = entry.file_name();
            let chooses = VERSION_FILES.iter().any(|end| name.ends_with(end));
            (chooses && entry.path().is_file()).then(|| name.into())
        }));

        let words = tools.follow_scripts(root, &generator.command);
        let uses = |name: &str| words.iter().any(|word| Path::new(word).ends_with(name));
        if uses("cargo") || uses("rustc") || uses("rustfmt") {
            // rustup's programs on PATH stay as they are when the toolchain changes.
            let version = Call::of(workspace::command("rustc", root))
                .arg("-vV")
                .read();
            tools.installed.extend(version);
        }
        if uses("cargo") {
            tools.add_crates(project, generator, &words)?;
        }
        let output = generator.output.path();
        tools.files.retain(|path| !path.starts_with(output));
        Ok(tools)
    }

    /// Adds the programs and scripts that the command names, and those that they name in turn.
    /// Returns every word that was met.
    fn follow_scripts(&mut self, root: &Utf8Path, command: &[String]) -> BTreeSet<String> {
        let split = |text: &str| -> Vec<String> {
            text.split(|c: char| !c.is_alphanumeric() && !"/._-+".contains(c))
                .map(str::to_owned)
                .collect()
        };
        let mut queue = [command.to_vec(), split(&command.join(" "))].concat();
        let (mut seen, mut opened) = (BTreeSet::new(), BTreeSet::new());
        while let Some(word) = queue.pop() {
            let path = root.join(&word);
            if !seen.insert(word.clone())
                || !is_runnable(&path)
                || !opened.insert(path.canonicalize().ok())
            {
                continue;
            }
            match paths::inside(&word) {
                Ok(inside) => self.files.extend([inside]),
                Err(_) => self.installed.push(describe_file(path.as_std_path())),
            }
            if let Ok(script) = files::read_exact_text(root, &path, LONGEST_SCRIPT) {
                let folder = Utf8Path::new(&word).parent().unwrap_or("".into());
                for named in split(&script) {
                    // A script often finds its helpers beside itself: `$(dirname "$0")/helper`.
                    let beside = folder.join(named.trim_start_matches(['.', '/']));
                    queue.extend([beside.into_string(), named]);
                }
            }
        }
        seen
    }

    /// Adds the source of the members that `words` name, else of all, and of their local crates.
    fn add_crates(
        &mut self,
        project: &Project,
        generator: &Generator,
        words: &BTreeSet<String>,
    ) -> Result<()> {
        let (root, members) = (project.root(), &project.workspace.crates);
        let mut queue: Vec<_> = members
            .iter()
            .filter(|krate| {
                words.contains(krate.name.as_str())
                    || krate.targets.iter().any(|it| words.contains(&it.name))
            })
            .collect();
        if queue.is_empty() {
            queue.extend(members);
        }
        let mut sources = BTreeSet::from([root.join("Cargo.toml")]);
        let mut seen = BTreeSet::new();
        while let Some(krate) = queue.pop() {
            if !seen.insert(&krate.id) {
                continue;
            }
            sources.insert(krate.manifest_path.clone());
            for target in &krate.targets {
                let folder = target.src_path.parent().filter(|folder| *folder != root);
                sources.insert(folder.unwrap_or(&target.src_path).to_owned());
            }
            for folder in krate.dependencies.iter().filter_map(|it| it.path.as_ref()) {
                match members.iter().find(|it| workspace::crate_dir(it) == folder) {
                    Some(member) => queue.push(member),
                    None => sources.extend([folder.clone()]),
                }
            }
        }
        for source in sources {
            match source
                .strip_prefix(root)
                .map(|it| paths::inside(it.as_str()))
            {
                Ok(Ok(inside)) => {
                    let set = FileSet::new(root, inside.as_str(), generator.at.clone())?;
                    self.files.extend(set.list(&project.workspace)?);
                }
                _ => {
                    let is_ours = |entry: &_| paths::is_ours(&project.workspace, entry);
                    let walk = glob::walk(&source, usize::MAX, Links::Keep, is_ours);
                    let lines = walk.flatten().map(|entry| describe_file(entry.path()));
                    self.installed.extend(lines);
                }
            }
        }
        Ok(())
    }
}

fn is_runnable(path: &Utf8Path) -> bool {
    let is_script = path
        .extension()
        .is_some_and(|extension| SCRIPT_EXTENSIONS.contains(&extension));
    path.metadata()
        .is_ok_and(|file| file.is_file() && (is_script || file.mode() & 0o111 != 0))
}

/// A line that changes when the program is replaced, or `None` if the path is no program.
fn describe_program(path: &Path) -> Option<String> {
    let file = path.metadata().ok()?;
    (file.is_file() && file.mode() & 0o111 != 0).then(|| line(path, &file))
}

fn describe_file(path: &Path) -> String {
    let file = path.metadata();
    file.map(|file| line(path, &file)).unwrap_or_default()
}

/// An installer may set a file's time of modification, but not the time of its last change.
fn line(path: &Path, file: &fs::Metadata) -> String {
    let (size, seconds, nanoseconds) = (file.len(), file.ctime(), file.ctime_nsec());
    format!("{} {size} {seconds}.{nanoseconds}", path.display())
}
