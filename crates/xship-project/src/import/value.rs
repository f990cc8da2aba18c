//! The values of release.toml, written as text that remembers where each came from.

use xship_base::error::Location;
use xship_package::model::{Arch, PackageName};

use super::reader::Typed;
use crate::config::Origins;

/// A list that is longer than this gets a line for each item.
const WIDTH: usize = 80;

#[derive(Clone)]
pub enum Value {
    /// Literal text, in which `{{` means two braces.
    Text(Typed),
    /// TOML of our own.
    Bare(String),
    List(Vec<Value>),
    Table(Fields, Location),
}

/// Two values are equal if they read the same, wherever they came from.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.written() == other.written()
    }
}

impl Value {
    fn written(&self) -> String {
        let mut writer = Writer::default();
        writer.value(self);
        writer.text
    }

    pub fn words<S: ToString>(words: impl IntoIterator<Item = S>) -> Self {
        Self::List(
            words
                .into_iter()
                .map(|word| Self::Bare(quoted(&word.to_string())))
                .collect(),
        )
    }
}

impl From<Typed> for Value {
    fn from(typed: Typed) -> Self {
        Self::Text(typed)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bare(truth.to_string())
    }
}

/// Keys and their values, in the order to write them.
#[derive(Clone, Default)]
pub struct Fields(pub Vec<(String, Value)>);

impl Fields {
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.push((key.to_owned(), value.into()));
    }

    pub fn maybe(&mut self, key: &str, value: Option<impl Into<Value>>) {
        self.0
            .extend(value.map(|value| (key.to_owned(), value.into())));
    }

    /// Leaves an empty list out.
    pub fn list(&mut self, key: &str, items: impl IntoIterator<Item = impl Into<Value>>) {
        let items: Vec<Value> = items.into_iter().map(Into::into).collect();
        self.maybe(key, (!items.is_empty()).then_some(Value::List(items)));
    }

    pub fn written(&self) -> String {
        self.0
            .iter()
            .flat_map(|(key, value)| [key.clone(), value.written()])
            .collect()
    }

    /// A table, or its one value where that is the table's short form.
    pub fn shortened(mut self, at: &Location) -> Value {
        match self.0.len() {
            1 => self.0.remove(0).1,
            _ => Value::Table(self, at.clone()),
        }
    }
}

/// A TOML string that reads back as `text`.
pub fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

fn key(text: &str) -> String {
    toml_edit::Key::new(text).to_string()
}

#[derive(Default)]
pub struct Writer {
    pub text: String,
    pub origins: Origins,
}

impl Writer {
    pub fn package(
        &mut self,
        name: &PackageName,
        at: &Location,
        comments: &[String],
        fields: &Fields,
    ) {
        self.text += "\n";
        for comment in comments {
            self.text
                .extend(["# ", &comment.replace(char::is_control, " "), "\n"]);
        }
        let start = self.text.len();
        self.text += &format!("[package.{}]\n", key(name.as_str()));
        for (key, value) in &fields.0 {
            self.text.extend([key, " = "]);
            match value {
                Value::List(items) if value.written().len() > WIDTH => {
                    self.text += "[\n";
                    for item in items {
                        self.text += "  ";
                        self.value(item);
                        self.text += ",\n";
                    }
                    self.text += "]";
                }
                _ => self.value(value),
            }
            self.text += "\n";
        }
        self.came_from(start, at);
    }

    pub fn target(&mut self, arch: Arch, target: Typed) {
        self.text += &format!("\n[arch.{arch}]\ntarget = ");
        self.value(&target.into());
        self.text += "\n";
    }

    fn came_from(&mut self, start: usize, at: &Location) {
        self.origins.push((start..self.text.len(), at.clone()));
    }

    fn value(&mut self, value: &Value) {
        let start = self.text.len();
        match value {
            Value::Text(typed) => {
                self.text += &quoted(&typed.text.replace("{{", r#"{{ "{{" }}"#));
                self.came_from(start, &typed.at);
            }
            Value::Bare(text) => self.text += text,
            Value::List(items) => {
                self.text += "[";
                for (index, item) in items.iter().enumerate() {
                    self.text += if index == 0 { "" } else { ", " };
                    self.value(item);
                }
                self.text += "]";
            }
            Value::Table(fields, at) => {
                for (index, (key, value)) in fields.0.iter().enumerate() {
                    self.text
                        .extend([if index == 0 { "{ " } else { ", " }, key, " = "]);
                    self.value(value);
                }
                self.text += " }";
                self.came_from(start, at);
            }
        }
    }
}
