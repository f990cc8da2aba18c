//! What `inspect` prints.

use indicatif::HumanBytes;
use xship_package::read::{Contents, Found, MemberKind};

use super::printable::printable;
use crate::checking::survey::Surveyed;
use crate::cli::console::table;

/// Scripts and crates are counted, and shown whole only if `verbose`.
pub fn text(packages: &[Surveyed], verbose: bool) -> String {
    let each = packages.iter().map(|package| {
        let (name, version, arch) = (package.name(), package.version(), package.arch());
        let file = package.file.file_name().unwrap_or_default();
        let title = format!("{name} {version} ({}, {arch}) in {file}", package.format);
        let contents = &package.contents;
        let files: Vec<_> = contents
            .files
            .iter()
            .map(|it| file_row(contents, it))
            .collect();
        let mut body = format!(
            "{}\n{}",
            table(&facts(contents, verbose), &[]),
            table(&files, &[2])
        );
        for (name, script) in contents.description.scripts.iter().filter(|_| verbose) {
            let interpreter = script.interpreter.iter().map(|it| format!(" ({it})"));
            body += &format!(
                "\n{}:\n",
                printable(&(name.clone() + &interpreter.collect::<String>()))
            );
            body.extend(
                script
                    .text
                    .lines()
                    .map(|it| format!("  | {}\n", printable(it))),
            );
        }
        let lines = body
            .lines()
            .map(|line| format!("  {line}").trim_end().to_owned() + "\n");
        format!("{}\n{}", printable(&title), lines.collect::<String>())
    });
    each.collect::<Vec<_>>().join("\n")
}

fn facts(contents: &Contents, verbose: bool) -> Vec<Vec<String>> {
    let (description, programs) = (&contents.description, &contents.programs);
    let list = |items: Vec<String>| items.join(", ");
    let mut facts: Vec<_> = description.fields.clone().into_iter().collect();
    let relations = description.relations.iter();
    facts.extend(relations.map(|(kind, all)| (kind.to_string(), all.join(", "))));
    let crates = programs.crates.iter();
    let crates = crates.flat_map(|(name, all)| all.iter().map(move |it| format!("{name} {it}")));
    let crates: Vec<_> = crates.collect();
    let crates = if verbose || crates.is_empty() {
        list(crates)
    } else {
        crates.len().to_string()
    };
    let license = description
        .license
        .clone()
        .filter(|_| !description.fields.contains_key("License"));
    let derived = [
        ("license", license.unwrap_or_default()),
        (
            "scripts",
            list(description.scripts.keys().cloned().collect()),
        ),
        ("users", list(contents.users.iter().cloned().collect())),
        (
            "glibc",
            programs.glibc.map(|it| it.to_string()).unwrap_or_default(),
        ),
        (
            "libraries",
            list(programs.libraries.iter().cloned().collect()),
        ),
        ("crates", crates),
        ("size", HumanBytes(contents.installed_size()).to_string()),
    ];
    facts.extend(derived.map(|(name, value)| (name.to_owned(), value)));
    let mut rows = Vec::new();
    for (mut name, value) in facts {
        for line in value.lines().take(if verbose { usize::MAX } else { 1 }) {
            rows.push(vec![printable(&std::mem::take(&mut name)), printable(line)]);
        }
    }
    rows
}

fn file_row(contents: &Contents, Found { member, .. }: &Found) -> Vec<String> {
    let mut name = member.path.clone();
    name += &match &member.kind {
        MemberKind::File => String::new(),
        MemberKind::Folder => "/".to_owned(),
        MemberKind::Link(target) => format!(" -> {target}"),
        MemberKind::HardLink(target) => format!(" = {target}"),
        other => format!("  ({})", other.name()),
    };
    let conffile = contents.description.conffiles.get(&member.path);
    name.extend(conffile.map(|it| format!("  ({it})")));
    name.extend(member.caps.iter().map(|it| format!("  ({it})")));
    let size = (member.kind == MemberKind::File).then(|| member.size.to_string());
    vec![
        format!("{:04o}", member.mode),
        printable(&format!("{}:{}", member.owner, member.group)),
        size.unwrap_or_default(),
        printable(&name),
    ]
}
