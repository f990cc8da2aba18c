//! Reads an rpm's relations back from its entries in an index, which have one element a line.

use crate::index::{Listing, Offered};
use crate::model::{Constraint, Op, Relation};

const OPERATORS: [(&str, Op); 5] = [
    ("LT", Op::Less),
    ("LE", Op::AtMost),
    ("EQ", Op::Equal),
    ("GE", Op::AtLeast),
    ("GT", Op::Greater),
];

pub fn needs(listing: &Listing) -> Vec<Relation> {
    let relations = |entry: Constraint| {
        if entry.name.starts_with('(') {
            rich(&entry.name)
        } else {
            vec![Relation(vec![entry])]
        }
    };
    entries(listing, "requires").flat_map(relations).collect()
}

pub fn offers(listing: &Listing) -> Vec<(String, Offered)> {
    let provided = entries(listing, "provides").map(|it| match it.version {
        Some((Op::Equal, version)) => (it.name, Offered::Version(version)),
        _ => (it.name, Offered::AnyVersion),
    });
    let files = listing.entry("filelists").lines().filter_map(|line| {
        let (_, path) = line.strip_suffix("</file>")?.split_once('>')?;
        Some((unescape(path), Offered::AnyVersion))
    });
    provided.chain(files).collect()
}

fn entries<'a>(listing: &'a Listing, kind: &str) -> impl Iterator<Item = Constraint> + use<'a> {
    let list = listing
        .entry("primary")
        .split_once(&format!("<rpm:{kind}>\n"));
    let lines = list.map_or("", |(_, rest)| rest).lines();
    lines.map_while(|line| {
        let attribute = |name: &str| {
            let (_, rest) = line.split_once(&format!(" {name}=\""))?;
            Some(unescape(rest.split_once('"')?.0))
        };
        let version = attribute("flags").and_then(|flags| {
            let (_, op) = OPERATORS.into_iter().find(|(name, _)| *name == flags)?;
            let release = attribute("rel").map_or(String::new(), |it| format!("-{it}"));
            Some((
                op,
                format!("{}:{}{release}", attribute("epoch")?, attribute("ver")?),
            ))
        });
        Some(Constraint {
            name: attribute("name")?,
            version,
        })
    })
}

/// `(a or b)` is a choice. In any other rich dependency, each package counts as needed, except in a
/// condition such as that of `(a if b)`.
fn rich(text: &str) -> Vec<Relation> {
    let mut constraints: Vec<Constraint> = Vec::new();
    let (mut is_choice, mut in_condition) = (true, false);
    let mut words = text.split_whitespace().map(without_grouping);
    while let Some(word) = words.next() {
        let operator = OPERATORS.into_iter().find(|(_, op)| op.symbol() == word);
        match word {
            "" | "or" => {}
            "and" | "with" | "else" | "if" | "unless" | "without" => {
                is_choice = false;
                in_condition = matches!(word, "if" | "unless" | "without");
            }
            _ if in_condition => {}
            _ => match operator.zip(constraints.last_mut()) {
                Some(((_, op), last)) => last.version = words.next().map(|it| (op, it.to_owned())),
                None => constraints.push(Constraint {
                    name: word.to_owned(),
                    version: None,
                }),
            },
        }
    }
    if is_choice {
        return vec![Relation(constraints)];
    }
    constraints
        .into_iter()
        .map(|it| Relation(vec![it]))
        .collect()
}

/// A name may have parentheses of its own, as `libz.so.1()(64bit)` has.
fn without_grouping(word: &str) -> &str {
    let word = word.trim_start_matches('(');
    let extra = word
        .matches(')')
        .count()
        .saturating_sub(word.matches('(').count());
    word.get(..word.len() - extra).unwrap_or(word)
}

fn unescape(text: &str) -> String {
    let text = text.replace("&lt;", "<").replace("&gt;", ">");
    text.replace("&quot;", "\"").replace("&amp;", "&")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rpm::relations::spell;

    #[test]
    fn a_rich_dependency_yields_the_packages_that_it_can_ask_for() {
        for (text, expected) in [
            ("(a or b >= 1:2-3)", &["(a or b >= 1:2-3)"][..]),
            ("(a >= 1 with a < 2)", &["a >= 1", "a < 2"]),
            (
                "(libz.so.1()(64bit) if (b > 1 or c) else d(x))",
                &["libz.so.1()(64bit)", "d(x)"],
            ),
        ] {
            assert_eq!(rich(text).iter().map(spell).collect::<Vec<_>>(), expected);
        }
    }
}
