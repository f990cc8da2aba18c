//! Runs the workspace's tests for other architectures, under QEMU.

use std::process::Stdio;

use serde::Serialize;
use xship_base::error::{Context, Problems, Result};
use xship_build::toolchain::{self, Purpose, emulator};
use xship_package::model::{Arch, Variant};
use xship_project::plan::{self, Request};
use xship_project::project::{Project, Session};
use xship_project::workspace::lock;

#[derive(Serialize)]
pub struct Verdict {
    pub arch: Arch,
    #[serde(skip_serializing_if = "Variant::is_default")]
    pub variant: Variant,
    pub passed: bool,
}

/// `arguments` go to `cargo test`. The tests print to stdout unless `stdout_is_taken`.
pub fn run(
    session: &Session,
    builds: &Request,
    crates: &[String],
    arguments: &[String],
    stdout_is_taken: bool,
) -> Result<Vec<Verdict>> {
    let project = Project::load(session)?;
    let workspace = &project.workspace;
    lock::check(project.root())?;
    plan::check_lock(&project)?;
    let targets = plan::targets(&project, builds)?;
    let mut problems = Problems::default();
    let runners: Vec<_> = targets
        .values()
        .filter_map(|target| problems.record(emulator::runner(session, &project, target)))
        .collect();
    problems.finish()?;
    let toolchains = toolchain::provide_for(
        Purpose::Test,
        session,
        &project,
        targets.values(),
        &workspace.scratch_dir().join("test"),
    )?;

    let mut verdicts = Vec::new();
    for (toolchain, runner) in toolchains.values().zip(runners) {
        let target = &toolchain.target;
        session.reporter.status("Testing", target.id().to_string());
        let mut command = toolchain.cargo("test", &[]);
        if let Some(runner) = runner {
            command.arg(format!(
                "--config=target.{}.runner={}",
                target.triple,
                toml::Value::from(runner)
            ));
        }
        let all = workspace.products().map(|krate| krate.name.to_string());
        let all = all.filter(|_| crates.is_empty());
        let names: Vec<String> = all.chain(crates.iter().cloned()).collect();
        command.args(plan::variant_flags(&project, target, &names)?);
        let for_cargo = arguments.iter().take_while(|word| *word != "--");
        let (for_cargo, for_tests) = arguments.split_at(for_cargo.count());
        command
            .args(names.iter().map(|name| format!("--package={name}")))
            .args(for_cargo.iter().filter(|word| !toolchain.passes(word)))
            .args(for_tests);
        if stdout_is_taken {
            command.stdout(Stdio::from(std::io::stderr()));
        }
        verdicts.push(Verdict {
            arch: target.arch,
            variant: target.variant,
            passed: command.status().context(|| "cannot run cargo")?.success(),
        });
    }
    Ok(verdicts)
}
