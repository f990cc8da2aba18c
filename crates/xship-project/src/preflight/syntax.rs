//! Finds a script's syntax errors before it is on a server.

use xship_base::error::{Error, Result};
use xship_base::process::Call;
use xship_package::model::Script;

/// Has a script's own interpreter read it without running it, where this machine has one that can.
pub fn check(script: &Script, sh_is_bash: bool) -> Result<()> {
    const PYTHON: &str = "import sys\ntry: compile(sys.stdin.buffer.read(), '', 'exec')\n\
        except SyntaxError as e: sys.exit(f'python3: {e.lineno}: {e.msg}')";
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
    let call = Call::new(program).args(arguments).env("LC_ALL", "C");
    let output = call.input(script.text.as_str()).output()?;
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
