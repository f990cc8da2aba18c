//! build/pins.toml: the one place where versions live.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{OneOrMany, Root, Short, Text};

/// The one top-level key that is not a pin.
const IMAGE_FILES: &str = "image-files";

/// The pins by name, and the files whose image references must be pinned.
#[derive(Debug, Default)]
pub struct Pins(pub BTreeMap<Text, Pin>, Vec<Text>);

impl Root for Pins {}

impl Pins {
    pub const PATH: &str = "build/pins.toml";

    pub fn version(&self, name: &str) -> Option<&Text> {
        self.0.get(name).map(|pin| &pin.version)
    }

    pub fn image_files(&self) -> &[Text] {
        &self.1
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Pin {
    /// The pinned version.
    pub version: Text,
    /// The other places that name this version.
    #[serde(default)]
    pub refs: Vec<Ref>,
    /// Where to fetch `{{ downloads.NAME }}`. It may hold `{{ version }}` and `{{ arch }}`. A list
    /// is tried in order.
    pub url: Option<OneOrMany>,
    /// The address's own name for an architecture, where it differs from xship's.
    #[serde(default)]
    pub arch_names: BTreeMap<Text, Text>,
    /// Whether the download is a tar or zip archive to unpack. Default: false.
    #[serde(default)]
    pub unpack: bool,
    /// The download's SHA-256, or a table of them by architecture. `xship lock` records it.
    pub sha256: Option<Short<Checksums>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(from = "BTreeMap<Text, Text>")]
#[schemars(inline)]
pub enum Checksums {
    One(Text),
    ByArch(BTreeMap<Text, Text>),
}

impl From<Text> for Checksums {
    fn from(text: Text) -> Self {
        Self::One(text)
    }
}

impl From<BTreeMap<Text, Text>> for Checksums {
    fn from(table: BTreeMap<Text, Text>) -> Self {
        Self::ByArch(table)
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ref {
    /// A file, folder or glob.
    pub path: Text,
    /// Literal text around `{{ version }}`, or around `{{ major }}`, `{{ minor }}` and `{{ patch
    /// }}`.
    #[serde(rename = "match")]
    pub pattern: Text,
}

/// `#[serde(flatten)]` would buffer the pins and lose their spans.
impl<'de> Deserialize<'de> for Pins {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Keys;

        impl<'de> Visitor<'de> for Keys {
            type Value = Pins;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a table of pins")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Pins, A::Error> {
                let mut pins = Pins::default();
                while let Some(key) = map.next_key::<Text>()? {
                    if key.as_str() == IMAGE_FILES {
                        pins.1 = map.next_value()?;
                    } else {
                        pins.0.insert(key, map.next_value()?);
                    }
                }
                Ok(pins)
            }
        }

        deserializer.deserialize_map(Keys)
    }
}

impl JsonSchema for Pins {
    fn schema_name() -> Cow<'static, str> {
        "Pins".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({
            "description": "Pinned versions, by name.",
            "type": "object",
            "properties": {
                IMAGE_FILES: {
                    "description": "Files, folders or globs in which an image with no tag, or \
                                    with `:latest`, is an error.",
                    "type": "array",
                    "items": { "type": "string" },
                },
            },
            "additionalProperties": generator.subschema_for::<Pin>(),
        })
    }
}
