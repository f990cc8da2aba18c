//! The values of `{{ names }}`, and the one way from a config string to a typed value.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::str::FromStr;
use std::sync::Arc;

use camino::Utf8Path;
use xship_base::error::{Error, Problems, Result, Source};
use xship_base::stamp::Stamp;
use xship_base::template;
use xship_base::time::format_time;
use xship_package::model::{Arch, Identity, PackageName, Target, Variant};

use super::quoting::Syntax;
use super::request::Request;
use super::secrets::Secrets;
use super::sources::Sources;
use super::tree::Tree;
use crate::config::{Scalar, Text};
use crate::locked::downloads::{Download, DownloadId};
use crate::project::Project;
use crate::signing::environment;

/// Variables that refer to each other could otherwise double in size at every step.
const DEEPEST_VARS: usize = 32;
const LONGEST_VAR: usize = 1 << 20;

/// Stands for a variable that is not set and need not be. Shells and systemd both can read it.
const UNSET: &str = "XSHIP_UNSET=1";

/// What all of planning shares.
pub struct Planner<'a> {
    pub project: &'a Project,
    pub stamp: Stamp,
    pub sources: Sources<'a>,
    pub trees: RefCell<Vec<Rc<Tree>>>,
    /// The downloads that have been named so far.
    pub downloads: RefCell<BTreeSet<DownloadId>>,
    /// Whether `env.*` may be unset, as in a CI job with no secrets.
    env_is_optional: bool,
    /// A variable to take for unset, to see what depends on it.
    withheld: Option<String>,
    errors: RefCell<Problems>,
    warnings: RefCell<Problems>,
    secrets: RefCell<Secrets>,
}

impl<'a> Planner<'a> {
    /// For the whole of a release.
    pub fn for_request(project: &'a Project, stamp: Stamp, request: &Request) -> Self {
        Self {
            sources: Sources::new(project, request.worktree.clone(), request.out.as_deref()),
            env_is_optional: !request.needs_env,
            withheld: request.withheld.clone(),
            ..Self::new(project, stamp)
        }
    }

    pub fn new(project: &'a Project, stamp: Stamp) -> Self {
        let sources = Sources::new(project, None, None);
        Self {
            project,
            stamp,
            sources,
            trees: RefCell::default(),
            downloads: RefCell::default(),
            env_is_optional: false,
            withheld: None,
            errors: RefCell::default(),
            warnings: RefCell::default(),
            secrets: RefCell::default(),
        }
    }

    pub fn error(&self, error: Error) {
        self.errors.borrow_mut().push(error);
    }

    pub fn warn(&self, warning: Error) {
        self.warnings.borrow_mut().push(warning);
    }

    pub fn record<T>(&self, result: Result<T>) -> Option<T> {
        self.errors.borrow_mut().record(result)
    }

    /// Notes a mistake in a string of the config.
    pub fn reject(&self, text: &Text, error: Error) {
        self.error(error.at(self.project.config.at(text)));
    }

    pub fn secrets(&self) -> RefMut<'_, Secrets> {
        self.secrets.borrow_mut()
    }

    pub fn finish(self) -> (Stamp, Secrets, Problems, Problems) {
        (
            self.stamp,
            self.secrets.into_inner(),
            self.errors.into_inner(),
            self.warnings.into_inner(),
        )
    }
}

/// A variable's value, and whether `env.*` went into it.
type Resolved = Result<(String, bool)>;

/// The names that are known at one place in the config.
pub struct Scope<'a> {
    pub planner: &'a Planner<'a>,
    values: BTreeMap<&'static str, String>,
    vars: BTreeMap<&'a str, &'a Text>,
    /// Every package, as this format spells it.
    pub siblings: &'a [Identity],
    /// `None` while a variable is being worked out.
    resolved: RefCell<HashMap<String, Option<Resolved>>>,
    depth: Cell<usize>,
    used_env: Cell<bool>,
}

impl<'a> Scope<'a> {
    pub fn new(planner: &'a Planner<'a>) -> Self {
        let stamp = &planner.stamp;
        let values = [
            ("commit", stamp.commit_or_unknown().to_owned()),
            ("date", format_time(stamp.time.into(), "%F")),
        ];
        Self {
            planner,
            values: values.into(),
            vars: named(&planner.project.config.vars).collect(),
            siblings: &[],
            resolved: RefCell::default(),
            depth: Cell::new(0),
            used_env: Cell::new(false),
        }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.values.insert(name, value.to_string());
        self
    }

