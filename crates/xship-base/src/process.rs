//! Runs another program for what it prints.

use std::process::{Command, Stdio};

use crate::error::{Context, Error, Result};

/// How much of a failed program's output an error quotes.
const LAST_LINES: usize = 25;

/// What a program prints, trimmed. Failure is an error that quotes the program.
pub fn read(command: &mut Command) -> Result<String> {
    let program = std::path::Path::new(command.get_program())
        .file_name()
        .unwrap_or_default()
        .display()
        .to_string();
    let output = command
        .stdin(Stdio::null())
        .output()
        .context(|| format!("cannot run {program}"))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    let lines: Vec<&str> = said.trim().lines().collect();
    let ending = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    Err(Error::new(
        format!("{program} failed ({}):\n{ending}", output.status)
            .trim_end_matches([':', '\n'])
            .to_owned(),
    ))
}
