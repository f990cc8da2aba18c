//! Builds one POSIX shell script out of steps and the scripts that users wrote.

use std::fmt::Write;

use super::fragments;
use crate::model::{Identity, Interpreter, Script};

/// A word that the shell reads back as the same text.
pub fn quote(word: &str) -> String {
    if !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/._-+=:@,".contains(c))
    {
        return word.to_owned();
    }
    let escape = |c: char| "$`\"\\".contains(c).then_some('\\').into_iter().chain([c]);
    format!("\"{}\"", word.chars().flat_map(escape).collect::<String>())
}

/// A command, and its arguments as text.
pub fn call<S: AsRef<str>>(command: &str, arguments: impl IntoIterator<Item = S>) -> String {
    let mut line = command.to_owned();
    let mut width = line.len();
    for word in arguments.into_iter().map(|word| quote(word.as_ref())) {
        if width + word.len() > 90 && width > 20 {
            line.push_str(" \\\n   ");
            width = 3;
        }
        width += word.len() + 1;
        line.extend([" ", &word]);
    }
    line
}

/// A user's script as it ships when nothing is added to it.
pub fn standalone(script: &Script) -> String {
    match script.text.trim_start() {
        text if text.starts_with("#!") => text.to_owned(),
        _ if script.interpreter.0 != Interpreter::sh().0 => script.text.clone(),
        _ => format!("#!/bin/sh\n{}", script.text),
    }
}

#[derive(Default)]
pub struct Shell<'a> {
    /// Each with the test that it runs under, if any.
    steps: Vec<(&'static str, String)>,
    embedded: Vec<(&'a Script, String)>,
}

impl<'a> Shell<'a> {
    pub fn step(&mut self, test: &'static str, line: impl Into<String>) {
        self.steps.push((test, line.into()));
    }

    pub fn steps(&mut self, test: &'static str, lines: impl IntoIterator<Item = String>) {
        self.steps
            .extend(lines.into_iter().map(|line| (test, line)));
    }

    /// Defines a function that runs a user's script as a process of its own, with `arguments` as
    /// shell code.
    ///
    /// `optional` skips it where its interpreter is gone, as it may be by the time of a purge.
    pub fn embed(
        &mut self,
        name: &str,
        script: &'a Script,
        environment: &str,
        arguments: &str,
        optional: bool,
    ) -> String {
        let mut end = "END_OF_SCRIPT".to_owned();
        while script.text.contains(&end) {
            end = format!("{end}_{}", crc32fast::hash(script.text.as_bytes()));
        }
        let mut code = format!("run_{name}() {{\n");
        if optional && script.interpreter.language() != "sh" {
            let _ = writeln!(
                code,
                "    command -v {} >/dev/null || return 0",
                quote(script.interpreter.language())
            );
        }
        let interpreter = call("", &script.interpreter.0);
        let _ = write!(
            code,
            "    cat >\"$scratch/{name}\" <<'{end}'\n{}{end}\n",
            script.text
        );
        let _ = writeln!(
            code,
            "    {environment}{} \"$scratch/{name}\"{arguments}\n}}\n",
            interpreter.trim_start()
        );
        self.embedded.push((script, code));
        format!("run_{name}{arguments}")
    }

    /// The users' scripts inside this one.
    pub fn scripts(&self) -> impl Iterator<Item = &'a Script> {
        self.embedded.iter().map(|(script, _)| *script)
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// The packages that the steps need on a system that has nothing but a shell.
    pub fn tool_packages(&self) -> Vec<&'static str> {
        let main = self.main();
        fragments::tool_packages(&(fragments::needed_by(&main) + &main))
    }

    /// The steps, each under its test.
    fn main(&self) -> String {
        let mut main = if self.embedded.is_empty() {
            String::new()
        } else {
            "new_scratch\n".to_owned()
        };
        for group in self.steps.chunk_by(|a, b| a.0 == b.0) {
            let lines = group.iter().flat_map(|(_, line)| line.lines());
            match group[0].0 {
                "" => main.extend(lines.map(|line| format!("{line}\n"))),
                test => {
                    let body: String = lines.map(|line| format!("    {line}\n")).collect();
                    let _ = write!(main, "if {test}; then\n{body}fi\n");
                }
            }
        }
        main
    }

    /// Whether any step reads or writes the notes under /var/lib/xship.
    pub fn uses_notes(&self) -> bool {
        let main = self.main();
        (fragments::needed_by(&main) + &main).contains("$state")
    }

    pub fn has_scratch(&self) -> bool {
        !self.embedded.is_empty()
    }

    pub fn first_step(&mut self, test: &'static str, line: impl Into<String>) {
        self.steps.insert(0, (test, line.into()));
    }

    /// `root` is shell code for the folder that is installed into. `preamble` runs first.
    pub fn render(&self, id: &Identity, root: &str, preamble: &str) -> String {
        let main = self.main();
        let functions = fragments::needed_by(&main);
        let uses = |variable: &str| functions.contains(variable) || main.contains(variable);
        let mut script = "#!/bin/sh\n# Generated by xship.\nset -e\n".to_owned();
        script.push_str(preamble);
        if uses("$package") {
            let _ = writeln!(script, "package={}", quote(id.name.as_str()));
        }
        if uses("$root") || uses("$state") {
            let _ = writeln!(script, "root={root}");
        }
        if uses("$state") {
            script.push_str("state=$root/var/lib/xship\n");
        }
        script.extend(["\n", &functions]);
        script.extend(self.embedded.iter().map(|(_, code)| code.as_str()));
        script + &main
    }
}
