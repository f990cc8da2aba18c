//! zig as the linker and C compiler, by way of cargo-zigbuild.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use camino::{Utf8Path, Utf8PathBuf};
use clap::Parser;
use xship_base::cache::Cache;
use xship_base::error::{Context, Error, Result};
use xship_base::files::FolderLock;
use xship_base::process::Call;
use xship_base::report::Reporter;
use xship_project::project::{Project, Session};

use super::{sysroot, zig_cc, zig_probe};

/// The version for a workspace that does not pin zig.
const DEFAULT_VERSION: &str = "0.15.2";
/// The hidden command under which xship runs itself to start Cargo.
const CARGO_WITH_ZIG: &str = "cargo-with-zig";
const WRAPPERS: &str = "CARGO_ZIGBUILD_CACHE_DIR";
/// cargo-zigbuild sets these when the host is among the targets, to keep zig from linking build
/// scripts. They would switch on all of `[unstable]`, and make a binary's bytes depend on --arch.
const UNSTABLE: [&str; 3] = [
    "__CARGO_TEST_CHANNEL_OVERRIDE_DO_NOT_USE_THIS",
    "CARGO_UNSTABLE_TARGET_APPLIES_TO_HOST",
    "CARGO_TARGET_APPLIES_TO_HOST",
];

#[derive(Clone)]
pub struct Zig {
    pub version: String,
    pub path: Utf8PathBuf,
    /// Holds zig's own cache and the wrapper scripts. Its path has the version, so Cargo relinks
    /// when that changes.
    work: Utf8PathBuf,
}

pub fn wanted_version(project: &Project) -> Result<String> {
    let Some(pin) = project.pins.version("zig") else {
        return Ok(DEFAULT_VERSION.to_owned());
    };
    Ok(xship_base::version::parse_semver(pin)
        .map_err(|error| error.at(project.pins.at(pin)))?
        .to_string())
}

impl Zig {
    /// The cache's copy, else one on PATH, if it says that it is the version wanted.
    pub fn find(cache: &Cache, version: &str) -> Option<Self> {
        let on_path = || {
            which::which("zig")
                .ok()
                .and_then(|path| path.try_into().ok())
        };
        let is_right = |path: &Utf8PathBuf| {
            Call::new(path)
                .arg("version")
                .read()
                .is_ok_and(|said| said.trim() == version)
        };
        let path = Some(cache.root.join(format!("zig/{version}/zig")))
            .filter(is_right)
            .or_else(|| on_path().filter(is_right))?;
        Some(Self {
            version: version.to_owned(),
            path,
            work: cache.root.join(format!("zig-work/{version}")),
        })
    }

    pub fn provide(session: &Session, cache: &Cache, version: &str) -> Result<Self> {
        if let Some(zig) = Self::find(cache, version) {
            return Ok(zig);
        }
        let help = format!("put zig {version} on PATH, or set linker = \"system\"");
        let folder = cache.entry(&format!("zig/{version}"), session.reporter, |work| {
            if session.offline {
                return Err(Error::new(format!(
                    "zig {version} is missing, and --offline forbids fetching it"
                ))
                .help(format!("run once without --offline, {help}")));
            }
            session
                .reporter
                .status("Fetching", format!("zig {version}"));
            pip(work)
                .map_err(|error| error.help(format!("install Python with pip or venv, {help}")))?
                .args(["install", "--no-deps", "--no-compile", "--no-input"])
                .args(["--no-user", "--only-binary=:all:", "--target"])
                .arg(work.join("site"))
                .arg(format!("ziglang=={version}"))
                .env("PIP_REQUIRE_VIRTUALENV", "0")
                .run()
                .map_err(|error| error.help(&help))?;
            Ok(work.join("site/ziglang"))
        })?;
        Self::find(cache, version).ok_or_else(|| {
            Error::new(format!(
                "{folder} does not hold a working zig {version}, which is the pinned one"
            ))
            .help("delete that folder, and run again")
        })
    }

