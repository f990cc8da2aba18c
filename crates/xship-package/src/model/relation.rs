//! Relations between packages: parsed once, and spelled for each format.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use xship_base::error::{Error, Result};

use super::format::Format;
use super::version::Scanner;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RelationKind {
    PreDepends,
    Depends,
    Recommends,
    Suggests,
    Enhances,
    Supplements,
    Conflicts,
    Breaks,
    Replaces,
    Provides,
}

impl Display for RelationKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl RelationKind {
    /// Whether it asks for another package, and so may offer a choice.
    pub fn is_request(self) -> bool {
        self <= Self::Supplements
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Op {
    Less,
    AtMost,
    Equal,
    AtLeast,
    Greater,
}

impl Op {
    pub fn symbol(self) -> &'static str {
        ["<", "<=", "=", ">=", ">"][self as usize]
    }

    /// Whether a version that compares so with the bound meets it.
    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Equal => order.is_eq(),
            Self::AtLeast => order.is_ge(),
            Self::Greater => order.is_gt(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Constraint {
    pub name: String,
    pub version: Option<(Op, String)>,
}

/// One package, or a choice among several.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Relation(pub Vec<Constraint>);

impl Relation {
    pub fn named(name: impl Into<String>) -> Self {
        Self(vec![Constraint {
            name: name.into(),
            version: None,
        }])
    }

    pub fn any_of(names: &[&str]) -> Self {
        Self(
            names
                .iter()
                .map(|&name| Constraint {
                    name: name.to_owned(),
                    version: None,
                })
                .collect(),
        )
    }

    pub fn versioned(name: impl Into<String>, op: Op, version: impl Into<String>) -> Self {
        Self(vec![Constraint {
            name: name.into(),
            version: Some((op, version.into())),
        }])
    }

    /// Reads `a`, `a >= 1`, `a (>= 1)` or `a | b`, and several of them between commas.
    ///
    /// `check` may change each constraint, and holds it to the format's rules.
    pub fn parse_list(
        text: &str,
        kind: RelationKind,
        mut check: impl FnMut(&mut Constraint) -> Result<()>,
    ) -> Result<Vec<Self>> {
        let wrong = |why: &str| Error::new(format!("`{}` is not a relation: {why}", text.trim()));
        let mut relations = Vec::new();
        for item in text.trim().trim_end_matches(',').split(',') {
            let mut choices = Vec::new();
            for choice in item.split('|') {
                let mut constraint = Constraint::parse(choice.trim()).map_err(|why| {
                    wrong(why).help("write `name`, `name >= 1.2` or `one | other`")
                })?;
                check(&mut constraint)?;
                let is_range = constraint
                    .version
                    .as_ref()
                    .is_some_and(|(op, _)| *op != Op::Equal);
                if kind == RelationKind::Provides && is_range {
                    let message =
                        format!("a package cannot provide a range of `{}`", constraint.name);
                    return Err(Error::new(message).help("use `=`, or no version"));
                }
                choices.push(constraint);
            }
            if choices.len() > 1 && !kind.is_request() {
                return Err(
                    wrong("only depends and its weaker kinds may offer a choice")
                        .help("list each package on its own"),
                );
            }
            relations.push(Self(choices));
        }
        Ok(relations)
    }
}

impl Constraint {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let Some(start) = text.find(['<', '>', '=']) else {
            return match text {
                "" => Err("a name is missing"),
                _ if text.contains(char::is_whitespace) => {
                    Err("a version needs an operator before it")
                }
                _ => Ok(Self {
                    name: text.to_owned(),
                    version: None,
                }),
            };
        };
        let (mut name, mut rest) = (text[..start].trim_end(), &text[start..]);
        if let Some(bare) = name.strip_suffix('(') {
            (name, rest) = (
                bare.trim_end(),
                rest.strip_suffix(')').ok_or("a `)` is missing")?,
            );
        }
        let version = rest.trim_start_matches(['<', '>', '=']);
        let op = match &rest[..rest.len() - version.len()] {
            "<" | "<<" => Op::Less,
            "<=" => Op::AtMost,
            "=" | "==" => Op::Equal,
            ">=" => Op::AtLeast,
            ">" | ">>" => Op::Greater,
            _ => return Err("the operator must be <, <=, =, >= or >"),
        };
        if name.is_empty() || version.trim().is_empty() {
            return Err("an operator needs a name before it and a version after it");
        }
        Ok(Self {
            name: name.to_owned(),
            version: Some((op, version.trim().to_owned())),
        })
    }

    /// Refuses a name that is not legal in a format, or a version with other characters than
    /// `extra`.
    pub fn check(&self, format: Format, is_legal_name: bool, extra: &str) -> Result<()> {
        let wrong = |text: &str, what: &str| {
            Error::new(format!(
                "`{text}` is not a {what} that a {format} can refer to"
            ))
        };
        if !is_legal_name {
            return Err(wrong(&self.name, "name").help(
                "Debian's names are a-z, 0-9, `+`, `-` and `.`; a name that only one format knows \
                 belongs under `deb.` or `rpm.`",
            ));
        }
        match &self.version {
            Some((_, version)) if !Scanner::is_version(version, extra) => {
                Err(wrong(version, "version").help(
                    "write [EPOCH:]VERSION[-REVISION], starting with a digit, with `~` before a \
                     pre-release",
                ))
            }
            _ => Ok(()),
        }
    }
}

/// A package's relations, each once, in the order given.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Relations(BTreeMap<RelationKind, Vec<Relation>>);

impl Relations {
    pub fn add(&mut self, kind: RelationKind, relation: Relation) {
        let list = self.0.entry(kind).or_default();
        if !list.contains(&relation) {
            list.push(relation);
        }
    }

    /// Adds an automatic relation, unless the config already says something of that package.
    pub fn add_unless_named(&mut self, kind: RelationKind, relation: Relation) {
        let name = &relation.0[0].name;
        if !self.mentions(kind, name) && !self.mentions(RelationKind::PreDepends, name) {
            self.add(kind, relation);
        }
    }

    /// Takes out the relations of a kind that `pick` accepts.
    pub fn extract(
        &mut self,
        kind: RelationKind,
        pick: impl Fn(&Relation) -> bool,
    ) -> Vec<Relation> {
        let list = self.0.entry(kind).or_default();
        let picked = list.extract_if(.., |relation| pick(relation)).collect();
        self.0.retain(|_, list| !list.is_empty());
        picked
    }

    pub fn of(&self, kind: RelationKind) -> &[Relation] {
        self.0.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (RelationKind, &[Relation])> {
        self.0.iter().map(|(kind, list)| (*kind, list.as_slice()))
    }

    pub fn mentions(&self, kind: RelationKind, name: &str) -> bool {
        self.of(kind)
            .iter()
            .flat_map(|relation| &relation.0)
            .any(|constraint| constraint.name == name)
    }
}
