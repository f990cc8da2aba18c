//! Runs another program and captures what it prints.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{Read, Seek, Write};
use std::panic::resume_unwind;
use std::path::Path;
use std::process::{ChildStdout, Command, Output, Stdio};
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;

use crate::error::{Context, Error, Result};

/// How much of a failed program's output an error quotes.
const LAST_LINES: usize = 25;

/// A program with its arguments and input, ready to run.
#[must_use]
pub struct Call {
    command: Command,
    input: Option<Vec<u8>>,
}

impl Call {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self::of(Command::new(program))
    }

    /// Takes a `Command`, or what xshell's `cmd!` makes.
    pub fn of(command: impl Into<Command>) -> Self {
        Self {
            command: command.into(),
            input: None,
        }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.command.current_dir(dir);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Sets the standard input, which is otherwise empty.
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    pub fn input_lines(self, lines: impl IntoIterator<Item = impl Display>) -> Self {
        let lines = lines.into_iter().map(|line| format!("{line}\n"));
        self.input(lines.collect::<String>())
    }

    /// Ends each path with a NUL, as git's `-z --stdin` expects.
    pub fn input_paths(self, paths: impl IntoIterator<Item = impl Display>) -> Self {
        let paths = paths.into_iter().map(|path| format!("{path}\0"));
        self.input(paths.collect::<String>())
    }

    /// Runs the program and leaves its exit code to the caller. Failure to start is an error.
    pub fn output(mut self) -> Result<Output> {
        let output = self.connect_input().and_then(|()| self.command.output());
        output.context(|| format!("cannot run {}", self.program()))
    }

    /// The input goes through a file, because a pipe in each direction can deadlock.
    fn connect_input(&mut self) -> std::io::Result<()> {
        self.command.stdin(Stdio::null());
        if let Some(input) = &self.input {
            let mut file = tempfile::tempfile()?;
            file.write_all(input)?;
            file.rewind()?;
            self.command.stdin(file);
        }
        Ok(())
    }

    /// Has `read` take the standard output while the program runs. If the program fails, the error
    /// quotes it.
    pub fn stream<T>(mut self, read: impl FnOnce(ChildStdout) -> std::io::Result<T>) -> Result<T> {
        let program = self.program();
        let run = || -> std::io::Result<_> {
            self.connect_input()?;
            let mut errors = tempfile::tempfile()?;
            self.command
                .stdout(Stdio::piped())
                .stderr(errors.try_clone()?);
            let mut child = self.command.spawn()?;
            let result = read(child.stdout.take().expect("piped"));
            let mut output = child.wait_with_output()?;
            errors.rewind()?;
            errors.read_to_end(&mut output.stderr)?;
            Ok((result?, output))
        };
        match run().context(|| format!("cannot run {program}"))? {
            (result, output) if output.status.success() => Ok(result),
            (_, output) => Err(failure(&program, &output)),
        }
    }

    /// Like `output`, for a program without input. At the deadline it is killed, and gives `None`.
    pub fn output_before(mut self, deadline: Instant) -> Result<Option<Output>> {
        let mut run = || -> std::io::Result<_> {
            let mut files = [tempfile::tempfile()?, tempfile::tempfile()?];
            self.command
                .stdout(files[0].try_clone()?)
                .stderr(files[1].try_clone()?);
            let mut child = self.command.stdin(Stdio::null()).spawn()?;
            while child.try_wait()?.is_none() {
                if Instant::now() > deadline {
                    return child.kill().and_then(|()| child.wait()).map(|_| None);
                }
                std::thread::sleep(Duration::from_millis(1));
            }
            let mut output = child.wait_with_output()?;
            for (file, bytes) in files
                .iter_mut()
                .zip([&mut output.stdout, &mut output.stderr])
            {
                file.rewind()?;
                file.read_to_end(bytes)?;
            }
            Ok(Some(output))
        };
        run().context(|| format!("cannot run {}", self.program()))
    }

    /// The program's standard output. If the program fails, the error quotes it.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let program = self.program();
        let output = self.output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(failure(&program, &output))
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    /// The standard output as text, without its final line ends.
    pub fn read(self) -> Result<String> {
        Ok(text(&self.bytes()?))
    }

    /// The standard output as paths that each end with a NUL.
    pub fn paths(self) -> Result<Vec<Utf8PathBuf>> {
        let text = self.read()?;
        Ok(text.split_terminator('\0').map(Utf8PathBuf::from).collect())
    }

    /// For a program that says no by failing: its text, or `None` if it fails.
    pub fn answer(self) -> Result<Option<String>> {
        let output = self.output()?;
        Ok(output.status.success().then(|| text(&output.stdout)))
    }

    /// For a program that exits with 0 for yes and 1 for no. Any other exit code is an error.
    pub fn is_true(self) -> Result<bool> {
        let program = self.program();
        let output = self.output()?;
        match output.status.code() {
            Some(code @ (0 | 1)) => Ok(code == 0),
            _ => Err(failure(&program, &output)),
        }
    }

    fn program(&self) -> String {
        let name = Path::new(self.command.get_program()).file_name();
        name.unwrap_or_default().display().to_string()
    }
}

/// Gives up the capture, for a program that prints to the terminal or is read while it runs.
impl From<Call> for Command {
    fn from(call: Call) -> Self {
        call.command
    }
}

/// Does two things at once. Unlike with `rayon::join`, they may wait for programs or for rayon.
pub fn both<A: Send, B>(aside: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (aside, here) = (scope.spawn(aside), here());
        (aside.join().unwrap_or_else(|it| resume_unwind(it)), here)
    })
}

/// The error for a program that failed, which quotes what it printed.
pub fn failure(program: &str, output: &Output) -> Error {
    let stderr = String::from_utf8_lossy(&output.stderr);
    // These two explain a failure in a line or two, and their standard output is data.
    if matches!(program, "git" | "gh") {
        return Error::new(format!("{program} failed: {}", stderr.trim()));
    }
    let said = String::from_utf8_lossy(&output.stdout) + stderr;
    let lines: Vec<&str> = said.trim().lines().collect();
    let ending = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    let message = format!("{program} failed ({}):\n{ending}", output.status);
    Error::new(message.trim_end_matches([':', '\n']))
}

fn text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.trim_end_matches(['\r', '\n']).to_owned()
}
