//! Remembers what zig says of its header folders.
//!
//! cargo-zigbuild asks twice for each target on every run, for bindgen's sake. That took longer than
//! all else in a release that has nothing to do.

use std::io::Write;
use std::process::ExitCode;

use camino::Utf8Path;
use xship_base::digest::hash_bytes;
use xship_base::error::{Context, Result};
use xship_base::files;
use xship_base::process::Call;

/// Set for the process that really asks zig.
const ASKING: &str = "XSHIP_ASKING_ZIG";
/// The variables that bear on the answer.
const INPUTS: [&str; 6] = [
    "CARGO_ZIGBUILD_ZIG_COMMAND",
    "CCC_OVERRIDE_OPTIONS",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "ZIG_LIB_DIR",
];

/// Whether a compiler's arguments are that question. `work` holds cargo-zigbuild's own files.
pub fn is_asked(args: &[String], work: &Utf8Path) -> bool {
    matches!(args, [.., first, file, last] if first == "-E" && last == "-v" && Utf8Path::new(file).starts_with(work))
        && std::env::var_os(ASKING).is_none()
}

/// Answers in zig's place. `args` are those that zig would get, and `work` is named for its version.
pub fn answer(args: &[String], work: &Utf8Path) -> Result<ExitCode> {
    let question = format!("{args:?} {:?}", INPUTS.map(std::env::var_os));
    let path = work.join("probes").join(hash_bytes(question.as_bytes()));
    let (answer, code) = match std::fs::read(&path) {
        Ok(known) => (known, ExitCode::SUCCESS),
        Err(_) => {
            let own = std::env::current_exe().context(|| "cannot find xship's own executable")?;
            let again = Call::new(own).args(std::env::args_os().skip(1));
            let output = again.env(ASKING, "1").output()?;
            if output.status.success() {
                files::replace(&path, &output.stderr)?;
            }
            (
                output.stderr,
                ExitCode::from(u8::from(!output.status.success())),
            )
        }
    };
    std::io::stderr()
        .write_all(&answer)
        .context(|| "cannot pass on zig's answer")?;
    Ok(code)
}
