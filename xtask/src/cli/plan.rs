//! A plan, as tables or as JSON.

use xship_base::error::Result;
use xship_project::plan::{Request, view};
use xship_project::preflight;
use xship_project::project::Session;

use super::console::{Console, table};

pub fn show(
    session: &Session,
    console: &Console,
    mut request: Request,
    matrix: bool,
) -> Result<bool> {
    let (project, plan) = preflight::plan(session, &mut request)?;
    if let Some(warnings) = &plan.warnings {
        session.reporter.warn(warnings.clone());
    }
    if matrix {
        console.stdout(&view::matrix(&plan).to_string());
        return Ok(true);
    }
    let view = view::json(&project, &request, &plan);
    console.result(&view, || {
        let artifacts = || view["artifacts"].as_array().into_iter().flatten();
        let heading = ["ARTIFACT", "PACKAGE", "VERSION", "ARCH"].map(String::from);
        let mut rows = vec![heading.to_vec()];
        rows.extend(
            artifacts()
                .map(|artifact| cells(artifact, &["path", "package", "full_version", "arch"])),
        );
        let mut text = table(&rows, &[]);
        for artifact in artifacts().filter(|_| session.verbose) {
            let files = artifact["files"].as_array().into_iter().flatten();
            let rows: Vec<_> = files
                .map(|file| cells(file, &["type", "mode", "owner", "group", "path"]))
                .collect();
            text += &format!(
                "\n{}\n{}",
                cells(artifact, &["path"]).concat(),
                table(&rows, &[])
            );
        }
        text
    });
    Ok(true)
}

fn cells(value: &serde_json::Value, keys: &[&str]) -> Vec<String> {
    keys.iter()
        .map(|key| value[key].as_str().unwrap_or_default().to_owned())
        .collect()
}
