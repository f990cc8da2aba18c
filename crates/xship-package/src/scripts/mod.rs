//! Turns users, services and hooks into the scripts of a deb or an rpm. It does no I/O.

mod deb;
mod fragments;
mod rpm;
mod shell;
mod steps;

use std::collections::BTreeMap;

use crate::model::{
    Entry, Format, Identity, Interpreter, Kind, Lifecycle, Relation, Script, Scriptlet, Slot, User,
};
use shell::Shell;
use steps::Steps;

const DEBCONF: &str = "/usr/share/debconf/confmodule";

pub fn generate<C>(
    id: &Identity,
    lifecycle: &Lifecycle,
    entries: &[Entry<C>],
) -> BTreeMap<Slot, Scriptlet> {
    let steps = Steps::new(id, lifecycle, entries);
    let scriptlet = |slot: Slot| {
        let mut shell = Shell::default();
        match id.format {
            Format::Deb => deb::fill(slot, &steps, &mut shell),
            _ => rpm::fill(slot, &steps, &mut shell),
        }
        let mut needs: Vec<Relation> = shell
            .scripts()
            .flat_map(|script| script_needs(script, id.format))
            .collect();
        needs.extend(steps.needs(slot));
        let own = lifecycle.own_scripts.get(&slot);
        let (interpreter, text) = match (own, shell.len()) {
            (None, 0) => return None,
            (Some(own), _) if steps.go_inside(slot) => {
                needs.extend(script_needs(own, id.format));
                (
                    own.interpreter.clone(),
                    shell.render_inside(&standalone(own), id),
                )
            }
            // Planning has made sure that no step which the config asks for is lost.
            (Some(own), count) if count == 1 || own.stands_alone() => {
                (own.interpreter.clone(), standalone(own))
            }
            _ => {
                if id.format == Format::Rpm {
                    needs.extend(shell.tool_packages().into_iter().map(Relation::named));
                }
                (Interpreter::sh(), shell.render(id))
            }
        };
        Some((
            slot,
            Scriptlet {
                interpreter,
                text,
                flags: own.map(|own| own.flags.clone()).unwrap_or_default(),
                needs,
            },
        ))
    };
    Slot::all(id.format)
        .iter()
        .filter_map(|&(_, slot)| scriptlet(slot))
        .collect()
}

/// A format's own script that nothing is added to ships as it is.
fn standalone(script: &Script) -> String {
    match script.text.trim_start() {
        text if text.starts_with("#!") => text.to_owned(),
        _ if script.interpreter.0 != Interpreter::sh().0 => script.text.clone(),
        _ => format!("#!/bin/sh\n{}", script.text),
    }
}

fn script_needs(script: &Script, format: Format) -> impl Iterator<Item = Relation> {
    let debconf = (format == Format::Deb && script.text.contains(DEBCONF))
        .then(|| Relation::any_of(&["debconf", "debconf-2.0"]));
    interpreter_need(&script.interpreter, format)
        .into_iter()
        .chain(debconf)
}

/// What brings an interpreter, where that is known. Debian always has sh, bash, awk and perl.
pub fn interpreter_need(interpreter: &Interpreter, format: Format) -> Option<Relation> {
    let language = interpreter.language();
    match (format, language) {
        (Format::Deb, "python3" | "ruby" | "zsh" | "gawk" | "fish") => {
            Some(Relation::named(language))
        }
        (Format::Rpm, "sh") => Some(Relation::named("/bin/sh")),
        (Format::Rpm, "bash" | "perl" | "python3" | "ruby" | "zsh" | "awk" | "gawk" | "fish") => {
            let by_env = interpreter.program().ends_with("/env");
            Some(Relation::named(if by_env {
                format!("/usr/bin/{language}")
            } else {
                interpreter.program().to_owned()
            }))
        }
        _ => None,
    }
}

/// The text of a sysusers.d file.
pub fn sysusers(users: &[User]) -> String {
    let field = |text: Option<&str>| {
        text.map_or("-".to_owned(), |text| {
            format!("\"{}\"", text.replace('%', "%%"))
        })
    };
    let mut lines = Vec::new();
    for User {
        name,
        uid,
        group,
        groups,
        home,
        shell,
        description,
    } in users
    {
        let mut ids = uid.map_or("-".to_owned(), |uid| uid.to_string());
        if group != name {
            lines.push(format!("g {group} -\n"));
            ids = format!("{ids}:{group}");
        }
        let [home, shell] =
            [home, shell].map(|path| field(path.as_ref().map(|path| path.as_str())));
        lines.push(format!(
            "u {name} {ids} {} {home} {shell}\n",
            field(Some(description))
        ));
        lines.extend(groups.iter().map(|group| format!("m {name} {group}\n")));
    }
    lines.concat()
}

/// The text of a tmpfiles.d file, which makes the folders and links again at each boot.
pub fn tmpfiles(entries: &[Entry<()>]) -> String {
    let escaped = |text: &str| text.replace('\\', "\\\\").replace('%', "%%");
    let line = |Entry { path, kind, access }: &Entry<()>| {
        let mut path = escaped(path.as_str());
        if path.contains([' ', '"', '\'', '\\']) {
            path = format!("\"{}\"", path.replace('"', "\\\""));
        }
        match kind {
            Kind::Link(target) => format!("L {path} - - - - {}\n", escaped(target)),
            _ => format!(
                "d {path} {} {} {} -\n",
                access.mode, access.owner, access.group
            ),
        }
    };
    entries.iter().map(line).collect()
}
