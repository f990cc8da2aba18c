//! The commands that compile and package.

use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::{Args, Subcommand};
use indicatif::HumanBytes;
use serde_json::json;
use xship_base::error::{Error, Result};
use xship_base::version::parse_semver;
use xship_package::model::{Arch, Compression, Format};
use xship_project::plan::Request;
use xship_project::project::Session;

use super::cargo_flags::{BuildFlags, TestFlags};
use super::console::{Console, heading, table};
use crate::commands::ci::{self, Forge};
use crate::commands::doctor::{self, Status};
use crate::commands::{attach, merge, plan, release, test};
use crate::output::manifest::Manifest;

#[derive(Subcommand)]
pub enum Command {
    /// Compile and package everything, for every architecture
    Release(ReleaseArgs),
    /// Make only the bare binaries
    Build(ReleaseArgs),
    /// Make only the debs
    Debs(ReleaseArgs),
    /// Make only the rpms
    Rpms(ReleaseArgs),
    /// Make only the container images
    Images(ReleaseArgs),
    /// Join the outputs of `release --arch A` runs into what one run would have made
    Merge(MergeArgs),
    /// Add files that other jobs made, such as a macOS build, to the release
    Attach(AttachArgs),
    /// Show what `release` would make, without building
    Plan {
        #[command(flatten)]
        args: ReleaseArgs,
        /// Print only a CI job for each architecture, as one line of JSON
        #[arg(long)]
        matrix: bool,
    },
    /// Print a pipeline that builds each architecture in a job of its own, then merges and checks
    Ci {
        /// The service that will run it
        forge: Forge,
        /// A shell command that installs `xship` [default: the download under [ci], else the xtask]
        #[arg(long, value_name = "COMMAND")]
        install: Option<String>,
        /// A shell command that puts the last release in ./previous [default: ask the forge]
        #[arg(long, value_name = "COMMAND")]
        previous: Option<String>,
    },
    /// Run the workspace's tests for other architectures, under QEMU
    Test {
        #[command(flatten)]
        arches: Arches,
        /// Test only this crate
        #[arg(
            short,
            long = "package",
            value_name = "CRATE",
            conflicts_with = "workspace"
        )]
        packages: Vec<String>,
        #[command(flatten)]
        cargo: TestFlags,
        /// Arguments for `cargo test`
        #[arg(last = true)]
        arguments: Vec<String>,
    },
    /// Say what a release needs that is missing, and how to get it
    Doctor(Arches),
}

#[derive(Args)]
pub struct Arches {
    /// Only these architectures: amd64, armhf, arm64, ppc64le, s390x, i386, armv6, riscv64
    #[arg(long = "arch", value_name = "A,B", value_delimiter = ',')]
    #[arg(value_parser = parsed(str::parse::<Arch>))]
    list: Vec<Arch>,
    /// Only what the config builds for this Rust target
    #[arg(long = "target", value_name = "TRIPLE")]
    triples: Vec<String>,
}

impl Arches {
    /// A request that chooses builds, and nothing else.
    fn resolve(self, session: &Session) -> Result<Request> {
        let mut request = Request::default();
        for triple in &self.triples {
            for build in plan::builds_of_triple(session, triple.trim())? {
                request.arches.push(build.arch);
                request
                    .variants
                    .extend(self.list.is_empty().then_some(build.variant));
            }
        }
        request.arches.extend(self.list);
        Ok(request)
    }
}

#[derive(Args)]
pub struct ReleaseArgs {
    #[command(flatten)]
    arches: Arches,
    /// Only these formats: deb, rpm, tar, bin, oci, sbom, src
    #[arg(long = "format", value_name = "F,G", value_delimiter = ',')]
    #[arg(value_parser = parsed(str::parse::<Format>))]
    formats: Vec<Format>,
    /// Only this package; may be repeated
    #[arg(short, long = "package", value_name = "PACKAGE", value_delimiter = ',')]
    #[arg(conflicts_with = "workspace")]
    packages: Vec<String>,
    /// Release as this version
    #[arg(long, value_name = "V", value_parser = parsed(parse_semver))]
    version: Option<semver::Version>,
    /// Release as LAST-TAG+gitCOMMITS.SHA
    #[arg(long, conflicts_with = "version")]
    snapshot: bool,
    /// gzip, xz, zstd or none, with a level if wanted
    #[arg(long, value_name = "C[:LEVEL]", value_parser = parsed(str::parse::<Compression>))]
    compression: Option<Compression>,
    /// The folder to write to [default: dist, at the workspace's root]
    #[arg(long, value_name = "DIR")]
    out: Option<Utf8PathBuf>,
    /// Go on although generated files are stale
    #[arg(long)]
    allow_stale: bool,
    /// Sign nothing, although the config has a key
    #[arg(long)]
    no_sign: bool,
    /// Write a timeline of the run to target/xship/timings.html
    #[arg(long)]
    timings: bool,
    /// Show what would be made, as `plan` does, and build nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    _cargo: BuildFlags,
}

#[derive(Args)]
pub struct MergeArgs {
    /// The folders that the runs wrote
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<Utf8PathBuf>,
    /// The architectures that must be there [default: the config's]
    #[arg(
        long = "arch",
        alias = "target",
        value_name = "A,B",
        value_delimiter = ','
    )]
    #[arg(value_parser = parsed(str::parse::<Arch>))]
    arches: Vec<Arch>,
    /// The folder to write to [default: dist, at the workspace's root]
    #[arg(long, value_name = "DIR")]
    out: Option<Utf8PathBuf>,
    /// Sign nothing, although the config has a key
    #[arg(long)]
    no_sign: bool,
}

