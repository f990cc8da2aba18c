//! Takes keys out of a manifest's table, so that whatever is left can be named.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use camino::Utf8Path;
use cargo_metadata::Package as Crate;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use xship_base::error::{self, Error, Location, Result, Source};
use xship_base::files::{self, TEXT_LIMIT};

use super::note::Severity;
use super::paths;
use crate::workspace::Workspace;

/// Keys that say who may use a file or whether its edits are kept, in one tool or another.
const ACCESS_KEYS: [&str; 5] = ["owner", "user", "group", "caps", "config"];

/// A string, and where it was typed.
#[derive(Clone)]
pub struct Typed {
    pub text: String,
    pub at: Location,
}

impl Typed {
    /// Another text that stems from the same place.
    pub fn with(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            at: self.at.clone(),
        }
    }
}

#[derive(Clone)]
pub struct Node {
    pub data: Data,
    pub at: Location,
}

#[derive(Clone)]
pub enum Data {
    Text(String),
    Flag(bool),
    Number(i64),
    List(Vec<Node>),
    Table(Table),
    Other,
}

#[derive(Clone)]
pub struct Table {
    pub at: Location,
    /// Each value with its key's place.
    entries: BTreeMap<String, (Location, Node)>,
    asked: Vec<String>,
}

impl Node {
    fn new(value: &Spanned<DeValue>, source: &Arc<Source>) -> Self {
        let at = source.at(value.span());
        let data = match value.get_ref() {
            DeValue::String(text) => Data::Text(text.to_string()),
            DeValue::Boolean(truth) => Data::Flag(*truth),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map_or(Data::Other, Data::Number),
            DeValue::Array(items) => {
                Data::List(items.iter().map(|item| Self::new(item, source)).collect())
            }
            DeValue::Table(table) => Data::Table(Table {
                at: at.clone(),
                entries: table
                    .iter()
                    .map(|(key, value)| {
                        (
                            key.get_ref().to_string(),
                            (source.at(key.span()), Self::new(value, source)),
                        )
                    })
                    .collect(),
                asked: Vec::new(),
            }),
            _ => Data::Other,
        };
        Self { data, at }
    }

    /// The items of a list, else the value alone.
    pub fn one_or_more(self) -> Vec<Self> {
        match self.data {
            Data::List(items) => items,
            _ => vec![self],
        }
    }
}

impl Table {
    pub fn take(&mut self, key: &str) -> Option<Node> {
        self.asked.push(key.to_owned());
        self.entries.remove(key).map(|(_, node)| node)
    }

    pub fn place_of(&self, key: &str) -> Option<Location> {
        self.entries.get(key).map(|(at, _)| at.clone())
    }

    pub fn keys(&self) -> Vec<String> {
        self.entries.keys().cloned().collect()
    }

    pub fn emptied(&self) -> Self {
        Self {
            at: self.at.clone(),
            entries: BTreeMap::new(),
            asked: Vec::new(),
        }
    }

    /// Each key of `variant` takes the place of this table's, whole.
    pub fn overlay(&mut self, variant: Self) {
        self.entries.extend(variant.entries);
    }
}

/// Reads one tool's table of one crate, and notes what is wrong with it.
pub struct Reader<'a> {
    pub workspace: &'a Workspace,
    pub krate: &'a Crate,
    /// The crate's folder.
    pub folder: &'a Utf8Path,
    /// Whether `release.prepare` may still make files.
    pub prepares: bool,
    notes: RefCell<Vec<(Severity, Error)>>,
}

impl<'a> Reader<'a> {
    pub fn new(workspace: &'a Workspace, krate: &'a Crate, prepares: bool) -> Self {
        let folder = crate::workspace::crate_dir(krate);
        Self {
            workspace,
            krate,
            folder,
            prepares,
            notes: RefCell::default(),
        }
    }

    /// `[package.metadata.KEY]`. `cargo metadata` has it too, but with no line numbers.
    pub fn metadata(&self, key: &str) -> Result<Table> {
        let source =
            files::read_source(&self.workspace.root, &self.krate.manifest_path, TEXT_LIMIT)?;
        let manifest = DeTable::parse(&source.text).map_err(|error| {
            Error::new(error.message()).at(source.at(error.span().unwrap_or(0..0)))
        })?;
        let package = manifest.get_ref().get("package");
        let value =
            package.and_then(|package| package.get_ref().get("metadata")?.get_ref().get(key));
        match value.map(|value| Node::new(value, &source)) {
            Some(Node {
                data: Data::Table(table),
                ..
            }) => Ok(table),
            other => Err(
                Error::new(format!("`package.metadata.{key}` must be a table"))
                    .at(other.map_or(source.at_line(1), |node| node.at))
                    .help(format!("start it with [package.metadata.{key}]")),
            ),
        }
    }

    pub fn note(&self, severity: Severity, error: Error) {
        self.notes.borrow_mut().push((severity, error));
    }

