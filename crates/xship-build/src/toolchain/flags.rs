//! The flags that make a build the same from any path, added to the user's own.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use xship_package::model::Target;
use xship_project::workspace::cargo_config::CargoConfig;

use super::rust::Rust;

/// Each path of this machine that can reach a binary, and what stands for it. The last match wins.
pub fn remaps(
    root: &Utf8Path,
    target_dirs: &[Utf8PathBuf],
    cache: &Utf8Path,
    rust: &Rust,
) -> Vec<String> {
    let mut pairs = vec![
        (root.to_owned(), "/src".to_owned()),
        (rust.cargo_home.clone(), "/cargo".to_owned()),
        (cache.to_owned(), "/xship".to_owned()),
        (
            rust.rustlib().join("src/rust"),
            format!("/rustc/{}", rust.commit),
        ),
    ];
    pairs.extend(
        target_dirs
            .iter()
            .map(|dir| (dir.clone(), "/target".to_owned())),
    );
    pairs.sort_by(|a, b| a.0.as_str().cmp(b.0.as_str()));
    pairs
        .into_iter()
        .map(|(from, to)| format!("{from}={to}"))
        .collect()
}

/// The variables that give the remaps, and a `further` flag, to C and C++ compilers.
pub fn c_environment(
    config: &CargoConfig,
    target: &Target,
    remaps: &[String],
    further: Option<String>,
) -> BTreeMap<String, String> {
    let mut environment = BTreeMap::new();
    let flags = remaps
        .iter()
        .map(|remap| format!("-ffile-prefix-map={remap}"))
        .chain(further);
    let needs_quotes = remaps
        .iter()
        .any(|remap| remap.contains(char::is_whitespace));
    let flags: Vec<String> = flags
        .map(|flag| {
            if needs_quotes {
                shlex::try_quote(&flag).map_or(flag.clone(), Into::into)
            } else {
                flag
            }
        })
        .collect();
    if needs_quotes {
        environment.insert("CC_SHELL_ESCAPED_FLAGS".to_owned(), "1".to_owned());
    }
    for name in ["CFLAGS", "CXXFLAGS"] {
        // Older versions of cc read only the most specific variable, so it has to carry the user's
        // flags.
        let own = format!("{name}_{}", target.triple.replace('-', "_"));
        let given = [own.clone(), format!("TARGET_{name}"), name.to_owned()]
            .iter()
            .find_map(|name| Some(config.build_variable(name)?.text));
        environment.insert(
            own,
            given
                .into_iter()
                .chain(flags.iter().cloned())
                .collect::<Vec<_>>()
                .join(" "),
        );
    }
    environment
}

/// Arguments that give our value to a variable which `[env]` forces. Ours holds the forced one.
pub fn unforce(config: &CargoConfig, environment: &BTreeMap<String, String>) -> Vec<String> {
    let forced = environment.iter().filter(|(name, _)| config.forces(name));
    forced
        .flat_map(|(name, value)| {
            let value = toml::Value::from(value.as_str());
            [
                format!("--config=env.{name}.value={value}"),
                format!("--config=env.{name}.relative=false"),
            ]
        })
        .collect()
}

/// The variables of `[env]` that cargo-zigbuild would hide behind its own, unless it is given them.
pub fn for_zigbuild(config: &CargoConfig) -> impl Iterator<Item = (String, String)> {
    let names = config.keys("env").into_iter().filter(|name| {
        name.starts_with("BINDGEN_EXTRA_CLANG_ARGS") || name.contains("CMAKE_TOOLCHAIN_FILE")
    });
    names.filter_map(|name| Some((name.to_owned(), config.build_variable(name)?.text)))
}
