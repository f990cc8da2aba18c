//! Cargo's config files and their `include`s, merged by Cargo's rules.
//!
//! Stable Cargo has no command that prints its config, and cargo-config2 does not follow `include`.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use toml::{Table, Value};
use xship_base::files::{self, TEXT_LIMIT};

pub struct CargoConfig {
    root: Utf8PathBuf,
    /// A later file outranks an earlier one.
    files: Vec<File>,
    /// Variables on top of the process's own.
    variables: BTreeMap<String, String>,
}

struct File {
    path: Utf8PathBuf,
    table: Table,
    is_included: bool,
}

/// A value, or one word of a list.
#[derive(Clone)]
pub struct Setting {
    pub text: String,
    /// The file or variable that it is from, as messages name it.
    pub origin: String,
}

impl Setting {
    pub fn words<'a>(words: impl Iterator<Item = &'a str>, origin: &str) -> Vec<Self> {
        let setting = |word: &str| Self {
            text: word.to_owned(),
            origin: origin.to_owned(),
        };
        words.filter(|word| !word.is_empty()).map(setting).collect()
    }
}

impl File {
    /// The folder that its relative paths start from.
    fn base(&self) -> &Utf8Path {
        self.path.ancestors().nth(2).unwrap_or("/".into())
    }
}

impl CargoConfig {
    pub fn load(root: &Utf8Path) -> Self {
        let mut config = Self {
            root: root.to_owned(),
            files: Vec::new(),
            variables: BTreeMap::new(),
        };
        let nearest_first: Vec<Utf8PathBuf> = cargo_config2::Walk::new(root.as_std_path())
            .filter_map(|path| path.try_into().ok())
            .collect();
        for path in nearest_first.into_iter().rev() {
            config.read(path, &mut BTreeSet::new());
        }
        config
    }

    /// A file outranks those that it includes.
    fn read(&mut self, path: Utf8PathBuf, seen: &mut BTreeSet<Utf8PathBuf>) {
        let is_included = !seen.is_empty();
        let is_new = path.canonicalize_utf8().is_ok_and(|real| seen.insert(real));
        let Some(table) = read_table(&path).filter(|_| is_new) else {
            return;
        };
        let includes = table.get("include").and_then(Value::as_array);
        for include in includes.into_iter().flatten() {
            if let Some(name) = include.get("path").unwrap_or(include).as_str() {
                self.read(path.parent().unwrap_or(&path).join(name), seen);
            }
        }
        self.files.push(File {
            path,
            table,
            is_included,
        });
    }

    /// Drops the included files, which Cargo does not read before 1.94.
    pub fn forget_includes(&mut self) {
        self.files.retain(|file| !file.is_included);
    }

    pub fn paths(&self) -> impl Iterator<Item = &Utf8Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    pub fn set_variables(&mut self, variables: &BTreeMap<String, String>) {
        self.variables.clone_from(variables);
    }

    /// Each file's value for a key, the one that counts last.
    fn values(&self, key: &[&str]) -> Vec<(&File, &Value)> {
        let found = self.files.iter().filter_map(|file| {
            let top = file.table.get(key[0])?;
            let value = key[1..].iter().try_fold(top, |value, part| value.get(part));
            Some((file, value?))
        });
        found.collect()
    }

    /// A variable that Cargo itself is given.
    pub fn variable(&self, name: &str) -> Option<Setting> {
        let (text, origin) = match self.variables.get(name) {
            Some(text) => (text.clone(), format!("the architecture's `env.{name}`")),
            None => (std::env::var(name).ok()?, format!("the variable {name}")),
        };
        Some(Setting { text, origin })
    }

    fn variable_for(&self, key: &[&str]) -> Option<Setting> {
        let name = key.join("_").to_uppercase().replace(['-', '.'], "_");
        self.variable(&format!("CARGO_{name}"))
    }

    /// A variable as build scripts see it, which `[env]` may supply.
    pub fn build_variable(&self, name: &str) -> Option<Setting> {
        let configured = || {
            let (file, value) = self
                .values(&["env", name, "value"])
                .pop()
                .or_else(|| self.values(&["env", name]).pop())?;
            let mut text = value.as_str()?.to_owned();
            if self.is_on(&["env", name, "relative"]) {
                text = file.base().join(text).into_string();
            }
            let origin = format!("`env.{name}` in {}", self.name_of(file));
            Some(Setting { text, origin })
        };
        if self.forces(name) {
            return configured();
        }
        self.variable(name).or_else(configured)
    }

    /// Whether `[env]` outranks the environment for this variable.
    pub fn forces(&self, name: &str) -> bool {
        self.is_on(&["env", name, "force"])
    }

    fn is_on(&self, key: &[&str]) -> bool {
        let last = self.values(key).pop();
        last.is_some_and(|(_, value)| value.as_bool() == Some(true))
    }

    fn name_of<'a>(&self, file: &'a File) -> &'a str {
        files::display(&self.root, &file.path)
    }

    pub fn has(&self, key: &[&str]) -> bool {
        !self.values(key).is_empty() || self.variable_for(key).is_some()
    }

    /// The keys of a top-level table, in the order in which Cargo goes through them.
    pub fn keys(&self, table: &str) -> BTreeSet<&str> {
        let tables = self.files.iter().filter_map(|file| file.table.get(table));
        tables
            .filter_map(Value::as_table)
            .flat_map(|table| table.keys().map(String::as_str))
            .collect()
    }

    /// Lists are joined, a string replaces a lower one, and the key's variable comes last.
    pub fn list(&self, key: &[&str]) -> Vec<Setting> {
        let mut list = Vec::new();
        for (file, value) in self.values(key) {
            let origin = self.name_of(file);
            match value {
                Value::String(text) => list = Setting::words(text.split_whitespace(), origin),
                Value::Array(items) => {
                    let words = items.iter().filter_map(Value::as_str);
                    list.extend(Setting::words(words, origin));
                }
                _ => {}
            }
        }
        if let Some(Setting { text, origin }) = self.variable_for(key) {
            list.extend(Setting::words(text.split_whitespace(), &origin));
        }
        list
    }

    /// The words that `cargo NAME` stands for; none if there is no such alias.
    pub fn alias(&self, name: &str) -> Vec<String> {
        let words = self.list(&["alias", name]).into_iter();
        words.map(|word| word.text).collect()
    }

    /// A name to look up on PATH, or an absolute path.
    pub fn program(&self, key: &[&str]) -> Option<Utf8PathBuf> {
        if let Some(variable) = self.variable_for(key) {
            return locate(&self.root, &variable.text);
        }
        let (file, value) = self.values(key).pop()?;
        locate(file.base(), value.as_str()?)
    }

    /// A program under `[build]` that has a short variable too, as `rustc` has RUSTC.
    pub fn tool(&self, name: &str) -> Option<Utf8PathBuf> {
        match self.variable(&name.to_uppercase().replace('-', "_")) {
            Some(variable) => locate(&self.root, &variable.text),
            None => self.program(&["build", name]),
        }
    }
}

fn locate(base: &Utf8Path, program: &str) -> Option<Utf8PathBuf> {
    match program {
        "" => None,
        path if path.contains('/') => Some(base.join(path)),
        name => Some(name.into()),
    }
}

/// Cargo has just read these files, and has reported whatever is wrong with them.
pub(super) fn read_table(path: &Utf8Path) -> Option<toml::Table> {
    files::read_source(path.parent()?, path, TEXT_LIMIT)
        .ok()?
        .text
        .parse()
        .ok()
}
