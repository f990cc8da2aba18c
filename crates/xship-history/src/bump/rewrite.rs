//! Replaces strings in a TOML file where they stand, so that every other byte is kept.

use std::ops::Range;

use camino::Utf8Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use xship_base::error::{Context, Result};
use xship_base::files::{self, TEXT_LIMIT};

use crate::transaction::Edit;

pub type Node<'a> = Spanned<DeValue<'a>>;

#[derive(Default)]
pub struct Replacements(Vec<(Range<usize>, String)>);

impl Replacements {
    /// `text` must need no escapes.
    pub fn set<T>(&mut self, node: &Spanned<T>, text: impl ToString) {
        self.0.push((node.span(), text.to_string()));
    }

    /// Returns `None` if the replacements leave the text as it is.
    pub fn apply(mut self, path: &Utf8Path, old: &str) -> Option<Edit> {
        self.0.sort_by_key(|(span, _)| span.start);
        let (mut text, mut done) = (String::new(), 0);
        for (span, value) in self.0 {
            let quote = if old[span.start..].starts_with('\'') {
                '\''
            } else {
                '"'
            };
            text += &format!("{}{quote}{value}{quote}", &old[done..span.start]);
            done = span.end;
        }
        text += &old[done..];
        (text != old).then(|| Edit {
            path: path.to_owned(),
            text,
        })
    }
}

/// The file with the replacements that `choose` asks for, if that changes it.
pub fn rewrite(
    path: &Utf8Path,
    choose: impl FnOnce(&Node, &mut Replacements),
) -> Result<Option<Edit>> {
    let old = files::read_exact_text("/".into(), path, TEXT_LIMIT)?;
    let table = DeTable::parse(&old).context(|| format!("cannot read {path}"))?;
    let mut replacements = Replacements::default();
    choose(
        &Spanned::new(table.span(), DeValue::Table(table.into_inner())),
        &mut replacements,
    );
    Ok(replacements.apply(path, &old))
}

pub fn get<'a, 'b>(node: &'a Node<'b>, keys: &[&str]) -> Option<&'a Node<'b>> {
    keys.iter()
        .try_fold(node, |node, &key| node.get_ref().get(key))
}

pub fn string<'a, 'b>(node: &'a Node<'b>, keys: &[&str]) -> Option<(&'a Node<'b>, &'a str)> {
    let node = get(node, keys)?;
    Some((node, node.get_ref().as_str()?))
}

/// The keys and values of the table under `keys`.
pub fn entries<'a, 'b>(node: &'a Node<'b>, keys: &[&str]) -> Vec<(&'a str, &'a Node<'b>)> {
    match get(node, keys).map(Spanned::get_ref) {
        Some(DeValue::Table(table)) => table
            .iter()
            .map(|(key, it)| (&**key.get_ref(), it))
            .collect(),
        _ => Vec::new(),
    }
}
