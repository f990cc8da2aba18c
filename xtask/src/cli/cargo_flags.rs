//! Cargo's flags, which its users type by habit. Each works, or says what to write instead.

use std::any::TypeId;

use camino::Utf8PathBuf;
use clap::error::{ContextKind, ContextValue};
use clap::{Arg, Args, Command};

/// These ask for what a release does anyway.
#[derive(Args)]
pub struct BuildFlags {
    #[arg(short, long, hide = true)]
    release: bool,
    #[arg(long, hide = true, value_parser = release_profile)]
    profile: Option<String>,
}

fn release_profile(name: &str) -> Result<String, String> {
    if name == "release" {
        return Ok(name.to_owned());
    }
    Err(format!(
        "set profile = {name:?} under [package.NAME] in build/release.toml"
    ))
}

/// These are passed on to `cargo test`.
#[derive(Args)]
pub struct TestFlags {
    #[arg(short, long, hide = true, conflicts_with = "profile")]
    release: bool,
    #[arg(long, hide = true)]
    profile: Option<String>,
    #[arg(short = 'F', long, hide = true)]
    features: Vec<String>,
    #[arg(long, hide = true)]
    all_features: bool,
    #[arg(long, hide = true)]
    no_default_features: bool,
}

impl TestFlags {
    pub fn into_arguments(self) -> Vec<String> {
        let features = self.features.iter().map(|it| format!("--features={it}"));
        features
            .chain(self.profile.map(|name| format!("--profile={name}")))
            .chain(self.release.then(|| "--release".into()))
            .chain(self.all_features.then(|| "--all-features".into()))
            .chain(
                self.no_default_features
                    .then(|| "--no-default-features".into()),
            )
            .collect()
    }
}

/// Adds advice to the usage error for a flag of Cargo's that the command does not take.
pub fn with_advice(mut error: clap::Error) -> clap::Error {
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    let advice = match flag.as_deref().unwrap_or_default() {
        "--features" | "-F" | "--all-features" => {
            "list the features under [package.NAME] in build/release.toml: features = [\"NAME\"]"
        }
        "--no-default-features" => {
            "set default-features = false under [package.NAME] in build/release.toml"
        }
        "--release" | "--profile" | "--target" => {
            "leave it out: only the commands that compile, such as `release` and `test`, take it"
        }
        "--target-dir" => "set CARGO_TARGET_DIR, or name the folder for the artifacts with --out",
        "--bin" | "--exclude" => "name the packages that you want with -p",
        _ => return error,
    };
    if error.kind() == clap::error::ErrorKind::UnknownArgument {
        error.remove(ContextKind::SuggestedArg);
        let advice = ContextValue::StyledStrs(vec![advice.into()]);
        error.insert(ContextKind::Suggested, advice);
    }
    error
}

/// Parses `--manifest-path` into the folder to run in.
pub fn manifest_folder(text: &str) -> Result<Utf8PathBuf, String> {
    let path = camino::absolute_utf8(text).map_err(|error| error.to_string())?;
    match path.parent() {
        Some(folder) if path.ends_with("Cargo.toml") && path.is_file() => Ok(folder.to_owned()),
        _ => Err("name a Cargo.toml that exists, or name a folder with -C".to_owned()),
    }
}

/// Makes each path absolute as it is parsed. Unlike `-C`, `--manifest-path` moves no other path.
pub fn with_absolute_paths(command: Command) -> Command {
    let absolute = |text: &str| match text {
        "-" => Ok(text.into()),
        _ => camino::absolute_utf8(text),
    };
    let convert = |arg: Arg| {
        let is_path = arg.get_value_parser().type_id() == TypeId::of::<Utf8PathBuf>();
        if is_path && arg.get_id() != "manifest_path" {
            arg.value_parser(absolute)
        } else {
            arg
        }
    };
    command
        .mut_args(convert)
        .mut_subcommands(with_absolute_paths)
}
