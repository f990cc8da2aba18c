//! A TOML file read into types, with every mistake in its shape reported at once.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::sync::Arc;

use camino::Utf8Path;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use xship_base::error::{Error, Location, Problems, Result, Source};
use xship_base::files::{self, TEXT_LIMIT};

use super::shape;

/// The type of a whole file. Its JSON Schema decides which keys and types are allowed.
pub trait Root: DeserializeOwned + JsonSchema + Default {
    fn schema() -> serde_json::Value {
        schemars::schema_for!(Self).to_value()
    }
}

pub struct Document<T> {
    pub source: Arc<Source>,
    value: T,
    /// Where the values that were grafted on were typed, by their spans past the end of `source`.
    origins: Origins,
}

/// Spans of a generated text, each with the place that it was made from. An inner one comes first.
pub type Origins = Vec<(Range<usize>, Location)>;

impl<T: Root> Document<T> {
    /// A missing file reads as an empty one. Keys that are wrong go to `problems`, and are left
    /// out.
    pub fn load(root: &Utf8Path, path: &Utf8Path, problems: &mut Problems) -> Result<Self> {
        if root.join(path).symlink_metadata().is_err() {
            return Ok(Self {
                source: Source::new(files::display(root, path), ""),
                value: T::default(),
                origins: Origins::new(),
            });
        }
        Self::parse(files::read_source(root, path, TEXT_LIMIT)?, problems)
    }

    pub fn parse(source: Arc<Source>, problems: &mut Problems) -> Result<Self> {
        let located = |error: toml::de::Error| {
            Error::new(error.message()).at(source.at(error.span().unwrap_or(0..0)))
        };
        // What follows a syntax error cannot be trusted, so the first one stands alone.
        let table = DeTable::parse(&source.text).map_err(|error| {
            let line = source.at(error.span().unwrap_or(0..0)).position().0;
            Error::of_invisible(&source.at_line(line))
                .unwrap_or_else(|| located(error).help("the file must be valid TOML"))
        })?;
        let mut tree = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        shape::check(&mut tree, &T::schema(), &source, problems);
        let value = T::deserialize(ValueDeserializer::from(tree)).map_err(located)?;
        Ok(Self {
            source,
            value,
            origins: Origins::new(),
        })
    }

    /// Takes over part of a generated text, whose mistakes are then shown at its `origins`.
    pub fn graft(
        &mut self,
        text: &str,
        origins: Origins,
        take: impl FnOnce(&mut T, T),
    ) -> Result<()> {
        let offset = self.source.text.len() + 1;
        let padded = Source::new(&self.source.name, "\n".repeat(offset) + text);
        let mut problems = Problems::default();
        take(&mut self.value, Self::parse(padded, &mut problems)?.value);
        let shift =
            |(span, origin): (Range<usize>, _)| (span.start + offset..span.end + offset, origin);
        self.origins = origins.into_iter().map(shift).collect();
        problems.finish()
    }
}

impl<T> Document<T> {
    pub fn at(&self, text: &Text) -> Location {
        self.at_span(text.0.span())
    }

    pub fn at_span(&self, span: Range<usize>) -> Location {
        let origin = self
            .origins
            .iter()
            .find(|(known, _)| known.contains(&span.start));
        origin.map_or_else(|| self.source.at(span), |(_, origin)| origin.clone())
    }
}

impl<T> Deref for Document<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// A string value or key as typed, which knows its place in the file.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(transparent)]
pub struct Text(Spanned<String>);

impl Text {
    pub fn as_str(&self) -> &str {
        self.0.get_ref()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl std::borrow::Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        self
    }
}

impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self)
    }
}

impl JsonSchema for Text {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Text".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// A string that may be written as a bare whole number or boolean.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(inline, with = "Bare")]
pub struct Scalar(pub Text);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Bare {
    String(String),
    Integer(i64),
    Boolean(bool),
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<Bare>::deserialize(deserializer)?;
        let text = match spanned.get_ref() {
            Bare::String(text) => text.clone(),
            Bare::Integer(number) => number.to_string(),
            Bare::Boolean(truth) => truth.to_string(),
        };
        Ok(Self(Text(Spanned::new(spanned.span(), text))))
    }
}

/// A list of strings that may be written as its only one.
#[derive(Clone, Debug)]
pub struct OneOrMany(pub Vec<Text>);

impl<'de> Deserialize<'de> for OneOrMany {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<StringOr<Vec<Text>>>::deserialize(deserializer)?;
        let span = spanned.span();
        Ok(Self(match spanned.into_inner() {
            StringOr::String(text) => vec![Text(Spanned::new(span, text))],
            StringOr::Table(texts) => texts,
        }))
    }
}

impl JsonSchema for OneOrMany {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "OneOrMany".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Short::<Vec<Text>>::json_schema(generator)
    }
}

/// A table that may be written as its one main string: `"x"` for `{ name = "x" }`.
#[derive(Clone, Debug)]
pub struct Short<T>(pub T);

impl<'de, T: Deserialize<'de> + From<Text>> Deserialize<'de> for Short<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<StringOr<T>>::deserialize(deserializer)?;
        let span = spanned.span();
        Ok(Self(match spanned.into_inner() {
            StringOr::String(text) => Text(Spanned::new(span, text)).into(),
            StringOr::Table(table) => table,
        }))
    }
}

impl<T: JsonSchema> JsonSchema for Short<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Short{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({ "anyOf": [{ "type": "string" }, generator.subschema_for::<T>()] })
    }
}

/// An untagged enum would buffer the table and lose its spans.
enum StringOr<T> {
    String(String),
    Table(T),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for StringOr<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<T>(std::marker::PhantomData<T>);

        impl<'de, T: Deserialize<'de>> serde::de::Visitor<'de> for Visitor<T> {
            type Value = StringOr<T>;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a string or a table")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(StringOr::String(text.to_owned()))
            }

            fn visit_seq<A: serde::de::SeqAccess<'de>>(
                self,
                items: A,
            ) -> Result<Self::Value, A::Error> {
                T::deserialize(serde::de::value::SeqAccessDeserializer::new(items))
                    .map(StringOr::Table)
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(
                self,
                map: A,
            ) -> Result<Self::Value, A::Error> {
                T::deserialize(serde::de::value::MapAccessDeserializer::new(map))
                    .map(StringOr::Table)
            }
        }

        deserializer.deserialize_any(Visitor(std::marker::PhantomData))
    }
}