    pub fn with_arch(mut self, arch: Arch) -> Self {
        for (key, settings) in &self.planner.project.config.arch {
            if key.parse().is_ok_and(|named: Arch| named == arch) {
                self.vars.extend(named(&settings.vars));
            }
        }
        self.with("arch", arch)
    }

    /// Comes after [`Self::with_arch`], since a variant's variables outrank an architecture's.
    pub fn with_variant(mut self, variant: Variant) -> Self {
        if let Some((_, table)) = self.planner.project.config.variant_table(variant) {
            self.vars.extend(named(&table.vars));
        }
        self.with("variant", variant)
    }

    pub fn with_target(self, target: &Target) -> Self {
        self.with_arch(target.arch)
            .with_variant(target.variant)
            .with("target", &target.triple)
    }

    pub fn with_package(mut self, id: &Identity, siblings: &'a [Identity]) -> Self {
        self.siblings = siblings;
        self.values.extend(package_values(id));
        self.with_variant(id.variant)
            .with("arch", id.arch)
            .with("format_arch", id.format_arch())
            .with("format", id.format)
    }

    /// Substitutes, trims and parses. A failure is noted, at the string's place.
    pub fn parse<T>(&self, text: &Text, parse: impl FnOnce(&str) -> Result<T>) -> Option<T> {
        self.parse_as(Syntax::Plain, text, parse)
    }

    /// The same, for a string that holds code.
    pub fn parse_as<T>(
        &self,
        mut syntax: Syntax,
        text: &Text,
        parse: impl FnOnce(&str) -> Result<T>,
    ) -> Option<T> {
        let location = self.planner.project.config.at(text);
        self.used_env.set(false);
        let rendered = self.planner.record(template::render(
            text,
            |span| location.narrow(&text[span]),
            |name, before| syntax.protect(name, self.lookup(name)?, before),
        ))?;
        if self.used_env.get() {
            if rendered.contains(UNSET) {
                return None;
            }
            self.planner.secrets().hide_string(&rendered, text.trim());
        }
        self.planner
            .record(parse(rendered.trim()).map_err(|error| error.at(location)))
    }

    pub fn value<T: FromStr<Err = Error>>(&self, text: &Text) -> Option<T> {
        self.parse(text, str::parse)
    }

    pub fn optional<T: FromStr<Err = Error>>(&self, text: &Option<Text>) -> Option<T> {
        self.value(text.as_ref()?)
    }

    pub fn values<T: FromStr<Err = Error>>(&self, texts: &[Text]) -> Vec<T> {
        texts.iter().filter_map(|text| self.value(text)).collect()
    }

    pub fn text(&self, text: &Text) -> Option<String> {
        self.parse(text, |text| Ok(text.to_owned()))
    }

    /// Reads a file from the workspace's root, and substitutes in it unless `template` is false.
    pub fn read(
        &self,
        path: &Utf8Path,
        template: Option<bool>,
        syntax: impl FnOnce(&str) -> Syntax,
    ) -> Result<(String, Arc<Source>)> {
        let source = self.planner.sources.text(path)?;
        if template == Some(false) {
            return Ok((source.text.clone(), source));
        }
        let mut syntax = syntax(&source.text);
        let lookup = |name: &str, before: &str| syntax.protect(name, self.lookup(name)?, before);
        Ok((template::render_file(&source, lookup)?, source))
    }

    /// Whether a name is one of xship's, or was meant as one.
    pub fn is_variable(&self, name: &str) -> bool {
        match name.split_once('.') {
            Some((table, _)) => matches!(table, "vars" | "env" | "pins" | "packages"),
            None => self.values.contains_key(name),
        }
    }

