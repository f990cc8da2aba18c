//! Finds or provisions what a target needs, in the user's cache and with no root, and gives the one
//! build environment that compiling and testing share.

pub mod emulator;
mod flags;
mod jemalloc;
mod linker;
mod portability;
pub mod rust;
pub mod stdlib;
pub mod sysroot;
mod target_config;
mod tree;
mod wrapper;
pub mod zig;
mod zig_cc;
mod zig_probe;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use xship_base::cache::Cache;
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::report::Reporter;
use xship_package::model::{BuildId, Libc, Linker, Target};
use xship_project::project::{Project, Session};
use xship_project::source::SourceRecord;
use xship_project::workspace::cargo_config::CargoConfig;
use xship_project::workspace::lock::{self, Lock};
use xship_project::workspace::resolution;

use crate::distro::{Distros, Sysroot};
use rust::Rust;
use stdlib::Std;
use target_config::TargetConfig;
use zig::Zig;

/// Cargo's folders: for runs that link the host's own triple with zig, and for all others.
///
/// Cargo counts that linker among the inputs of the libraries that it builds for the host. In one
/// folder, each kind of run would have the other compile them again, with all that depends on them.
const FOLDERS: [&str; 2] = ["host", "other"];

pub struct Toolchain {
    pub target: Target,
    rust: Rust,
    std: Std,
    /// zig, and the path of xship's own executable, which is zig's wrapper.
    zig: Option<(Zig, PathBuf)>,
    /// The linker for build scripts and macros when zig links the host's own triple.
    host_linker: Utf8PathBuf,
    rustflags: Vec<String>,
    /// Set only if the user's own flags are not enough.
    rustdocflags: Option<Vec<String>>,
    /// Variables that every target of a run would see.
    environment: BTreeMap<String, String>,
    /// Variables that are named for this target.
    own_environment: BTreeMap<String, String>,
    /// Arguments that go with those.
    own_arguments: Vec<String>,
    /// Holds the `FOLDERS`.
    target_dir: Utf8PathBuf,
    /// The value of `--jobs`.
    jobs: Option<usize>,
    arguments: Vec<String>,
    /// Changes with whatever could change the crates and features that Cargo resolves.
    resolution: Option<String>,
}

/// Does the work, if this process was started by Cargo as a linker or a compiler's wrapper.
pub fn run_as_helper(args: &[OsString], reporter: &dyn Reporter) -> Option<Result<ExitCode>> {
    args.first()
        .and_then(|_| wrapper::run(args))
        .or_else(|| zig::run_as_helper(args, reporter))
}

/// What was really used for a build, as the manifest records it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Record {
    pub target: String,
    pub rust: String,
    /// `official`, or `source` for one that xship built.
    pub std: String,
    pub linker: String,
    pub zig: Option<String>,
    pub glibc: Option<String>,
}

/// Tests run only on this machine, so they may have flags that a release may not.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Release,
    Test,
}

