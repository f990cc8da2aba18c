//! One difference between two releases.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde::Serialize;
use xship_package::model::Format;

/// The architecture of a change that every architecture of its package has.
pub const EVERY_ARCH: &str = "all";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Version,
    PackageRemoved,
    PackageAdded,
    FormatRemoved,
    FormatAdded,
    ArchRemoved,
    ArchAdded,
    Removed,
    Moved,
    Added,
    Type,
    Link,
    Setuid,
    Mode,
    Owner,
    Capabilities,
    Conffile,
    Unit,
    User,
    Script,
    Relation,
    Glibc,
    Library,
    Crate,
    License,
    Field,
    Content,
    Size,
}

impl Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What changed, without where.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Difference {
    pub kind: Kind,
    /// A file's path, or the name of a script, a user, a crate or the like.
    pub path: Option<String>,
    pub old: Option<String>,
    pub new: Option<String>,
    pub breaking: bool,
}

impl Difference {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            path: None,
            old: None,
            new: None,
            breaking: false,
        }
    }

    pub fn at(mut self, path: impl Display) -> Self {
        self.path = Some(path.to_string());
        self
    }

    pub fn between(mut self, old: Option<impl Display>, new: Option<impl Display>) -> Self {
        self.old = old.map(|it| it.to_string());
        self.new = new.map(|it| it.to_string());
        self
    }

    pub fn breaking_if(mut self, breaking: bool) -> Self {
        self.breaking = breaking;
        self
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// The same in every format, architecture and variant, so that one entry accepts them all.
    pub id: String,
    pub package: String,
    pub format: Format,
    pub arch: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    #[serde(flatten)]
    pub difference: Difference,
    /// The reason that the config gives for a breaking change.
    pub accepted: Option<String>,
}

impl Change {
    pub fn id_of(package: &str, difference: &Difference) -> String {
        match &difference.path {
            Some(path) => format!("{package}:{}:{path}", difference.kind),
            None => format!("{package}:{}", difference.kind),
        }
    }

    pub fn is_refused(&self) -> bool {
        self.difference.breaking && self.accepted.is_none()
    }
}

/// Each key whose values differ, with the value on each side.
pub fn differing<'a, K: Ord, V: PartialEq>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let both = keys
        .into_iter()
        .map(|key| (key, old.get(key), new.get(key)));
    both.filter(|(_, old, new)| old != new)
}

/// The name of a relation's first choice.
pub fn relation_name(relation: &str) -> &str {
    relation.split(' ').next().unwrap_or(relation)
}