    /// Turns a command for xship's own executable into one that starts Cargo with zig in place.
    ///
    /// cargo-zigbuild reads its settings from the process's folder and environment, and changes the
    /// latter, so it gets a process of its own.
    pub fn configure(&self, xship: &mut Command) {
        xship.arg(CARGO_WITH_ZIG).env(WRAPPERS, &self.work);
        xship
            .env("CARGO_ZIGBUILD_ZIG_COMMAND", &self.path)
            .env("CARGO_ZIGBUILD_ZIG_VERSION", &self.version);
        xship
            .env("ZIG_GLOBAL_CACHE_DIR", self.work.join("cache"))
            .env("ZIG_LOCAL_CACHE_DIR", self.work.join("cache"));
        // zig compiles its own start-up code with debug info, and gives it none of our flags. Its
        // clang takes more from this variable, as words that cannot be quoted.
        let folders = [
            (self.path.parent().unwrap_or(&self.path), "/zig"),
            (&self.work, "/zig-work"),
        ];
        let maps = folders
            .iter()
            .filter(|(folder, _)| !folder.as_str().contains(' '));
        let maps: String = maps
            .map(|(folder, name)| format!(" +-ffile-prefix-map={folder}={name}"))
            .collect();
        xship.env(
            "CCC_OVERRIDE_OPTIONS",
            format!("#+-fdebug-compilation-dir=.{maps}"),
        );
    }
}

/// Python's pip; from a throw-away environment where the system's Python comes without it.
fn pip(work: &Utf8Path) -> Result<Call> {
    let module = |python: &str, name| Call::new(python).args(["-m", name]).dir(work);
    if module("python3", "pip").arg("--version").run().is_ok() {
        return Ok(module("python3", "pip"));
    }
    module("python3", "venv").arg("venv").run()?;
    Ok(module(work.join("venv/bin/python").as_str(), "pip"))
}

/// Each has a parser of its own, since zig's wrapper starts far more often and needs little.
#[derive(Parser)]
enum ZigHelper {
    #[command(subcommand)]
    Zig(cargo_zigbuild::Zig),
}

#[derive(Parser)]
enum CargoCommand {
    Build(cargo_zigbuild::Build),
    Test(cargo_zigbuild::Test),
}

/// Does the work if this process was started as zig's wrapper, or through the link named `ar`.
pub fn run_as_helper(args: &[OsString], reporter: &dyn Reporter) -> Option<Result<ExitCode>> {
    if std::path::Path::new(args.first()?).file_name()? == "ar" {
        let args = args[1..].iter().map(|arg| arg.to_string_lossy().into());
        return Some(run_zig(cargo_zigbuild::Zig::Ar {
            args: args.collect(),
        }));
    }
    match args.get(1)?.to_str()? {
        "zig" => {
            let ZigHelper::Zig(zig) = ZigHelper::parse_from(args);
            Some(run_zig(zig))
        }
        CARGO_WITH_ZIG => Some(become_cargo(CargoCommand::parse_from(&args[1..]), reporter)),
        _ => None,
    }
}

fn run_zig(mut zig: cargo_zigbuild::Zig) -> Result<ExitCode> {
    if let cargo_zigbuild::Zig::Cc { args } | cargo_zigbuild::Zig::Cxx { args } = &mut zig {
        zig_cc::hand_over_host_link(args)?;
        let work = std::env::var(WRAPPERS).ok().map(Utf8PathBuf::from);
        let probed = work.filter(|work| zig_probe::is_asked(args, work));
        *args = zig_cc::like_gcc(args);
        sysroot::lead_zig_inside(args);
        if let Some(work) = probed {
            return zig_probe::answer(args, &work);
        }
    }
    zig.execute()
        .map(|()| ExitCode::SUCCESS)
        .map_err(|error| Error::new(format!("{error:#}")))
}

fn become_cargo(command: CargoCommand, reporter: &dyn Reporter) -> Result<ExitCode> {
    // cargo-zigbuild writes its wrapper scripts in place, and another run may be about to use them.
    let lock = FolderLock::acquire(
        Utf8Path::new(&std::env::var(WRAPPERS).context(|| WRAPPERS)?),
        reporter,
    )?;
    let cargo = match command {
        CargoCommand::Build(mut build) => {
            build.enable_zig_ar = true;
            build.build_command()
        }
        CargoCommand::Test(mut test) => {
            test.enable_zig_ar = true;
            test.build_command()
        }
    };
    drop(lock);
    let mut cargo = cargo.map_err(|error| Error::new(format!("cannot set zig up: {error:#}")))?;
    sysroot::wrap_cmake_toolchain(&mut cargo);
    for name in UNSTABLE {
        match std::env::var_os(name) {
            Some(users_own) => cargo.env(name, users_own),
            None => cargo.env_remove(name),
        };
    }
    Err(cargo.exec()).context(|| "cannot run cargo")
}
