//! Refuses compiler flags with which a released program would not run where it is meant to.

use xship_base::error::{Error, Problems, Result};
use xship_package::model::{Libc, Linker, Target};
use xship_project::workspace::cargo_config::Setting;

use super::target_config::TargetConfig;

/// What the cc crate, CMake and configure scripts take flags from.
const C_VARIABLES: [&str; 5] = ["CFLAGS", "CXXFLAGS", "CPPFLAGS", "CC", "CXX"];

pub fn check(config: &TargetConfig, target: &Target) -> Result<()> {
    let mut problems = Problems::default();
    let (arch, rustflags) = (target.arch, config.flags("rustflags"));
    let native = |flag: &str, origin: &str| {
        Error::new(format!(
            "{origin} has `{flag}`, so the program would crash on processors older than this one"
        ))
    };
    if let Some(("native", origin)) = codegen_values(&rustflags, "target-cpu").pop() {
        problems.push(native("target-cpu=native", origin).help(format!(
            "remove it, or name the oldest processor to run on; to keep it for your own builds, \
             give releases other flags, as env.RUSTFLAGS = \"\" under [arch.{arch}]"
        )));
    }
    let triple = &target.triple;
    let names = C_VARIABLES.iter().flat_map(|name| {
        [
            format!("{name}_{triple}"),
            format!("{name}_{}", triple.replace('-', "_")),
            format!("TARGET_{name}"),
            // The cc crate reads this one for a target that is the host.
            format!("HOST_{name}"),
            name.to_string(),
        ]
    });
    for Setting { text, origin } in names.filter_map(|name| config.cargo.build_variable(&name)) {
        if let Some(flag) = text.split_whitespace().find(|flag| is_native_c_flag(flag)) {
            problems.push(
                native(flag, &origin).help("remove it, or name the oldest processor to run on"),
            );
        }
    }
    let asks_for_static = codegen_values(&rustflags, "target-feature")
        .into_iter()
        .find(|(features, _)| features.split(',').any(|name| name == "+crt-static"));
    if let Some((_, origin)) = asks_for_static
        && target.linker == Linker::Zig
        && target.libc != Libc::Musl
    {
        let message =
            format!("{origin} has `+crt-static` for {arch}, and zig cannot link glibc statically");
        problems.push(Error::new(message).help(format!(
            "set target = \"musl\" or linker = \"system\" under [arch.{arch}]"
        )));
    }
    problems.finish()
}

pub fn is_native_c_flag(flag: &str) -> bool {
    flag.starts_with("-march=native") || flag.starts_with("-mcpu=native")
}

/// Each value of one of rustc's `-C` options, however it is spelled, with where it is from.
fn codegen_values<'a>(flags: &'a [Setting], option: &str) -> Vec<(&'a str, &'a str)> {
    let values = flags.iter().filter_map(|flag| {
        let text = flag.text.trim_start_matches("--codegen=");
        let (name, value) = text.trim_start_matches("-C").split_once('=')?;
        (name.replace('_', "-") == option).then_some((value, flag.origin.as_str()))
    });
    values.collect()
}
