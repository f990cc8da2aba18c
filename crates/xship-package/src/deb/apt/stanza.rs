//! One paragraph of `Name: value` fields, as deb822(5) has them.

use xship_base::error::{Error, Result};

use crate::model::{Relation, RelationKind};

#[derive(Clone, Copy)]
pub struct Stanza<'a>(pub &'a str);

impl<'a> Stanza<'a> {
    /// Each paragraph of a file.
    pub fn all(text: &'a str) -> impl Iterator<Item = Self> {
        let paragraphs = text.split("\n\n").map(str::trim);
        paragraphs.filter(|it| !it.is_empty()).map(Self)
    }

    /// A field's value with its continuation lines. It is empty if there is no such field.
    pub fn get(self, name: &str) -> &'a str {
        let mut offset = 0;
        let mut lines = self.0.split_inclusive('\n');
        while let Some(line) = lines.next() {
            if line.as_bytes().get(name.len()) == Some(&b':')
                && line.as_bytes()[..name.len()].eq_ignore_ascii_case(name.as_bytes())
            {
                let more = lines.take_while(|line| line.starts_with([' ', '\t']));
                let end = offset + line.len() + more.map(str::len).sum::<usize>();
                return self.0[offset + name.len() + 1..end].trim();
            }
            offset += line.len();
        }
        ""
    }

    /// The source package's name, and its version.
    pub fn source(self) -> (&'a str, &'a str) {
        let field = self.get("Source");
        match field.split_once('(') {
            Some((name, version)) => (name.trim(), version.trim_end_matches(')').trim()),
            None if field.is_empty() => (self.get("Package"), self.get("Version")),
            None => (field, self.get("Version")),
        }
    }

    /// The relations in these fields, in order, with `:any` and `:native` taken off their names.
    pub fn relations(self, fields: &[&str]) -> Result<Vec<Relation>> {
        let mut all = Vec::new();
        for field in fields.iter().filter(|field| !self.get(field).is_empty()) {
            let own = format!(":{}", self.get("Architecture"));
            let parsed = Relation::parse_list(self.get(field), RelationKind::Depends, |it| {
                for qualifier in [":any", ":native", &own] {
                    if let Some(bare) = it.name.strip_suffix(qualifier) {
                        it.name = bare.to_owned();
                    }
                }
                Ok(())
            });
            all.extend(parsed.map_err(|error| {
                let name = self.get("Package");
                Error::new(format!("cannot read the {field} of {name}: {error}"))
                    .help("tell the repository's maintainers")
            })?);
        }
        Ok(all)
    }

    /// What must be installed with the package.
    pub fn depends(self) -> Result<Vec<Relation>> {
        self.relations(&["Pre-Depends", "Depends"])
    }
}
