//! A plan, as tables or as JSON.

use xship_base::error::Result;
use xship_project::plan::Request;
use xship_project::project::Session;

use super::console::{Console, heading, table};
use crate::commands::plan;

pub fn show(session: &Session, console: &Console, request: Request, matrix: bool) -> Result<bool> {
    let view = plan::run(session, request, matrix)?;
    if matrix {
        console.stdout(&view.to_string());
        return Ok(true);
    }
    console.result(&view, || {
        let artifacts = || view["artifacts"].as_array().into_iter().flatten();
        let mut rows = vec![heading("ARTIFACT PACKAGE VERSION ARCH")];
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
            let path = cells(artifact, &["path"]).concat();
            text += &format!("\n{path}\n{}", table(&rows, &[]));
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