    pub fn refuse(&self, at: &Location, message: impl Into<String>, help: impl Into<String>) {
        self.note(
            Severity::Refusal,
            Error::new(message).at(at.clone()).help(help),
        );
    }

    pub fn warn(&self, at: &Location, message: impl Into<String>, help: impl Into<String>) {
        self.note(
            Severity::Warning,
            Error::new(message).at(at.clone()).help(help),
        );
    }

    /// Names the keys that are left. One that was plainly meant to have an effect is refused.
    pub fn finish(&self, table: Table, severity: Severity) {
        for (key, (at, _)) in table.entries {
            let known = table.asked.iter().map(String::as_str);
            let is_meant = error::closest(&key, known.chain(ACCESS_KEYS)).is_some();
            let severity = if is_meant {
                Severity::Refusal
            } else {
                severity
            };
            self.note(severity, Error::unknown("key", &key, &table.asked).at(at));
        }
    }

    /// Refuses a source in Cargo's folder that nothing in this release would make afresh.
    pub fn refuse_leftover(&self, source: &Typed, path: &Utf8Path) {
        let Workspace {
            root, target_dir, ..
        } = self.workspace;
        let path = paths::normalize(path);
        let folders = [
            target_dir.clone(),
            root.join("target"),
            self.folder.join("target"),
        ];
        let mut own = folders.iter().filter(|folder| !root.starts_with(folder));
        let Some(inside) = own.find_map(|folder| path.strip_prefix(folder).ok()) else {
            return;
        };
        let is_cargos = inside
            .iter()
            .take(2)
            .any(|name| self.is_profile_folder(name));
        if is_cargos || !self.prepares {
            self.refuse(
                &source.at,
                format!(
                    "`{}` is no program of the workspace, so it would come from some earlier build",
                    source.text
                ),
                "have `release.prepare` write it to a folder such as target/generated, and list \
                 it from there",
            );
        }
    }

    pub fn is_profile_folder(&self, name: &str) -> bool {
        name == "debug" || self.workspace.profiles.iter().any(|known| known == name)
    }

    pub fn into_notes(self) -> Vec<(Severity, Error)> {
        self.notes.into_inner()
    }

    pub fn wrong<T>(&self, at: &Location, expected: &str) -> Option<T> {
        self.refuse(
            at,
            format!("this must be {expected}"),
            format!("write {expected} here"),
        );
        None
    }

    /// A string with its spaces, which a script may need.
    pub fn exact(&self, node: Node) -> Option<Typed> {
        match node.data {
            Data::Text(text) => Some(Typed { text, at: node.at }),
            _ => self.wrong(&node.at, "a string in quotes"),
        }
    }

    pub fn as_text(&self, node: Node) -> Option<Typed> {
        self.exact(node).map(|typed| typed.with(typed.text.trim()))
    }

    pub fn as_table(&self, node: Node) -> Option<Table> {
        match node.data {
            Data::Table(table) => Some(table),
            _ => self.wrong(&node.at, "a table"),
        }
    }

    pub fn text(&self, table: &mut Table, key: &str) -> Option<Typed> {
        self.as_text(table.take(key)?)
    }

    pub fn required(&self, table: &mut Table, key: &str) -> Option<Typed> {
        if table.place_of(key).is_none() {
            self.refuse(
                &table.at,
                format!("the key `{key}` is missing"),
                format!("add `{key} = ...` here"),
            );
        }
        self.text(table, key)
    }

    /// A string, or a bare whole number.
    pub fn scalar(&self, table: &mut Table, key: &str) -> Option<Typed> {
        match table.take(key)? {
            Node {
                data: Data::Number(number),
                at,
            } => Some(Typed {
                text: number.to_string(),
                at,
            }),
            node => self.as_text(node),
        }
    }

    /// A list of strings, or one alone.
    pub fn texts(&self, table: &mut Table, key: &str) -> Option<Vec<Typed>> {
        let items = table.take(key)?.one_or_more();
        Some(
            items
                .into_iter()
                .filter_map(|item| self.as_text(item))
                .collect(),
        )
    }

    pub fn flag(&self, table: &mut Table, key: &str) -> Option<bool> {
        let node = table.take(key)?;
        match node.data {
            Data::Flag(truth) => Some(truth),
            _ => self.wrong(&node.at, "true or false"),
        }
    }

    pub fn list(&self, table: &mut Table, key: &str) -> Option<Vec<Node>> {
        let node = table.take(key)?;
        match node.data {
            Data::List(items) => Some(items),
            _ => self.wrong(&node.at, "a list"),
        }
    }

    pub fn table(&self, table: &mut Table, key: &str) -> Option<Table> {
        self.as_table(table.take(key)?)
    }

    /// Both tools take any number of octal digits, and pass over the bits for the file's type.
    pub fn mode(&self, typed: Typed) -> Option<Typed> {
        match u32::from_str_radix(&typed.text, 8) {
            Ok(bits) => Some(typed.with(format!("{:04o}", bits & 0o7777))),
            Err(_) => self.wrong(&typed.at, "an octal mode, such as \"644\""),
        }
    }
}
