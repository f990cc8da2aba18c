//! What a release would need on this machine, and how to get what is missing. It fetches nothing.

use std::collections::BTreeSet;

use serde::Serialize;
use xship_base::cache::Cache;
use xship_base::error::{Error, Result};
use xship_base::process::Call;
use xship_build::rehearse::needs;
use xship_build::toolchain::rust::Rust;
use xship_build::toolchain::stdlib::{self, Std};
use xship_build::toolchain::zig::{self, Zig};
use xship_build::toolchain::{Purpose, check, emulator};
use xship_package::model::{Arch, Linker, Target};
use xship_project::locked::downloads;
use xship_project::plan::{self, Request};
use xship_project::project::{Project, Session};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Ok,
    /// The first release will provide it.
    WillFetch,
    /// A release does without it.
    Optional,
    Missing,
}

#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    pub status: Status,
    pub detail: String,
    pub help: Option<String>,
}

impl Finding {
    /// `otherwise` is the status if `found` is an error.
    fn new(name: impl Into<String>, found: Result<String>, otherwise: Status) -> Self {
        let (status, detail, help) = match found {
            Ok(detail) => (Status::Ok, detail, None),
            Err(error) => (
                otherwise,
                error.to_string(),
                error.problems()[0].help.clone(),
            ),
        };
        Self {
            name: name.into(),
            status,
            detail,
            help,
        }
    }
}

pub fn run(session: &Session, builds: &Request) -> Result<Vec<Finding>> {
    let project = Project::load(session)?;
    let targets = plan::targets(&project, builds)?;
    let cache = Cache::locate()?;
    let fetchable = if session.offline {
        Status::Missing
    } else {
        Status::WillFetch
    };
    let version_of = |program: &str, help: &str| {
        let said = Call::new(program).arg("--version").read();
        let said = said.map_err(|error| error.help(help))?;
        Ok(said.lines().next().unwrap_or_default().to_owned())
    };
    let lock = cache
        .lock("doctor", session.reporter)
        .map(|_| cache.root.to_string());
    let git = version_of(
        "git",
        "install git, to stamp commits and to work with history",
    );
    let cc = version_of(
        "cc",
        "install a C compiler: Cargo links build scripts with it",
    );
    let mut findings = vec![
        Finding::new("cache", lock, Status::Missing),
        Finding::new("git", git, Status::Optional),
        Finding::new("cc", cc, Status::Missing),
    ];
    if targets.values().any(|target| target.linker == Linker::Zig) {
        let version = zig::wanted_version(&project)?;
        let found = Zig::find(&cache, &version).map(|zig| format!("{version} at {}", zig.path));
        let needs_python = found.is_none();
        findings.push(Finding::new(
            "zig",
            found.ok_or_else(|| {
                Error::new(format!("zig {version} is not in the cache"))
                    .help("a release without --offline fetches it with pip")
            }),
            fetchable,
        ));
        if needs_python {
            let help = format!("install Python with pip, or put zig {version} on PATH");
            let python = version_of("python3", &help);
            findings.push(Finding::new("python3", python, Status::Missing));
        }
    }
    if !project.config.distro.is_empty() || downloads::names(&project).next().is_some() {
        let curl = version_of("curl", "install curl, which fetches packages and downloads");
        let fits = super::lock::check(&project).map(|()| "fit the config".to_owned());
        findings.push(Finding::new("curl", curl, Status::Missing));
        findings.push(Finding::new("locked inputs", fits, Status::Missing));
    }
    for target in targets.values() {
        findings.extend(for_target(session, &project, &cache, target, fetchable));
    }
    if let Some(key) = xship_project::signing::signer(&project, 0).transpose() {
        let fingerprint = key.map(|it| it.fingerprint());
        findings.push(Finding::new("signing key", fingerprint, Status::Missing));
    }
    let arches: BTreeSet<_> = targets.values().map(|target| target.arch).collect();
    findings.extend(for_rehearsals(&cache, arches));
    Ok(findings)
}

fn for_rehearsals(cache: &Cache, arches: BTreeSet<Arch>) -> impl Iterator<Item = Finding> {
    let sandboxes = arches.into_iter().map(|arch| {
        let works = needs::sandbox(cache, arch).map(|()| "a sandbox starts".to_owned());
        (format!("{arch} rehearsal"), works)
    });
    let tools = [
        ("rehearsal roots", needs::to_make_roots()),
        ("rehearsal --boot", needs::to_boot()),
    ];
    let tools = tools.map(|(name, path)| (name.to_owned(), path.map(String::from)));
    let all = sandboxes.chain(tools);
    all.map(|(name, found)| Finding::new(name, found, Status::Optional))
}

fn for_target(
    session: &Session,
    project: &Project,
    cache: &Cache,
    target: &Target,
    fetchable: Status,
) -> Vec<Finding> {
    let (build, triple) = (target.id(), &target.triple);
    let rust = match Rust::probe(project.root(), target.toolchain.as_deref()) {
        Ok(rust) => rust,
        Err(error) => {
            let (help, status) = match target.toolchain {
                Some(_) => ("a release installs it with rustup", fetchable),
                None => ("install Rust", Status::Missing),
            };
            let error = Err(error.help(help));
            return vec![Finding::new(format!("{build} compiler"), error, status)];
        }
    };
    let compiler = check(project, &rust, target, Purpose::Release).map(|(_, gcc)| {
        let linker = gcc.unwrap_or(target.linker.to_string());
        format!("rustc {}, linking with {linker}", rust.version)
    });
    let std = match stdlib::find(&rust, cache, triple) {
        Some(Std::Official) => Ok(triple.clone()),
        Some(Std::Built(_)) => Ok(format!("{triple}, built from source")),
        None => Err(
            Error::new(format!("{triple} is not installed")).help(format!(
                "a release without --offline runs `rustup target add {triple}`, or builds it from \
             source"
            )),
        ),
    };
    let runner = emulator::runner(session, project, target)
        .map(|runner| runner.map_or("needs no emulator".to_owned(), |words| words.join(" ")));
    vec![
        Finding::new(format!("{build} compiler"), compiler, Status::Missing),
        Finding::new(format!("{build} std"), std, fetchable),
        Finding::new(format!("{build} tests"), runner, Status::Optional),
    ]
}
