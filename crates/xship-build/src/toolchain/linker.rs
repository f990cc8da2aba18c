//! The system's linker for a target: the one in Cargo's config, else cc, else Debian's cross gcc.

use xship_base::error::{Error, Result};
use xship_package::model::Target;

use super::rust::Rust;
use super::target_config::TargetConfig;

pub fn is_native(rust: &Rust, target: &Target) -> bool {
    rust.host.contains("-linux-") && rust.host.split('-').next() == target.triple.split('-').next()
}

/// The cross compiler to name to Cargo, unless Cargo already knows what to run.
pub fn system(rust: &Rust, config: &TargetConfig, target: &Target) -> Result<Option<String>> {
    let configured = config.linker();
    let gnu_triple = target.arch.row().gnu_triple;
    let cross =
        (configured.is_none() && !is_native(rust, target)).then(|| format!("{gnu_triple}-gcc"));
    let program = configured
        .or(cross.clone().map(Into::into))
        .unwrap_or("cc".into());
    // rustc finds its own lld, which is not on PATH.
    if which::which(&program).is_err() && program != "rust-lld" {
        let packages = format!(
            "gcc-{} and libc6-dev-{}-cross",
            gnu_triple.replace('_', "-"),
            target.arch.row().deb
        );
        let message = format!(
            "the linker for {}, {program}, is not installed",
            target.arch
        );
        return Err(Error::new(message).help(format!(
            "install it (on Debian, {packages}), name another in .cargo/config.toml, \
             or set linker = \"zig\""
        )));
    }
    Ok(cross)
}
