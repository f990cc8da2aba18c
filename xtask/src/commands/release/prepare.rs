//! The commands of `release.prepare`, which make or fetch files to package.

use std::process::Stdio;

use xship_base::error::{Context, Result};
use xship_project::plan::Plan;
use xship_project::project::{Project, Session};
use xship_project::workspace;

pub fn run(session: &Session, project: &Project, plan: &Plan) -> Result<()> {
    for step in &plan.prepare {
        let shown = plan.secrets.redact(&step.argv.join(" "));
        session.reporter.status("Preparing", &shown);
        let program = &step.argv[0];
        let mut command = workspace::command(
            if program.contains('/') {
                project.root().join(program)
            } else {
                program.into()
            },
            project.root(),
        );
        command
            .args(&step.argv[1..])
            .stdin(Stdio::null())
            .stdout(std::io::stderr());
        command
            .env("XSHIP_VERSION", plan.version.to_string())
            .env("XSHIP_COMMIT", plan.stamp.commit_or_unknown());
        command.env("SOURCE_DATE_EPOCH", plan.stamp.time.to_string());
        if session.offline {
            command
                .env("XSHIP_OFFLINE", "1")
                .env("CARGO_NET_OFFLINE", "true");
        }
        let status = command.status().and_then(|status| {
            if status.success() {
                Ok(())
            } else {
                Err(std::io::Error::other(status.to_string()))
            }
        });
        status
            .context(|| format!("`{shown}` failed"))
            .map_err(|error| {
                error
                    .at(step.location.clone())
                    .help("it runs from the workspace's root, with no shell")
            })?;
    }
    Ok(())
}
