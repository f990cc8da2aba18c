//! Relations between packages: parsed once, and spelled for each format.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::Serialize;
use xship_base::error::{Error, Result};

use super::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
    fn spelled(self, format: Format) -> &'static str {
        match (self, format) {
            (Self::Less, Format::Deb) => "<<",
            (Self::Greater, Format::Deb) => ">>",
            (Self::Less, _) => "<",
            (Self::Greater, _) => ">",
            (Self::AtMost, _) => "<=",
            (Self::Equal, _) => "=",
            (Self::AtLeast, _) => ">=",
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
    /// `adjust` sees each constraint before it is held to the format's rules.
    pub fn parse_list(
        text: &str,
        kind: RelationKind,
        format: Format,
        mut adjust: impl FnMut(&mut Constraint) -> Result<()>,
    ) -> Result<Vec<Self>> {
        let wrong = |why: &str| Error::new(format!("`{}` is not a relation: {why}", text.trim()));
        if format == Format::Rpm && text.trim().starts_with('(') {
            let allowed = kind.is_request() || kind == RelationKind::Conflicts;
            return match allowed && is_rich(text.trim()) {
                true => Ok(vec![Self::named(text.trim())]),
                false => Err(wrong("rpm does not take this rich dependency here")
                    .help("write it as `(a if b)`, on one line, and not in provides or replaces")),
            };
        }
        let mut relations = Vec::new();
        for item in text.trim().trim_end_matches(',').split(',') {
            let mut choices = Vec::new();
            for choice in item.split('|') {
                let mut constraint = Constraint::parse(choice.trim()).map_err(|why| {
                    wrong(why).help("write `name`, `name >= 1.2` or `one | other`")
                })?;
                adjust(&mut constraint)?;
                constraint.check(kind, format)?;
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

    pub fn spelled(&self, format: Format) -> String {
        let choices: Vec<String> = self
            .0
            .iter()
            .map(|constraint| match (&constraint.version, format) {
                (None, _) => constraint.name.clone(),
                (Some((op, version)), Format::Deb) => {
                    format!("{} ({} {version})", constraint.name, op.spelled(format))
                }
                (Some((op, version)), _) => {
                    format!("{} {} {version}", constraint.name, op.spelled(format))
                }
            })
            .collect();
        match (format, choices.len()) {
            (Format::Rpm, 2..) => format!("({})", choices.join(" or ")),
            _ => choices.join(" | "),
        }
    }
}

/// Whether the text is one balanced group on one line.
fn is_rich(text: &str) -> bool {
    let mut depth = 0;
    text.len() > 2
        && text.char_indices().all(|(index, c)| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            !c.is_control() && (depth == 0) == (index + 1 == text.len())
        })
}

impl Constraint {
    /// Whether a package of the right name meets it at this version.
    pub fn admits(&self, format: Format, version: &str) -> bool {
        self.version.as_ref().is_none_or(|(op, bound)| {
            // rpm compares the revision only if the relation has one.
            let version = match version.rsplit_once('-') {
                Some((bare, _)) if format == Format::Rpm && !bound.contains('-') => bare,
                _ => version,
            };
            let order = super::version::compare(format, version, bound);
            match op {
                Op::Less => order.is_lt(),
                Op::AtMost => order.is_le(),
                Op::Equal => order.is_eq(),
                Op::AtLeast => order.is_ge(),
                Op::Greater => order.is_gt(),
            }
        })
    }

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

    fn check(&self, kind: RelationKind, format: Format) -> Result<()> {
        let name = &self.name;
        let legal = match format {
            Format::Deb => {
                let (bare, qualifier) = name.split_once(':').unwrap_or((name, "any"));
                [bare, qualifier].iter().all(|word| {
                    word.starts_with(|c: char| c.is_ascii_alphanumeric())
                        && word.chars().all(|c| {
                            c.is_ascii_lowercase() || c.is_ascii_digit() || "+-.".contains(c)
                        })
                }) && !qualifier.contains(['+', '.'])
            }
            _ => {
                name.starts_with(|c: char| c.is_ascii_alphanumeric() || "_/".contains(c))
                    && name.chars().all(|c| c.is_ascii_graphic())
                    && name.matches('(').count() == name.matches(')').count()
            }
        };
        if !legal {
            return Err(Error::new(format!("`{name}` is not a name that a {format} can refer to"))
                .help("Debian's names are a-z, 0-9, `+`, `-` and `.`; a name that only one format knows belongs under `deb.` or `rpm.`"));
        }
        let Some((op, version)) = &self.version else {
            return Ok(());
        };
        if kind == RelationKind::Provides && *op != Op::Equal {
            return Err(
                Error::new(format!("a package cannot provide a range of `{name}`"))
                    .help("use `=`, or no version"),
            );
        }
        if !is_version(version, format) {
            return Err(Error::new(format!("`{version}` is not a version that a {format} can refer to"))
                .help("write [EPOCH:]VERSION[-REVISION], starting with a digit, with `~` before a pre-release"));
        }
        Ok(())
    }
}

fn is_version(text: &str, format: Format) -> bool {
    let (epoch, rest) = text.split_once(':').unwrap_or(("0", text));
    let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, "0"));
    let extra = if format == Format::Deb {
        ".+~-"
    } else {
        ".+~_^"
    };
    epoch.bytes().all(|byte| byte.is_ascii_digit())
        && epoch.parse::<i32>().is_ok()
        && upstream.starts_with(|c: char| c.is_ascii_digit())
        && !revision.is_empty()
        && upstream
            .chars()
            .chain(revision.chars())
            .all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
}

