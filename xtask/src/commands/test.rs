//! Runs the workspace's tests for other architectures, under QEMU.

use std::process::Stdio;

use serde::Serialize;
use xship_base::error::{Context, Error, Problems, Result};
use xship_base::process::Call;
use xship_build::toolchain::{self, Purpose, Toolchain, emulator, sysroot};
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
    lock::check(&project.workspace)?;
    plan::check_lock(&project)?;
    let targets = plan::targets(&project, builds)?;
    let mut problems = Problems::default();
    let runners: Vec<_> = targets
        .values()
        .filter_map(|target| problems.record(emulator::runner(session, &project, target)))
        .collect();
    problems.finish()?;
    let toolchains = toolchain::provide(
        Purpose::Test,
        session,
        &project,
        targets.values(),
        &workspace.scratch_dir().join("test"),
        None,
    )?;

    let mut verdicts = Vec::new();
    for (toolchain, runner) in toolchains.values().zip(runners) {
        let target = &toolchain.target;
        session.reporter.status("Testing", target.id().to_string());
        let all = workspace.products().map(|krate| krate.name.to_string());
        let all = all.filter(|_| crates.is_empty());
        let names: Vec<String> = all.chain(crates.iter().cloned()).collect();
        let mut flags = plan::variant_flags(&project, target, &names)?;
        flags.extend(runner.map(|runner| {
            let runner = toml::Value::from(runner);
            format!("--config=target.{}.runner={runner}", target.triple)
        }));
        flags.extend(names.iter().map(|name| format!("--package={name}")));
        let for_cargo = arguments.iter().take_while(|word| *word != "--");
        let (for_cargo, for_tests) = arguments.split_at(for_cargo.count());
        flags.extend(
            for_cargo
                .iter()
                .filter(|word| !toolchain.passes(word))
                .cloned(),
        );
        let mut command = toolchain.cargo("test", &[]);
        command.args(&flags).args(for_tests);
        if stdout_is_taken {
            command.stdout(Stdio::from(std::io::stderr()));
        }
        let passed = command.status().context(|| "cannot run cargo")?.success();
        if let Some(hint) = (!passed)
            .then(|| missing_library(toolchain, &flags))
            .flatten()
        {
            let error = Error::new(format!("cannot compile the tests for {}", target.id()));
            session.reporter.warn(error.help(hint));
        }
        verdicts.push(Verdict {
            arch: target.arch,
            variant: target.variant,
            passed,
        });
    }
    Ok(verdicts)
}

/// The tests print straight to the terminal, so Cargo is asked again for what stopped it.
fn missing_library(toolchain: &Toolchain, flags: &[String]) -> Option<String> {
    let call = Call::of(toolchain.cargo("test", &[])).arg("--no-run");
    let output = call
        .args(flags.iter().filter(|it| *it != "--no-run"))
        .output()
        .ok()?;
    let said = String::from_utf8_lossy(&output.stderr);
    let mut lines = said.lines().filter(|_| !output.status.success());
    lines.find_map(|line| sysroot::hint(line, &toolchain.target))
}
