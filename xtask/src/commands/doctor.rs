//! What a release would need on this machine, and how to get what is missing. It fetches nothing.

use std::process::Command;

use serde::Serialize;
use xship_base::cache::Cache;
use xship_base::error::{Error, Result};
use xship_base::process;
use xship_build::toolchain::rust::Rust;
use xship_build::toolchain::stdlib::{self, Std};
use xship_build::toolchain::zig::{self, Zig};
use xship_build::toolchain::{Purpose, check, emulator};
use xship_package::model::{Arch, Linker, Target};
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
        match found {
            Ok(detail) => Self {
                name: name.into(),
                status: Status::Ok,
                detail,
                help: None,
            },
            Err(error) => Self {
                name: name.into(),
                status: otherwise,
                detail: error.to_string(),
                help: error.problems()[0].help.clone(),
            },
        }
    }
}

pub fn examine(session: &Session, arches: Vec<Arch>) -> Result<Vec<Finding>> {
    let project = Project::load(session)?;
    let targets = plan::targets(
        &project,
        &Request {
            arches,
            ..Request::default()
        },
    )?;
    let cache = Cache::locate()?;
    let fetchable = if session.offline {
        Status::Missing
    } else {
        Status::WillFetch
    };
    let version_of = |program: &str, help: &str| {
        let said = process::read(Command::new(program).arg("--version"))
            .map_err(|error| error.help(help))?;
        Ok(said.lines().next().unwrap_or_default().to_owned())
    };
    let mut findings = vec![
        Finding::new(
            "cache",
            cache
                .lock("doctor", session.reporter)
                .map(|_| cache.root.to_string()),
            Status::Missing,
        ),
        Finding::new(
            "git",
            version_of(
                "git",
                "install git, to stamp commits and to work with history",
            ),
            Status::Optional,
        ),
        Finding::new(
            "cc",
            version_of(
                "cc",
                "install a C compiler: Cargo links build scripts with it",
            ),
            Status::Missing,
        ),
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
            findings.push(Finding::new(
                "python3",
                version_of(
                    "python3",
                    &format!("install Python with pip, or put zig {version} on PATH"),
                ),
                Status::Missing,
            ));
        }
    }
    findings.extend(
        targets
            .values()
            .flat_map(|target| for_target(session, &project, &cache, target, fetchable)),
    );
    let key = xship_project::signing::signer(&project, 0).transpose();
    findings.extend(key.map(|key| {
        Finding::new(
            "signing key",
            key.map(|it| it.fingerprint()),
            Status::Missing,
        )
    }));
    Ok(findings)
}

fn for_target(
    session: &Session,
    project: &Project,
    cache: &Cache,
    target: &Target,
    fetchable: Status,
) -> Vec<Finding> {
    let Target { arch, triple, .. } = target;
    let rust = match Rust::probe(project.root(), target.toolchain.as_deref()) {
        Ok(rust) => rust,
        Err(error) if target.toolchain.is_some() => {
            return vec![Finding::new(
                format!("{arch} compiler"),
                Err(error.help("a release installs it with rustup")),
                fetchable,
            )];
        }
        Err(error) => {
            return vec![Finding::new(
                format!("{arch} compiler"),
                Err(error.help("install Rust")),
                Status::Missing,
            )];
        }
    };
    let compiler = check(project, &rust, target, Purpose::Release).map(|(_, gcc)| {
        format!(
            "rustc {}, linking with {}",
            rust.version,
            gcc.unwrap_or(target.linker.to_string())
        )
    });
    let std = match stdlib::find(&rust, cache, triple) {
        Some(Std::Official) => Ok(triple.clone()),
        Some(Std::Built(_)) => Ok(format!("{triple}, built from source")),
        None => Err(Error::new(format!("{triple} is not installed")).help(format!("a release without --offline runs `rustup target add {triple}`, or builds it from source"))),
    };
    let runner = emulator::runner(session, project, target)
        .map(|runner| runner.map_or("needs no emulator".to_owned(), |words| words.join(" ")));
    vec![
        Finding::new(format!("{arch} compiler"), compiler, Status::Missing),
        Finding::new(format!("{arch} std"), std, fetchable),
        Finding::new(format!("{arch} tests"), runner, Status::Optional),
    ]
}