impl Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Format::Tar))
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

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;

    use super::*;

    fn spelled(text: &str, format: Format) -> Result<String> {
        let relations = Relation::parse_list(text, RelationKind::Depends, format, |_| Ok(()))?;
        Ok(relations
            .iter()
            .map(|relation| relation.spelled(format))
            .collect::<Vec<_>>()
            .join(", "))
    }

    #[test]
    fn each_format_gets_its_own_spelling() {
        for (text, deb, rpm) in [
            ("x > 1.3", "x (>> 1.3)", "x > 1.3"),
            (" x(<<1:2~rc1-3) ", "x (<< 1:2~rc1-3)", "x < 1:2~rc1-3"),
            ("x (>= 1.3), y,", "x (>= 1.3), y", "x >= 1.3, y"),
            ("a | b=2", "a | b (= 2)", "(a or b = 2)"),
        ] {
            assert_eq!(spelled(text, Format::Deb).unwrap(), deb);
            assert_eq!(spelled(text, Format::Rpm).unwrap(), rpm);
        }
        for text in [
            "libz.so.1()(64bit)",
            "/bin/sh",
            "perl(A::B) >= 2",
            "(a if (b or c))",
        ] {
            assert_eq!(spelled(text, Format::Rpm).unwrap(), text);
            assert!(spelled(text, Format::Deb).is_err(), "{text}");
        }
    }

    #[test]
    fn refuses_what_no_format_reads() {
        for text in [
            "",
            "x 1.0",
            "x => 1",
            "x >=",
            "x (>= 1",
            "a |",
            "x = v1",
            "x\nEssential: yes",
            "(a) (b)",
        ] {
            assert!(
                spelled(text, Format::Deb).is_err() && spelled(text, Format::Rpm).is_err(),
                "{text:?}"
            );
        }
    }

    proptest! {
        #![proptest_config(xship_base::testing::seeded(200))]
        #[test]
        #[ignore = "needs dpkg"]
        fn dpkg_reads_back_whatever_is_accepted(text in r"[ab][a+.:_-]{0,2}( ?\(?[<>=]{1,2} ?[01][01a:~.+_-]{0,4}\)?)?( \| c)?") {
            if let Ok(field) = spelled(&text, Format::Deb) {
                let root = tempfile::tempdir().unwrap();
                let stanza = format!("Package: p\nStatus: install ok installed\nVersion: 1\nArchitecture: all\nMaintainer: m\nDescription: d\nDepends: {field}\n");
                std::fs::write(root.path().join("status"), stanza).unwrap();
                let read = Command::new("dpkg-query").arg("--admindir").arg(root.path()).args(["-W", "p"]).output().unwrap();
                prop_assert!(read.status.success() && read.stderr.is_empty(), "{field}: {read:?}");
                prop_assert_eq!(spelled(&field, Format::Deb).unwrap(), field);
            }
        }
    }
}