/// Makes every target ready to compile into `target_dir`, or says all that is missing.
///
/// `known` is the workspace's own compiler, if the caller has just probed it.
pub fn provide<'a>(
    purpose: Purpose,
    session: &Session,
    project: &Project,
    targets: impl Iterator<Item = &'a Target>,
    target_dir: &Utf8Path,
    known: Option<Rust>,
) -> Result<BTreeMap<BuildId, Toolchain>> {
    let _timer = session.reporter.time("Find the toolchains");
    let (cache, root) = (Cache::locate()?, project.root());
    let mut problems = Problems::default();
    // What cannot be mended by fetching is found before anything is fetched.
    let mut compilers: BTreeMap<Option<&str>, Result<Rust>> = BTreeMap::new();
    compilers.extend(known.map(|rust| (None, Ok(rust))));
    let checked = targets.filter_map(|target| {
        let name = target.toolchain.as_deref();
        let rust = compilers
            .entry(name)
            .or_insert_with(|| Rust::provide(session, root, name))
            .clone();
        problems.record(
            rust.and_then(|rust| Ok((target, check(project, &rust, target, purpose)?, rust))),
        )
    });
    let checked: Vec<_> = checked.collect();
    std::mem::take(&mut problems).finish()?;

    let mut zig = None;
    if checked
        .iter()
        .any(|(target, ..)| target.linker == Linker::Zig)
    {
        let found = problems.record(
            zig::wanted_version(project)
                .and_then(|version| Zig::provide(session, &cache, &version)),
        );
        zig = found.zip(Some(
            std::env::current_exe().context(|| "cannot find xship's own executable")?,
        ));
    }
    let mut toolchains = BTreeMap::new();
    let color = if session.color { "always" } else { "never" };
    let mut arguments = vec![format!("--color={color}")];
    arguments.extend(session.offline.then(|| "--offline".to_owned()));
    arguments.extend(lock::is_tracked(root).then(|| "--locked".to_owned()));
    let lock = Lock::read(root).ok();
    let resolution = lock
        .as_ref()
        .and_then(|lock| resolution::digest(&project.workspace, lock));
    let unpacked = SourceRecord::read(root)?;
    let distros = Distros::new(session, project);
    for (target, (config, cross_gcc), rust) in checked {
        let Some(sysroot) = problems.record(Sysroot::provide(&distros, target)) else {
            continue;
        };
        let Some(std) = problems.record(stdlib::provide(session, &rust, &cache, &target.triple))
        else {
            continue;
        };
        // In one folder, each variant would have the next compile everything again.
        let target_dir = &if target.variant.is_default() {
            target_dir.to_owned()
        } else {
            target_dir.join("variants").join(target.variant.as_str())
        };
        let folders = FOLDERS.map(|name| target_dir.join(name));
        let mut remaps = flags::remaps(root, &folders, &cache.root, &rust);
        remaps.extend(unpacked.iter().flat_map(|it| it.remaps(root)));
        let zig = zig.clone().filter(|_| target.linker == Linker::Zig);
        let c_flag = sysroot.as_ref().and_then(|it| sysroot::c_flags(it, target));
        let (mut environment, own_environment) = environment(
            lock.as_ref(),
            &config.cargo,
            target,
            cross_gcc,
            &remaps,
            c_flag,
        );
        let mut for_libraries = std_flags(target, &std);
        if let Some(sysroot) = &sysroot {
            environment.extend(sysroot::environment(sysroot, target, &config.cargo));
            for_libraries.extend(sysroot::rustflags(sysroot, target));
        }
        if let Some(real) = config.cargo.tool("rustc-wrapper") {
            let real = real.as_std_path();
            environment.extend(wrapper::interpose(real, root, target_dir, &folders)?);
        }
        let host_linker = config.linker().unwrap_or("cc".into());
        let given = |key| config.flags(key).into_iter().map(|flag| flag.text);
        // Cargo's sources of flags exclude each other, so ours carry the user's. rustc takes the
        // last remap that matches, so the user's own come after ours.
        let rustflags = remaps
            .iter()
            .map(|remap| format!("--remap-path-prefix={remap}"))
            .chain(given("rustflags"))
            .chain(for_libraries.clone());
        let toolchain = Toolchain {
            host_linker,
            rustflags: rustflags.collect(),
            rustdocflags: (!for_libraries.is_empty())
                .then(|| given("rustdocflags").chain(for_libraries).collect()),
            own_arguments: flags::unforce(&config.cargo, &own_environment),
            environment,
            own_environment,
            target_dir: target_dir.to_owned(),
            jobs: session.jobs,
            arguments: arguments.clone(),
            resolution: resolution.clone(),
            target: target.clone(),
            rust,
            std,
            zig,
        };
        sysroot::forget_other(sysroot.as_ref(), &toolchain.folder().join(&target.triple))?;
        toolchains.insert(target.id(), toolchain);
    }
    problems.finish().map(|()| toolchains)
}

/// Checks the compiler and the flags, and returns Cargo's config with the cross gcc, if any.
pub fn check(
    project: &Project,
    rust: &Rust,
    target: &Target,
    purpose: Purpose,
) -> Result<(TargetConfig, Option<String>)> {
    if target.toolchain.is_none() {
        pinned(project, "rust", &rust.version).map_err(|error| {
            error.help(
                "RUSTUP_TOOLCHAIN, `cargo +NAME` and RUSTC override \
                rust-toolchain.toml; drop the override, or change the pin",
            )
        })?;
    }
    let config = TargetConfig::load(project.root(), rust, target)?;
    if purpose == Purpose::Release {
        portability::check(&config, target)?;
    }
    let cross_gcc = match target.linker {
        Linker::System => linker::system(rust, &config, target)?,
        Linker::Zig => None,
    };
    Ok((config, cross_gcc))
}

/// Whether a tool's real version is the pinned one. A pin of 1.95 allows any 1.95.x.
fn pinned(project: &Project, name: &str, real: &str) -> Result<()> {
    let Some(pin) = project.pins.version(name) else {
        return Ok(());
    };
    match real.strip_prefix(pin.trim().trim_start_matches(['v', 'V'])) {
        Some(rest) if rest.is_empty() || rest.starts_with('.') && !rest.contains('-') => Ok(()),
        _ => Err(Error::new(format!(
            "{name} is pinned to {pin}, but the one that runs is {real}"
        ))
        .at(project.pins.at(pin))),
    }
}

/// The flags that lead rustc and rustdoc to a standard library that was built from source.
fn std_flags(target: &Target, std: &Std) -> Vec<String> {
    let Std::Built(sysroot) = std else {
        return Vec::new();
    };
    let mut flags = vec![format!("--sysroot={sysroot}")];
    if target.libc == Libc::Musl {
        // Such a sysroot has no start-up objects, which zig supplies.
        flags.push("-Clink-self-contained=no".to_owned());
    }
    flags
}

