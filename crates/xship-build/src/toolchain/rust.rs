//! The Rust compiler that Cargo will really run.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Result};
use xship_base::process::{Call, both};
use xship_project::project::Session;
use xship_project::workspace;
use xship_project::workspace::cargo_config::CargoConfig;

#[derive(Clone)]
pub struct Rust {
    pub rustc: Utf8PathBuf,
    pub version: String,
    pub commit: String,
    pub host: String,
    pub sysroot: Utf8PathBuf,
    pub cargo_home: Utf8PathBuf,
    /// The rustup toolchain, where it is not the workspace's own.
    toolchain: Option<String>,
    pub root: Utf8PathBuf,
}

impl Rust {
    /// Asks the compiler itself, since RUSTUP_TOOLCHAIN or RUSTC may override the workspace.
    pub fn probe(root: &Utf8Path, toolchain: Option<&str>) -> Result<Self> {
        let cargo_home = std::env::var_os("CARGO_HOME")
            .filter(|path| !path.is_empty())
            .map(|path| root.as_std_path().join(path))
            .or_else(|| Some(std::env::home_dir()?.join(".cargo")))
            .and_then(|path| path.try_into().ok())
            .unwrap_or("/cargo".into());
        let rustc = CargoConfig::load(root)
            .tool("rustc")
            .unwrap_or("rustc".into());
        let mut rust = Self {
            rustc: rustc.clone(),
            cargo_home,
            version: String::new(),
            commit: String::new(),
            host: String::new(),
            sysroot: Utf8PathBuf::new(),
            toolchain: toolchain.map(str::to_owned),
            root: root.to_owned(),
        };
        let ask = |flag| rust.call(&rustc).arg(flag).read();
        let (facts, sysroot) = both(|| ask("-vV"), || ask("--print=sysroot"));
        let facts = facts?;
        let fact = |key: &str| {
            facts
                .lines()
                .find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
                .unwrap_or("unknown")
                .to_owned()
        };
        rust.sysroot = sysroot?.into();
        (rust.version, rust.commit, rust.host) =
            (fact("release"), fact("commit-hash"), fact("host"));
        Ok(rust)
    }

    /// Like `probe`, but installs a named toolchain that is missing.
    pub fn provide(session: &Session, root: &Utf8Path, toolchain: Option<&str>) -> Result<Self> {
        let Some(name) = toolchain else {
            return Self::probe(root, None);
        };
        let install = format!("rustup toolchain install --profile minimal {name}");
        if which::which("rustup").is_err() {
            return Err(Error::new(format!(
                "the toolchain {name} can be chosen only through rustup"
            ))
            .help("install rustup, or remove `toolchain`"));
        }
        Self::probe(root, toolchain).or_else(|_| {
            if session.offline {
                return Err(Error::new(format!(
                    "the toolchain {name} is missing, and --offline forbids fetching it"
                ))
                .help(format!("run `{install}`")));
            }
            session
                .reporter
                .status("Fetching", format!("the toolchain {name}"));
            Call::of(workspace::command("rustup", root))
                .args(["toolchain", "install", "--no-self-update"])
                .args(["--profile=minimal", "--", name])
                .run()
                .map_err(|error| {
                    error.help(format!("check the name, and that `{install}` works"))
                })?;
            Self::probe(root, toolchain)
        })
    }

    /// A program that sees this toolchain as the active one, and cannot have rustup fetch it
    /// unasked.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = workspace::command(program, &self.root);
        if let Some(toolchain) = &self.toolchain {
            command
                .env("RUSTUP_TOOLCHAIN", toolchain)
                .env("RUSTUP_AUTO_INSTALL", "0");
        }
        command
    }

    pub fn call(&self, program: impl AsRef<std::ffi::OsStr>) -> Call {
        Call::of(self.command(program))
    }

    pub fn is_older_than(&self, major: u64, minor: u64) -> bool {
        semver::Version::parse(&self.version)
            .is_ok_and(|version| (version.major, version.minor) < (major, minor))
    }

    pub fn rustlib(&self) -> Utf8PathBuf {
        self.sysroot.join("lib/rustlib")
    }

    /// LLVM's objcopy, which reads every architecture. rustc has shipped it since 1.84.
    pub fn objcopy(&self) -> Result<Utf8PathBuf> {
        let tools = self.rustlib().join(&self.host).join("bin");
        let found = ["rust-objcopy", "llvm-objcopy"]
            .into_iter()
            .map(|name| tools.join(name))
            .find(|path| path.is_file());
        found.ok_or_else(|| {
            Error::new("debug packages need LLVM's objcopy, which this toolchain lacks")
                .help("run `rustup component add llvm-tools`")
        })
    }
}
