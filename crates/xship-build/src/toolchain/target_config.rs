//! What Cargo's config says for one target: its flags, its linker and its runner.

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use xship_base::error::Result;
use xship_base::process::Call;
use xship_package::model::Target;
use xship_project::workspace::cargo_config::{CargoConfig, Setting};

use super::rust::Rust;

pub struct TargetConfig {
    pub cargo: CargoConfig,
    /// The `[target]` tables that apply: the triple's, then each `cfg(...)` that holds.
    tables: Vec<String>,
    /// The variant's, which come after Cargo's.
    more_rustflags: Vec<Setting>,
}

impl TargetConfig {
    pub fn load(root: &Utf8Path, rust: &Rust, target: &Target) -> Result<Self> {
        let triple = target.triple.as_str();
        let mut cargo = CargoConfig::load(root);
        cargo.set_variables(&target.env);
        if rust.is_older_than(1, 94) {
            cargo.forget_includes();
        }
        let conditions: Vec<(String, Platform)> = cargo
            .keys("target")
            .into_iter()
            .filter(|key| key.starts_with("cfg("))
            .filter_map(|key| Some((key.to_owned(), key.parse().ok()?)))
            .collect();
        let mut config = Self {
            cargo,
            tables: vec![triple.to_owned()],
            more_rustflags: Setting::words(
                target.rustflags.iter().map(String::as_str),
                &format!("`rustflags` under {}", target.table()),
            ),
        };
        if !conditions.is_empty() {
            // The flags that need no condition can make one hold, as a `target-feature` does.
            let mut rustc = rust.command(&rust.rustc);
            rustc
                .envs(&target.env)
                .args(["--print=cfg", "--target", triple])
                .args(config.flags("rustflags").iter().map(|flag| &flag.text));
            let facts: Vec<Cfg> = Call::of(rustc)
                .read()?
                .lines()
                .filter_map(|line| line.parse().ok())
                .collect();
            let holding = conditions
                .into_iter()
                .filter(|(_, condition)| condition.matches(triple, &facts));
            config.tables.extend(holding.map(|(key, _)| key));
        }
        Ok(config)
    }

    /// `rustflags` or `rustdocflags`.
    pub fn flags(&self, key: &str) -> Vec<Setting> {
        let mut flags = self.cargos_flags(key);
        if key == "rustflags" {
            flags.extend(self.more_rustflags.iter().cloned());
        }
        flags
    }

    /// Those of the first of Cargo's four sources that has any.
    fn cargos_flags(&self, key: &str) -> Vec<Setting> {
        let name = key.to_uppercase();
        if let Some(encoded) = self.cargo.variable(&format!("CARGO_ENCODED_{name}")) {
            return Setting::words(encoded.text.split('\x1f'), &encoded.origin);
        }
        if let Some(plain) = self.cargo.variable(&name) {
            return Setting::words(plain.text.split(' ').map(str::trim), &plain.origin);
        }
        let of_target: Vec<Setting> = self
            .tables
            .iter()
            .flat_map(|table| self.cargo.list(&["target", table, key]))
            .collect();
        if of_target.is_empty() {
            return self.cargo.list(&["build", key]);
        }
        of_target
    }

    pub fn linker(&self) -> Option<Utf8PathBuf> {
        let mut tables = self.tables.iter();
        tables.find_map(|table| self.cargo.program(&["target", table, "linker"]))
    }

    pub fn has_runner(&self) -> bool {
        let mut tables = self.tables.iter();
        tables.any(|table| self.cargo.has(&["target", table, "runner"]))
    }
}
