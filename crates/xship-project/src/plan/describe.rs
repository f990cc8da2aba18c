//! What a package says of itself, from the config or else from its crate.

use cargo_metadata::Package as Crate;
use xship_base::error::Error;
use xship_package::model::text::{collapse, fill, mailbox, one_line, without_dots};
use xship_package::model::{Meta, keyword};

use super::subject::Subject;
use crate::config::Text;

/// Both linters flag a longer line.
const WIDTH: usize = 79;
const LINE_BREAKS: [char; 6] = ['\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];

pub fn meta(subject: &Subject, programs: &[&str]) -> Meta {
    let Subject {
        scope,
        table,
        id,
        member,
        ..
    } = subject;
    let line = |text: &Option<Text>| scope.parse(text.as_ref()?, one_line);
    let from_crate = |pick: fn(&Crate) -> Option<&String>| {
        Some(collapse(pick(source_crate(subject)?)?)).filter(|text| !text.is_empty())
    };

    let crates = member.krate.and_then(|krate| krate.description.as_deref());
    let crates = crates.map(str::trim).filter(|text| !text.is_empty());
    let described = description(subject)
        .or(crates.map(str::to_owned))
        .map(|text| text.replace("\r\n", "\n").replace(LINE_BREAKS, "\n"))
        .filter(|text| !text.is_empty());
    // A file of its own is seldom written to open with a summary.
    let opening = crates
        .filter(|_| table.description_file.is_some())
        .or(described.as_deref());
    let summary = line(&table.summary).or_else(|| Some(first_sentence(opening?, id.name.as_str())));
    let summary = summary.unwrap_or_else(|| format!("The {} package", id.name));
    // Linters refuse a description that is empty or only repeats the summary.
    let description = described.filter(|text| {
        !collapse(text)
            .trim_end_matches('.')
            .eq_ignore_ascii_case(summary.trim_end_matches('.'))
    });
    let description = description.unwrap_or_else(|| match programs {
        [] => format!("This package holds the files of {}.", id.name),
        [program] => format!("This package installs the program {program}."),
        programs => format!(
            "This package installs the programs {}.",
            programs.join(", ")
        ),
    });
    let priorities =
        ["required", "important", "standard", "optional", "extra"].map(|name| (name, name));
    let priority = table
        .priority
        .as_ref()
        .and_then(|text| scope.parse(text, |text| keyword("priority", text, &priorities)));
    let default_section = id.format.manager().map_or("", |it| it.default_section());
    Meta {
        summary,
        description: wrap(&description),
        maintainer: maintainer(subject),
        vendor: line(&table.vendor),
        license: line(&table.license)
            .or_else(|| from_crate(|krate| krate.license.as_ref()))
            .unwrap_or("Unspecified".to_owned()),
        homepage: line(&table.homepage)
            .or_else(|| from_crate(|krate| krate.homepage.as_ref().or(krate.repository.as_ref()))),
        section: line(&table.section).unwrap_or(default_section.to_owned()),
        priority: priority.unwrap_or("optional").to_owned(),
        relations: Default::default(),
        changes: Vec::new(),
        source: None,
        fields: Vec::new(),
    }
}

fn description(subject: &Subject) -> Option<String> {
    let Subject { scope, table, .. } = subject;
    let Some(file) = &table.description_file else {
        return scope.text(table.description.as_ref()?);
    };
    if table.description.is_some() {
        let error = Error::new("the package has two descriptions");
        scope
            .planner
            .reject(file, error.help("keep `description` or `description-file`"));
    }
    let read = |path: &str| subject.if_present(path, || scope.planner.sources.text(path.into()));
    Some(without_dots(&scope.parse(file, read)??.text))
}

/// The crate to take authors and addresses from. A package with a version of its own and no crate
/// is someone else's work, which the workspace's licence does not cover.
pub fn source_crate<'a>(subject: &Subject<'a>) -> Option<&'a Crate> {
    let first = || subject.scope.planner.project.workspace.products().next();
    subject
        .member
        .krate
        .or_else(|| first().filter(|_| subject.table.version.is_none()))
}

fn maintainer(subject: &Subject) -> String {
    let Subject {
        scope,
        table,
        id,
        member,
        ..
    } = subject;
    let project = scope.planner.project;
    if let Some(text) = table
        .maintainer
        .as_ref()
        .or(project.config.release.maintainer.as_ref())
    {
        return scope.parse(text, mailbox).unwrap_or_default();
    }
    let author = member
        .krate
        .or(project.workspace.products().next())
        .and_then(|krate| krate.authors.first());
    author
        .and_then(|author| mailbox(&collapse(author)).ok())
        .unwrap_or_else(|| {
            if id.format.is_managed() {
                let warning = Error::new(format!(
                    "{} has no maintainer's address, so it gets a placeholder",
                    id.name
                ));
                scope.planner.warn(warning.help(
                    "set `release.maintainer`, or `authors` in Cargo.toml, to \"Name <address>\"",
                ));
            }
            let name = author
                .map(|author| collapse(&author.replace(['<', '>'], "")))
                .filter(|name| !name.is_empty());
            format!(
                "{} <nobody@unknown.invalid>",
                name.unwrap_or_else(|| format!("{} maintainers", id.name))
            )
        })
}

/// A summary as linters want it: short, with no full stop, and with no "NAME is a" before it.
fn first_sentence(description: &str, name: &str) -> String {
    let paragraph = collapse(description.split("\n\n").next().unwrap_or_default());
    let ends_sentence = |&(stop, _): &(usize, &str)| {
        let word = paragraph[..stop]
            .rsplit([' ', '('])
            .next()
            .unwrap_or_default();
        !["e.g", "i.e", "vs", "cf", "incl", "approx", "a.k.a"].contains(&word)
    };
    let end = paragraph.match_indices(". ").find(ends_sentence);
    let sentence = paragraph[..end.map_or(paragraph.len(), |(stop, _)| stop)].trim_end_matches('.');
    let openings =
        [" is an ", " is a ", " is the ", ": ", " - "].map(|verb| format!("{name}{verb}"));
    let opens = |opening: &&String| {
        sentence
            .get(..opening.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(opening))
    };
    let mut rest = sentence[openings.iter().find(opens).map_or(0, String::len)..].chars();
    let summary: String = rest
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(rest)
        .collect();
    match fill(&summary, WIDTH - 5).first() {
        Some(start) if summary.chars().count() > WIDTH => format!("{start} etc."),
        Some(_) => summary,
        None => format!("The {name} package"),
    }
}

/// Breaks the lines that are too long, and keeps the others and their indentation.
fn wrap(text: &str) -> String {
    let lines = text.lines().flat_map(|line| {
        let line: String = line
            .trim_end()
            .replace('\t', "    ")
            .chars()
            .filter(|c| !c.is_control())
            .collect();
        if line.chars().count() < WIDTH {
            vec![line]
        } else {
            fill(&line, WIDTH - 1)
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}
