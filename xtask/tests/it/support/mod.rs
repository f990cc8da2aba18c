//! Throw-away workspaces, and programs run in them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};

pub const XSHIP: &str = env!("CARGO_BIN_EXE_xship");

/// The root of this repository.
pub fn repository() -> &'static Utf8Path {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A temporary folder, outside any workspace or repository.
pub struct Folder {
    pub path: Utf8PathBuf,
    _guard: tempfile::TempDir,
}

impl Folder {
    pub fn new() -> Self {
        Self::inside(std::env::temp_dir())
    }

    pub fn inside(parent: impl AsRef<std::path::Path>) -> Self {
        let guard = tempfile::Builder::new()
            .prefix("xship-test-")
            .tempdir_in(parent)
            .unwrap();
        Self {
            path: guard.path().canonicalize().unwrap().try_into().unwrap(),
            _guard: guard,
        }
    }

    /// A workspace at version 1.2.3 with one binary crate, `demo`.
    pub fn workspace() -> Self {
        let folder = Self::new();
        folder.write(
            "Cargo.toml",
            "[workspace]\nmembers = [\"crates/*\"]\nresolver = \"3\"\n\n[workspace.package]\n\
             version = \"1.2.3\"\n",
        );
        folder.write(".gitignore", "/dist\n/target\n");
        folder.add_crate("demo", "", "fn main() { println!(\"hello\"); }\n");
        folder
    }

    /// Adds a binary crate under crates/. `manifest` continues its `[package]` table.
    pub fn add_crate(&self, name: &str, manifest: &str, main: &str) -> &Self {
        let head = format!(
            "[package]\nname = \"{name}\"\nversion.workspace = true\nedition = \"2024\"\n\
             license = \"MIT\"\ndescription = \"Shows what a release looks like\"\n\
             authors = [\"Demo Team <team@example.org>\"]\n"
        );
        self.write(&format!("crates/{name}/Cargo.toml"), head + manifest);
        self.write(&format!("crates/{name}/src/main.rs"), main)
    }

    pub fn join(&self, path: &str) -> Utf8PathBuf {
        self.path.join(path.trim_start_matches('/'))
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn write_executable(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        self.write(path, bytes);
        fs::set_permissions(self.join(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Writes build/release.toml.
    pub fn config(&self, text: &str) -> &Self {
        self.write("build/release.toml", text)
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.join(path))
            .unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.join(path).symlink_metadata().is_ok()
    }

    /// A program to run here, away from the settings of the machine's user and of CI.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.path).stdin(Stdio::null());
        command.envs([
            ("LC_ALL", "C.UTF-8"),
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_AUTHOR_NAME", "Test"),
            ("GIT_AUTHOR_EMAIL", "test@example.org"),
            ("GIT_COMMITTER_NAME", "Test"),
            ("GIT_COMMITTER_EMAIL", "test@example.org"),
        ]);
        for name in [
            "CARGO_TARGET_DIR",
            "CARGO_TERM_COLOR",
            "GITHUB_ACTIONS",
            "RUSTFLAGS",
            "SOURCE_DATE_EPOCH",
        ] {
            command.env_remove(name);
        }
        command
    }

    /// Runs a command line, split into words as a shell would.
    #[track_caller]
    pub fn run(&self, line: &str) -> Outcome {
        let words = shlex::split(line).unwrap();
        self.command(&words[0]).args(&words[1..]).outcome()
    }

    pub fn xship_command(&self, args: &str) -> Command {
        let mut command = self.command(XSHIP);
        command.args(shlex::split(args).unwrap());
        command
    }

    #[track_caller]
    pub fn xship(&self, args: &str) -> Outcome {
        self.xship_command(args).outcome()
    }

    /// Commits everything, in a new repository if there is none, and returns the commit's id.
    #[track_caller]
    pub fn commit(&self, message: &str) -> String {
        if !self.exists(".git") {
            self.run("git init -q -b main").ok();
        }
        self.run("git add -A").ok();
        self.command("git")
            .args(["commit", "-q", "--allow-empty", "-m", message])
            .outcome()
            .ok();
        self.run("git rev-parse HEAD").ok().trim().to_owned()
    }
}

#[must_use]
#[derive(Debug)]
pub struct Outcome {
    pub command: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "{}\n--- stdout\n{}\n--- stderr\n{}",
            self.command,
            self.stdout,
            self.stderr
        );
        self
    }

    /// Demands success, and returns stdout.
    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0).stdout
    }

    /// Demands exit code 1, and returns stderr.
    #[track_caller]
    pub fn fails(self) -> String {
        self.exits(1).stderr
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.ok()).unwrap()
    }
}

pub trait Run {
    fn outcome(&mut self) -> Outcome;
}

impl Run for Command {
    #[track_caller]
    fn outcome(&mut self) -> Outcome {
        let command = format!(
            "{:?} {:?}",
            self.get_program(),
            self.get_args().collect::<Vec<_>>()
        );
        let output = self.output().unwrap_or_else(|error| {
            panic!(
                "cannot run {command}: {error}\n\
                 A test that needs a tool is marked #[ignore = \"needs TOOL\"]; \
                 build/test runs it."
            )
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            command,
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
    }
}

/// Property tests take the same cases on every run, so that a failure can be repeated.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
