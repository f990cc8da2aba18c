//! Stands between Cargo and `zig cc`, so that C code and build scripts come out as with gcc.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use camino::Utf8Path;
use xship_base::error::{Context, Result};

use super::portability::is_native_c_flag;

const HOST_LINKER: &str = "XSHIP_HOST_LINKER";
const BUILD_FOLDER: &str = "XSHIP_BUILD_FOLDER";

/// These come before the caller's own flags, which can therefore undo them.
const LIKE_GCC: [&str; 8] = [
    // zig defines this whenever it optimises, which turns `assert` off.
    "-UNDEBUG",
    // `__DATE__` follows SOURCE_DATE_EPOCH, so it does no harm.
    "-Wno-date-time",
    "-Wno-unused-command-line-argument",
    // gcc before 14 only warns of these.
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=return-mismatch",
];

/// The arguments that cargo-zigbuild's script adds, which end with the target, and the caller's.
fn split(args: &[String]) -> (&[String], &[String]) {
    let target = args.iter().position(|arg| arg == "-target");
    args.split_at(target.map_or(0, |index| args.len().min(index + 2)))
}

pub fn like_gcc(args: &[String]) -> Vec<String> {
    let (ours, theirs) = split(args);
    let mut all = ours.to_vec();
    all.extend(LIKE_GCC.map(String::from));
    for arg in theirs {
        match arg.strip_prefix("-Wp,") {
            // cargo-zigbuild drops these, and with them `_FORTIFY_SOURCE`.
            Some(list) if list.split(',').all(is_macro_flag) => {
                all.extend(list.split(',').map(String::from));
            }
            // zig takes `-mtune` for `-march`, and would use instructions that older CPUs lack.
            // A build script that asks for this machine's own would have it do the same.
            _ if arg.starts_with("-mtune=") || is_native_c_flag(arg) => {}
            _ => all.push(arg.clone()),
        }
    }
    all
}

fn is_macro_flag(flag: &str) -> bool {
    flag.len() > 2 && (flag.starts_with("-D") || flag.starts_with("-U"))
}

/// Names the linker for build scripts and macros, in a run that has the host among its targets.
///
/// Stable Cargo gives those the target's linker. But they run here, and may need this machine's
/// libraries, or a glibc older than the release's.
pub fn set_host_linker(cargo: &mut Command, linker: &Utf8Path, build_folder: &Utf8Path) {
    cargo
        .env(HOST_LINKER, linker)
        .env(BUILD_FOLDER, build_folder);
}

/// Becomes the host's linker, if rustc is linking a build script or a macro.
pub fn hand_over_host_link(args: &[String]) -> Result<()> {
    let variable = std::env::var_os;
    // Cargo names the crate to rustc, but not to a build script that compiles C.
    let (Some(linker), Some(folder), Some(_)) = (
        variable(HOST_LINKER),
        variable(BUILD_FOLDER),
        variable("CARGO_CRATE_NAME"),
    ) else {
        return Ok(());
    };
    let (_, theirs) = split(args);
    // A target's files go into a folder that is named for its triple.
    let is_for_host = output(theirs).is_some_and(|path| {
        let inside = Path::new(&path).strip_prefix(&folder).ok();
        let top = inside.and_then(|inside| inside.iter().next()?.to_str());
        top.is_some_and(|name| !name.contains("-linux-"))
    });
    if !is_for_host {
        return Ok(());
    }
    Err(Command::new(&linker).args(theirs).exec())
        .context(|| format!("cannot run {}", linker.display()))
}

/// What follows `-o`. rustc moves a long list of arguments into a file, one to a line.
fn output(args: &[String]) -> Option<String> {
    if let Some(file) = args.first()?.strip_prefix('@') {
        let text = std::fs::read_to_string(file).ok()?;
        let escaped = text.lines().skip_while(|line| *line != "-o").nth(1)?;
        return Some(escaped.replace("\\ ", " "));
    }
    args.iter().skip_while(|arg| *arg != "-o").nth(1).cloned()
}
