//! Finds a script's syntax errors before it is on a server.

use std::io::Write;
use std::process::{Command, Stdio};

use xship_base::error::{Context, Error, Result};
use xship_package::model::Script;

/// Has a script's own interpreter read it without running it, where this machine has one that can.
pub fn check(script: &Script, sh_is_bash: bool) -> Result<()> {
    const PYTHON: &str = "import sys\ntry: compile(sys.stdin.buffer.read(), '', 'exec')\nexcept SyntaxError as e: sys.exit(f'python3: {e.lineno}: {e.msg}')";
    // Debian's sh is dash, which refuses what bash, the sh of rpm's systems, lets through.
    let (programs, arguments): (&[&str], &[&str]) = match script.interpreter.language() {
        "sh" if sh_is_bash => (&["bash"], &["--posix", "-n"]),
        "sh" | "dash" | "ash" => (&["dash", "sh"], &["-n"]),
        "bash" => (&["bash"], &["-n", "-O", "extglob"]),
        "python3" => (&["python3"], &["-I", "-c", PYTHON]),
        _ => return Ok(()),
    };
    let Some(program) = programs
        .iter()
        .find(|program| which::which(program).is_ok())
    else {
        return Ok(());
    };
    let run = || {
        let mut child = Command::new(program)
            .args(arguments)
            .env("LC_ALL", "C")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        // It stops reading at the first error.
        let _ = child
            .stdin
            .take()
            .expect("piped")
            .write_all(script.text.as_bytes());
        child.wait_with_output()
    };
    let output = run().context(|| format!("cannot run {program}"))?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let mut parts = said
        .lines()
        .next()
        .unwrap_or_default()
        .splitn(3, ": ")
        .skip(1);
    let line = parts
        .next()
        .and_then(|part| part.trim_start_matches("line ").parse().ok())
        .unwrap_or(1);
    Err(Error::new(format!(
        "{program} cannot read this script: {}",
        parts.next().unwrap_or(said.trim())
    ))
    .at(script.source.at_line(line))
    .help("mend the script, or name the interpreter that it is written for on a `#!` line"))
}