/// The variables that any target would see, and those that are named for this one.
fn environment(
    lock: Option<&Lock>,
    config: &CargoConfig,
    target: &Target,
    cross_gcc: Option<String>,
    remaps: &[String],
    c_flag: Option<String>,
) -> (BTreeMap<String, String>, BTreeMap<String, String>) {
    let mut shared = target.env.clone();
    let mut own = flags::c_environment(config, target, remaps, c_flag);
    if target.linker == Linker::Zig {
        shared.extend(flags::for_zigbuild(config));
    }
    if let Some(gcc) = cross_gcc {
        let triple = target.triple.replace('-', "_");
        let compiler = format!("CC_{triple}");
        if config.build_variable(&compiler).is_none() {
            own.insert(compiler, gcc.clone());
        }
        own.insert(
            format!("CARGO_TARGET_{}_LINKER", triple.to_uppercase()),
            gcc,
        );
    }
    match jemalloc::setting(lock, config, target) {
        Some(jemalloc::Setting::ForTarget(variable)) => own.extend([variable]),
        Some(jemalloc::Setting::ForAll(variable)) => shared.extend([variable]),
        None => {}
    }
    (shared, own)
}

impl Toolchain {
    /// `cargo build` or `cargo test` for the target.
    pub fn cargo(&self, subcommand: &str, more_rustflags: &[&str]) -> Command {
        let mut command = self.rust.command(
            self.zig
                .as_ref()
                .map_or("cargo".as_ref(), |(_, xship)| xship.as_os_str()),
        );
        if let Some((zig, _)) = &self.zig {
            zig.configure(&mut command);
        }
        if self.leads() {
            zig_cc::set_host_linker(&mut command, &self.host_linker, &self.folder());
        }
        let rustflags: Vec<&str> = self
            .rustflags
            .iter()
            .map(String::as_str)
            .chain(more_rustflags.iter().copied())
            .collect();
        command
            .envs(&self.environment)
            .env("CARGO_ENCODED_RUSTFLAGS", rustflags.join("\x1f"));
        if let Some(flags) = &self.rustdocflags {
            command.env("CARGO_ENCODED_RUSTDOCFLAGS", flags.join("\x1f"));
        }
        command
            .arg(subcommand)
            .args(&self.arguments)
            .args(self.jobs.map(|jobs| format!("--jobs={jobs}")));
        let folder = self.folder();
        // Build scripts' output stays under the path that is remapped. Cargo reads braces here as
        // templates.
        let build_dir = toml::Value::from(folder.as_str());
        command.arg(format!("--target-dir={folder}"));
        command.args(
            (!folder.as_str().contains(['{', '}']))
                .then(|| format!("--config=build.build-dir={build_dir}")),
        );
        self.join(&mut command);
        command
    }

    /// Whether every command of its Cargo has this argument, which may not be given twice.
    pub fn passes(&self, argument: &str) -> bool {
        self.arguments.iter().any(|own| own == argument)
    }

    /// Whether a run that has this target must start from this toolchain's command.
    pub fn leads(&self) -> bool {
        self.zig.is_some() && self.target.triple == self.rust.host
    }

    fn folder(&self) -> Utf8PathBuf {
        let [host, other] = FOLDERS;
        self.target_dir
            .join(if self.leads() { host } else { other })
    }

    /// Adds this target to a command from a toolchain that it `can_share_a_run` with.
    pub fn join(&self, command: &mut Command) {
        let floor = self.target.glibc_floor().filter(|_| self.zig.is_some());
        let floor = floor
            .map(|floor| format!(".{}.{}", floor.0, floor.1))
            .unwrap_or_default();
        command
            .arg(format!("--target={}{floor}", self.target.triple))
            .args(&self.own_arguments)
            .envs(&self.own_environment);
    }

    pub fn can_share_a_run(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.target, &other.target);
        ours.triple != theirs.triple
            && ours.variant == theirs.variant
            && (&ours.toolchain, ours.linker) == (&theirs.toolchain, theirs.linker)
            && (&self.rustflags, &self.environment) == (&other.rustflags, &other.environment)
    }

    /// Whether Cargo wrote a file for this target.
    pub fn has_made(&self, path: &Utf8Path) -> bool {
        FOLDERS
            .iter()
            .any(|name| path.starts_with(self.target_dir.join(name).join(&self.target.triple)))
    }

    pub fn check_objcopy(&self) -> Result<()> {
        self.rust.objcopy().map(drop)
    }

    pub fn objcopy(&self, arguments: &[&str]) -> Result<()> {
        let objcopy = self.rust.call(self.rust.objcopy()?).args(arguments);
        // It shares the compiler's LLVM.
        let libraries = if cfg!(target_os = "macos") {
            "DYLD_FALLBACK_LIBRARY_PATH"
        } else {
            "LD_LIBRARY_PATH"
        };
        objcopy.env(libraries, self.rust.sysroot.join("lib")).run()
    }

    pub fn record(&self) -> Record {
        Record {
            target: self.target.triple.clone(),
            rust: self.rust.version.clone(),
            std: if matches!(self.std, Std::Official) {
                "official"
            } else {
                "source"
            }
            .to_owned(),
            linker: self.target.linker.to_string(),
            zig: self.zig.as_ref().map(|(zig, _)| zig.version.clone()),
            glibc: self.target.glibc_floor().map(|floor| floor.to_string()),
        }
    }
}