    fn lookup(&self, name: &str) -> Result<String> {
        let pins = &self.planner.project.pins;
        let found = match name.split_once('.') {
            Some(("vars", var)) => self
                .vars
                .get(var)
                .map(|text| self.var(var, text))
                .transpose()?,
            Some(("env", variable)) => Some(self.env(variable)?),
            Some(("downloads", pin)) => Some(self.download(pin)?),
            Some(("pins", pin)) => pins
                .version(pin)
                .or_else(|| pins.version(pin.strip_suffix(".version")?))
                .map(|version| version.trim().to_owned()),
            Some(("packages", rest)) => rest.rsplit_once('.').and_then(|(package, key)| {
                let package: PackageName = package.parse().ok()?;
                let sibling = self.siblings.iter().find(|id| id.name == package)?;
                package_values(sibling)
                    .into_iter()
                    .find(|(name, _)| *name == key)
                    .map(|(_, value)| value)
            }),
            _ => self.values.get(name).cloned(),
        };
        found.ok_or_else(|| {
            let plain = self.values.keys().map(|name| name.to_string());
            let vars = self.vars.keys().map(|name| format!("vars.{name}"));
            let pins = pins.0.keys().map(|name| format!("pins.{name}"));
            let packages = self.siblings.iter().filter(|_| name.contains('.'));
            let packages = packages.flat_map(|id| {
                package_values(id).map(|(key, _)| format!("packages.{}.{key}", id.name))
            });
            Error::unknown(
                "variable",
                name,
                plain.chain(vars).chain(pins).chain(packages),
            )
        })
    }

    fn download(&self, pin: &str) -> Result<String> {
        let arch = self.values.get("arch").and_then(|arch| arch.parse().ok());
        let download = Download::find(self.planner.project, pin, arch)?;
        self.planner.downloads.borrow_mut().insert(download.id());
        Ok(download.path()?.into_string())
    }

    fn env(&self, variable: &str) -> Result<String> {
        self.used_env.set(true);
        let value = environment::variable(variable);
        if self.planner.env_is_optional && value.is_none()
            || self.planner.withheld.as_deref() == Some(variable)
        {
            return Ok(UNSET.to_owned());
        }
        let value = value.ok_or_else(|| {
            Error::new(format!(
                "the environment variable {variable} is not set to text"
            ))
            .help("set it, or use a value under [vars]")
        })?;
        if variable == xship_sign::PASSPHRASE || xship_sign::holds_secret_key(value.as_bytes()) {
            let message = format!("{variable} is for signing, and must not ship");
            return Err(Error::new(message).help("remove it here"));
        }
        self.planner.secrets().hide_variable(variable, &value);
        Ok(value)
    }

    fn var(&self, name: &str, text: &Text) -> Result<String> {
        let known = self.resolved.borrow().get(name).cloned();
        let result = match known {
            Some(Some(result)) => result,
            Some(None) => Err(Error::new(format!("`vars.{name}` depends on itself"))
                .help("give one of the variables in the circle a plain value")),
            None if self.depth.get() == DEEPEST_VARS => Err(Error::new(format!(
                "variables nest more than {DEEPEST_VARS} deep"
            ))
            .help("give one of them a plain value")),
            None => {
                self.resolved.borrow_mut().insert(name.to_owned(), None);
                let result = self.work_out(text);
                self.resolved
                    .borrow_mut()
                    .insert(name.to_owned(), Some(result.clone()));
                result
            }
        };
        let (value, used_env) = result?;
        self.used_env.set(self.used_env.get() || used_env);
        Ok(value)
    }

    fn work_out(&self, text: &Text) -> Resolved {
        let location = self.planner.project.config.at(text);
        let outer_used_env = self.used_env.replace(false);
        self.depth.set(self.depth.get() + 1);
        let rendered = template::render_string(text, &location, |name| self.lookup(name));
        self.depth.set(self.depth.get() - 1);
        let used_env = self.used_env.replace(outer_used_env);
        match rendered? {
            value if value.len() > LONGEST_VAR => Err(Error::new("this variable grows past 1 MiB")
                .at(location)
                .help("keep long texts in files")),
            value => Ok((value, used_env)),
        }
    }
}

fn named(vars: &BTreeMap<Text, Scalar>) -> impl Iterator<Item = (&str, &Text)> {
    vars.iter().map(|(name, value)| (name.as_str(), &value.0))
}

fn package_values(id: &Identity) -> [(&'static str, String); 4] {
    [
        ("name", id.name.to_string()),
        ("version", id.version_text().upstream),
        ("full_version", id.full_version()),
        ("semver", id.version.semver.to_string()),
    ]
}
