//! Goes through what the runtime and the kernel do to start an image's command, and says where it
//! would fail.

use xship_base::error::{Error, Result};
use xship_package::elf;
use xship_package::model::Arch;
use xship_package::oci::config::Process;

use super::accounts::Credentials;
use super::loader::Loader;
use super::tree::{Content, Node, Shape, Tree, ancestors};

/// As many scripts as Linux lets interpret one another, and as much as it reads of each.
const DEEPEST_SCRIPT: usize = 4;
const HEAD: u64 = 256;

pub struct Start<'a> {
    pub tree: &'a Tree,
    pub arch: Arch,
    pub process: &'a Process,
    pub user: Credentials,
}

impl Start<'_> {
    pub fn check_command(&self) -> Result<()> {
        let mut words = [&self.process.entrypoint, &self.process.cmd]
            .into_iter()
            .flatten()
            .flatten();
        let program = words.next().ok_or_else(|| {
            Error::new("it has no command to run").help("set `entrypoint` or `cmd`")
        })?;
        self.run(program, None, 0)
    }

    pub fn loader(&self) -> Loader<'_> {
        Loader {
            tree: self.tree,
            arch: self.arch,
            library_path: self.process.variable("LD_LIBRARY_PATH").unwrap_or_default(),
        }
    }

    /// `script` is the one that names `program` on its first line.
    fn run(&self, program: &str, script: Option<&str>, depth: usize) -> Result<()> {
        let (real, node) = self.locate(program).ok_or_else(|| match script {
            Some(script) => Error::new(format!(
                "{script} is run by {program}, which is not in the image"
            ))
            .help("choose a `base` that has it"),
            None if program.contains(' ') => Error::new(format!("`{program}` is not in the image"))
                .help("no shell splits the command: write each argument as a string of its own"),
            None => Error::new(format!("{program} is not in the image"))
                .help("check the path, and the image's `packages` and `base`"),
        })?;
        let mut folders = ancestors(real).filter_map(|folder| self.tree.at(folder));
        if !self.may_execute(node)
            || self.user.uid != 0 && !folders.all(|folder| self.may_execute(folder))
        {
            return Err(
                Error::new(format!("the user {} may not execute {real}", self.user.uid)).help(
                    "change the `mode` or `owner` of the file or its folder, or the image's `user`",
                ),
            );
        }
        let head = node.read(HEAD);
        if matches!(node.shape, Shape::File(Content::Pending)) || head.starts_with(elf::MAGIC) {
            return self.loader().check(real);
        }
        let line = String::from_utf8_lossy(head.strip_prefix(b"#!").unwrap_or_default());
        let mut words = line.lines().next().unwrap_or_default().split_whitespace();
        let Some(interpreter) = words.next().filter(|_| depth <= DEEPEST_SCRIPT) else {
            return Err(Error::new(format!(
                "{real} is neither a program nor a script that the kernel can run"
            ))
            .help("start a script with a line such as #!/bin/sh"));
        };
        self.run(interpreter, Some(real), depth + 1)?;
        let words: Vec<&str> = words.collect();
        match words[..] {
            _ if !interpreter.ends_with("/env") => Ok(()),
            [first, _, ..] if !first.starts_with("-S") && !first.starts_with("--split-string") => {
                Err(Error::new(format!(
                    "{real} gives env `{}`, which the kernel passes as one word",
                    words.join(" ")
                ))
                .help("write `env -S`, or name the interpreter by its path"))
            }
            _ => words
                .iter()
                .find(|word| !word.starts_with('-') && !word.contains('='))
                .map_or(Ok(()), |named| self.run(named, Some(real), depth + 1)),
        }
    }

    /// A bare name is looked up on the image's PATH.
    fn locate(&self, program: &str) -> Option<(&str, &Node)> {
        let folders = match program {
            _ if program.starts_with('/') => vec![""],
            _ if program.contains('/') => {
                vec![self.process.working_dir.as_deref().unwrap_or_default()]
            }
            _ => self
                .process
                .variable("PATH")
                .unwrap_or_default()
                .split(':')
                .collect(),
        };
        let found = folders
            .into_iter()
            .filter_map(|folder| self.tree.find(&format!("{folder}/{program}")));
        found
            .filter(|(_, node)| !node.is_folder())
            .min_by_key(|(_, node)| !self.may_execute(node))
    }

    fn may_execute(&self, node: &Node) -> bool {
        let bits = match self.user.uid {
            0 => 0o111,
            uid if uid == node.ids.0 => 0o100,
            _ if self.user.gids.contains(&node.ids.1) => 0o010,
            _ => 0o001,
        };
        node.mode & bits != 0
    }
}
