//! Checks a parsed TOML tree against the JSON Schema of its type.
//!
//! serde stops at the first mistake. This pass finds them all, and drops or mends each one, so that
//! the rest of the file still reaches the later checks.

use std::sync::Arc;

use serde_json::Value as Schema;
use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue};
use xship_base::error::{Error, Problems, Source, closest};

pub fn check(
    tree: &mut Spanned<DeValue>,
    schema: &Schema,
    source: &Arc<Source>,
    problems: &mut Problems,
) {
    Checker {
        root: schema,
        source,
        problems,
    }
    .value(tree, schema, "the file");
}

struct Checker<'a> {
    root: &'a Schema,
    source: &'a Arc<Source>,
    problems: &'a mut Problems,
}

impl<'a> Checker<'a> {
    /// The forms that a schema allows, each with the name of its type.
    fn forms(&self, schema: &'a Schema) -> Vec<(&'a str, &'a Schema)> {
        if let Some(target) = schema["$ref"]
            .as_str()
            .and_then(|path| self.root.pointer(&path[1..]))
        {
            return self.forms(target);
        }
        if let Some(choices) = schema["anyOf"].as_array() {
            return choices
                .iter()
                .flat_map(|choice| self.forms(choice))
                .collect();
        }
        let types = schema["type"]
            .as_array()
            .map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        types
            .iter()
            .filter_map(Schema::as_str)
            .filter(|&name| name != "null")
            .map(|name| (name, schema))
            .collect()
    }

    /// Whether the value can stay.
    fn value(&mut self, value: &mut Spanned<DeValue>, schema: &'a Schema, key: &str) -> bool {
        let location = self.source.at(value.span());
        let found = match value.get_ref() {
            DeValue::Table(_) => "object",
            other => other.type_str(),
        };
        let forms = self.forms(schema);
        let Some(&(_, form)) = forms.iter().find(|(name, _)| *name == found) else {
            let expected: Vec<_> = forms.iter().map(|(name, _)| describe(name)).collect();
            let help = match (forms.first().map(|(name, _)| *name), found) {
                (Some("string"), "integer" | "float" | "boolean" | "datetime") => {
                    format!("put it in quotes: \"{}\"", location.text())
                }
                (Some("array"), "string") => format!("put it in brackets: [{}]", location.text()),
                (Some("boolean"), _) => "write true or false, without quotes".to_owned(),
                _ => format!("write {} here", expected.join(" or ")),
            };
            let message = format!(
                "{key} must be {}, not {}",
                expected.join(" or "),
                describe(found)
            );
            self.problems
                .push(Error::new(message).at(location).help(help));
            return false;
        };
        match value.get_mut() {
            DeValue::Array(items) => {
                let key = format!("each item of {key}");
                let kept = std::mem::replace(items, DeArray::new())
                    .into_iter()
                    .filter_map(|mut item| {
                        self.value(&mut item, &form["items"], &key).then_some(item)
                    });
                *items = kept.collect();
                true
            }
            DeValue::Table(table) => {
                let required = form["required"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Schema::as_str);
                let dropped = self.table(table, form);
                let missing: Vec<_> = required.filter(|&name| !table.contains_key(name)).collect();
                for name in missing
                    .iter()
                    .filter(|&&name| !dropped.iter().any(|key| key == name))
                {
                    let error = Error::new(format!("the key `{name}` is missing"));
                    self.problems.push(
                        error
                            .at(location.clone())
                            .help(format!("add `{name} = ...` here")),
                    );
                }
                missing.is_empty()
            }
            DeValue::Integer(number) => {
                let least = form["minimum"].as_i64().unwrap_or(i64::MIN);
                let widest = if form["format"] == "int64" {
                    i64::MAX
                } else {
                    i32::MAX.into()
                };
                let most = form["maximum"].as_i64().unwrap_or(widest);
                let fits = i64::from_str_radix(number.as_str(), number.radix())
                    .is_ok_and(|n| (least..=most).contains(&n));
                if !fits {
                    let error = Error::new(format!("{key} is out of range"));
                    self.problems.push(
                        error
                            .at(location)
                            .help(format!("use a number from {least} to {most}")),
                    );
                }
                fits
            }
            _ => true,
        }
    }

    /// Returns the known keys that were dropped for a wrong value.
    fn table(&mut self, table: &mut DeTable, form: &'a Schema) -> Vec<String> {
        let known: Vec<&str> = form["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| key.as_str())
            .collect();
        let free = &form["additionalProperties"];
        let typed: Vec<String> = table.keys().map(|key| key.get_ref().to_string()).collect();
        let mut dropped = Vec::new();
        for (mut key, mut value) in std::mem::take(table) {
            let name = key.get_ref().to_string();
            if !free.is_object() && !known.contains(&name.as_str()) {
                self.problems
                    .push(Error::unknown("key", &name, &known).at(self.source.at(key.span())));
                match closest(&name, known.iter().copied()) {
                    Some(meant) if !typed.iter().any(|key| key == meant) => {
                        *key.get_mut() = meant.to_owned().into()
                    }
                    _ => continue,
                }
            }
            let name = key.get_ref().to_string();
            let schema = form["properties"].get(&name).unwrap_or(free);
            if self.value(&mut value, schema, &format!("`{name}`")) {
                table.insert(key, value);
            } else {
                dropped.push(name);
            }
        }
        dropped
    }
}

fn describe(json_type: &str) -> &'static str {
    match json_type {
        "object" => "a table",
        "array" => "a list",
        "string" => "a string",
        "boolean" => "true or false",
        "integer" => "a whole number",
        "datetime" => "a date",
        _ => "a number",
    }
}