#[derive(Args)]
pub struct AttachArgs {
    /// The files to add
    #[arg(value_name = "FILE", required = true)]
    files: Vec<Utf8PathBuf>,
    /// The folder to add them to [default: dist, at the workspace's root]
    #[arg(long, value_name = "DIR")]
    out: Option<Utf8PathBuf>,
    /// Replace an attached file that has the same name and other bytes
    #[arg(long)]
    overwrite: bool,
    /// Sign nothing, although the config has a key
    #[arg(long)]
    no_sign: bool,
}

/// Gives clap a parser whose errors keep their help.
pub fn parsed<T>(parse: fn(&str) -> Result<T>) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| {
        parse(text).map_err(|error| match &error.problems()[0].help {
            Some(help) => format!("{error}; {help}"),
            None => error.to_string(),
        })
    }
}

impl ReleaseArgs {
    /// `only` is the format that the command itself stands for.
    fn options(self, session: &Session, only: Option<Format>) -> Result<release::Options> {
        if let Some(only) =
            only.filter(|only| !self.formats.is_empty() && !self.formats.contains(only))
        {
            return Err(
                Error::new(format!("this command makes only the format {only}"))
                    .help("use `release --format` for others"),
            );
        }
        let request = Request {
            formats: only.map_or(self.formats, |format| vec![format]),
            packages: self.packages,
            version: self.version,
            snapshot: self.snapshot,
            compression: self.compression,
            needs_env: true,
            ..self.arches.resolve(session)?
        };
        Ok(release::Options {
            request,
            out: self.out,
            allow_stale: self.allow_stale,
            no_sign: self.no_sign,
            timings: self.timings,
        })
    }
}

impl Command {
    pub fn run(self, session: &Session, console: &Console) -> Result<ExitCode> {
        let release = |args: ReleaseArgs, only| {
            let (dry_run, options) = (args.dry_run, args.options(session, only)?);
            if dry_run {
                return super::plan::show(session, console, options.request, false);
            }
            Ok(list(session, console, release::run(session, options)?))
        };
        let passed = match self {
            Self::Release(args) => release(args, None)?,
            Self::Build(args) => release(args, Some(Format::Bin))?,
            Self::Debs(args) => release(args, Some(Format::Deb))?,
            Self::Rpms(args) => release(args, Some(Format::Rpm))?,
            Self::Images(args) => release(args, Some(Format::Oci))?,
            Self::Merge(args) => {
                let options = merge::Options {
                    folders: args.folders,
                    arches: args.arches,
                    out: args.out,
                    no_sign: args.no_sign,
                };
                list(session, console, merge::run(session, options)?)
            }
            Self::Attach(args) => {
                let options = attach::Options {
                    files: args.files,
                    out: args.out,
                    overwrite: args.overwrite,
                    no_sign: args.no_sign,
                };
                list(session, console, attach::run(session, options)?)
            }
            Self::Plan { args, matrix } => super::plan::show(
                session,
                console,
                args.options(session, None)?.request,
                matrix,
            )?,
            Self::Ci {
                forge,
                install,
                previous,
            } => {
                let text = ci::run(session, forge, install.as_deref(), previous.as_deref())?;
                console.result(&json!({ "pipeline": text }), || text);
                true
            }
            Self::Test {
                arches,
                packages,
                cargo,
                arguments,
            } => {
                let builds = arches.resolve(session)?;
                let arguments = [cargo.into_arguments(), arguments].concat();
                let verdicts = test::run(session, &builds, &packages, &arguments, console.json)?;
                let line = |verdict: &test::Verdict| {
                    let word = if verdict.passed { "passed" } else { "FAILED" };
                    format!("{}: {word}\n", verdict.variant.on(verdict.arch))
                };
                console.result(&json!({ "tests": verdicts }), || {
                    verdicts.iter().map(line).collect()
                });
                verdicts.iter().all(|verdict| verdict.passed)
            }
            Self::Doctor(arches) => doctor(session, console, &arches.resolve(session)?)?,
        };
        Ok(ExitCode::from(u8::from(!passed)))
    }
}

fn list(session: &Session, console: &Console, (out, manifest): (Utf8PathBuf, Manifest)) -> bool {
    let folder = out.strip_prefix(&session.dir).unwrap_or(&out);
    let mut rows = vec![heading("ARTIFACT FORMAT ARCH SIZE")];
    for artifact in &manifest.artifacts {
        rows.push(vec![
            folder.join(&artifact.path).into(),
            artifact.format.to_string(),
            format!("{}{}", artifact.arch, artifact.variant.suffix()),
            HumanBytes(artifact.size).to_string(),
        ]);
    }
    console.result(&manifest, || table(&rows, &[3]));
    true
}

fn doctor(session: &Session, console: &Console, builds: &Request) -> Result<bool> {
    let findings = doctor::run(session, builds)?;
    let ready = findings.iter().all(|it| it.status != Status::Missing);
    let report = json!({ "ready": ready, "checks": findings });
    let mut rows = Vec::new();
    for finding in findings {
        let status = match finding.status {
            Status::Ok => "ok",
            Status::WillFetch => "will fetch",
            Status::Optional => "optional",
            Status::Missing => "MISSING",
        };
        rows.push(vec![status.to_owned(), finding.name, finding.detail]);
        if let Some(help) = finding.help {
            rows.push(vec![String::new(), String::new(), format!("help: {help}")]);
        }
    }
    console.result(&report, || table(&rows, &[]));
    Ok(ready)
}
