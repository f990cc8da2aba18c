//! Reads a format's own scripts and control files: those under debs/ and rpms/, and in `scripts`.

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Result, Source, closest};
use xship_base::files::{self, TEXT_LIMIT};
use xship_package::model::text::one_line;
use xship_package::model::{
    Format, Interpreter, Lifecycle, PackageName, Role, Script, ScriptFlag, Slot, keyword,
};

use super::Origin;
use super::contents::Contents;
use super::members::Member;
use super::quoting::Syntax;
use super::scope::Planner;
use super::spec::Subject;
use crate::config::Text;
use crate::config::package::OwnScript;

/// The files beside a deb's scripts that go into its control archive as they are.
const CONTROL_FILES: [&str; 4] = ["triggers", "templates", "shlibs", "symbols"];
const LINTIAN_OVERRIDES: &str = "lintian-overrides";

struct Typed<'a> {
    text: String,
    source: Arc<Source>,
    /// Its key and value in `scripts`, unless it was found in the package's folder.
    entry: Option<(&'a Text, &'a OwnScript)>,
}

pub fn read(
    subject: &Subject,
    lifecycle: &mut Lifecycle,
    contents: &mut Contents,
    control_files: &mut BTreeMap<&'static str, String>,
) {
    let Subject {
        scope, id, table, ..
    } = subject;
    let planner = scope.planner;
    let slots = Slot::all(id.format);
    let extras = CONTROL_FILES
        .into_iter()
        .chain([LINTIAN_OVERRIDES])
        .filter(|_| id.format == Format::Deb);
    let known: Vec<&'static str> = slots.iter().map(|(name, _)| *name).chain(extras).collect();
    let mut all = in_folder(subject, &known);
    for (key, entry) in &table.scripts {
        let Some(&name) = known.iter().find(|name| **name == key.as_str()) else {
            planner.reject(key, Error::unknown("script", key, &known));
            continue;
        };
        if let Some(other) =
            configured(subject, key, &entry.0).and_then(|typed| all.insert(name, typed))
        {
            let error = Error::new(format!(
                "{} is also the package's {name}",
                other.source.name
            ));
            planner.reject(key, error.help("keep one of the two"));
        }
    }
    for (name, typed) in all {
        if let Some(&(_, slot)) = slots.iter().find(|(known, _)| *known == name) {
            let script = planner.record(script(subject, lifecycle, slot, typed));
            lifecycle
                .own_scripts
                .extend(script.map(|script| (slot, script)));
            continue;
        }
        let text = format!("{}\n", typed.text.trim_end());
        if name == LINTIAN_OVERRIDES {
            let path = format!("/usr/share/lintian/overrides/{}", id.name);
            contents.add_default(&path, Origin::text(text), Role::Plain);
            continue;
        }
        if name == "triggers"
            && let Some(line) = text.lines().position(|line| !is_trigger(line))
        {
            let error =
                Error::new("dpkg would refuse this trigger").at(typed.source.at_line(line + 1));
            planner.error(error.help(
                "write `interest NAME` or `activate NAME`, with -await or -noawait if wanted",
            ));
        }
        control_files.insert(name, text);
    }
}

fn configured<'a>(subject: &Subject, key: &'a Text, entry: &'a OwnScript) -> Option<Typed<'a>> {
    let scope = &subject.scope;
    let named = Interpreter(
        entry
            .interpreter
            .iter()
            .map(|word| word.trim().to_owned())
            .collect(),
    );
    let syntax = |text: &str| match key.as_str() {
        name if is_data(name) => Syntax::Plain,
        _ if named.0.is_empty() => Syntax::of_script(text),
        _ => Syntax::of_interpreter(&named),
    };
    let (text, source) = match (&entry.src, &entry.text) {
        (Some(src), None) => scope.parse(src, |path| {
            subject.if_present(path, || scope.read(path.into(), entry.template, syntax))
        })??,
        (None, Some(text)) if entry.template.is_none() => {
            let at = scope.planner.project.config.at(text);
            let name = format!("the script at {}:{}", at.source.name, at.position().0);
            let script = scope.parse_as(syntax(text), text, |text| Ok(text.to_owned()))?;
            (script, Source::new(name, text.trim()))
        }
        _ => {
            let help = "write { src }, with `template` if wanted, or { text }";
            scope
                .planner
                .reject(key, Error::new("this is not one script").help(help));
            return None;
        }
    };
    Some(Typed {
        text,
        source,
        entry: Some((key, entry)),
    })
}

fn script(subject: &Subject, lifecycle: &Lifecycle, slot: Slot, typed: Typed) -> Result<Script> {
    let Subject { scope, id, .. } = subject;
    let mut script = Script::new(typed.text, typed.source)?;
    if id.format == Format::Deb && script.interpreter.is_shell() && !lifecycle.units.is_empty() {
        // It may be all that an `if` holds, and the syntax is checked before it is filled in.
        let command = |line: &str| match Script::is_marker(line) {
            true => format!(": {}\n", Script::MARKER),
            false => line.to_owned(),
        };
        script.text = script.text.split_inclusive('\n').map(command).collect();
    }
    let Some((key, entry)) = typed.entry else {
        return Ok(script);
    };
    let wrong = |message: &str, help: &str| {
        Err(Error::new(message)
            .at(scope.planner.project.config.at(key))
            .help(help))
    };
    if id.format == Format::Deb && !(entry.interpreter.is_empty() && entry.flags.is_empty()) {
        return wrong(
            "a deb's script has no `interpreter` or `flags`",
            "give it a `#!` line",
        );
    }
    let words = entry
        .interpreter
        .iter()
        .filter_map(|word| scope.parse(word, one_line));
    let interpreter = Interpreter(words.collect());
    if !interpreter.0.is_empty() {
        let program = interpreter.program();
        if !interpreter.is_lua() && (!program.starts_with('/') || program.contains(' ')) {
            return wrong(
                "the interpreter must be an absolute path, or <lua>",
                "write it word by word: [\"/bin/bash\", \"-e\"]",
            );
        }
        script.interpreter = interpreter;
    }
    let flag = |text| scope.parse(text, |name| keyword("flag", name, &ScriptFlag::NAMES));
    script.flags = entry.flags.iter().filter_map(flag).collect();
    let has_steps = !(lifecycle.users.is_empty()
        && lifecycle.units.is_empty()
        && lifecycle.restart_units.is_empty()
        && lifecycle.hooks.is_empty());
    if script.stands_alone()
        && has_steps
        && (slot.hook().is_some() || slot == Slot::AfterTransaction)
    {
        return wrong(
            "a script in Lua or with `flags` cannot share its place with generated steps",
            "make it a plain script, or remove the package's users, services and hooks",
        );
    }
    Ok(script)
}

fn in_folder<'a>(subject: &Subject, known: &[&'static str]) -> BTreeMap<&'static str, Typed<'a>> {
    let Subject { scope, id, .. } = subject;
    let mut all = BTreeMap::new();
    let Some(folder) = own_folder(subject) else {
        return all;
    };
    for name in scope.planner.sources.names_in(&folder) {
        let path = folder.join(&name);
        if let Some(&file) = known.iter().find(|known| known.eq_ignore_ascii_case(&name)) {
            let syntax = |text: &str| {
                if is_data(file) {
                    Syntax::Plain
                } else {
                    Syntax::of_script(text)
                }
            };
            let read = scope.planner.record(scope.read(&path, None, syntax));
            all.extend(read.map(|(text, source)| {
                (
                    file,
                    Typed {
                        text,
                        source,
                        entry: None,
                    },
                )
            }));
        } else if let Some(meant) = misnamed_script(&name, id.format) {
            scope.planner.error(
                Error::new(format!("{path} would never run"))
                    .help(format!("did you mean {folder}/{meant}?")),
            );
        } else if let Some(meant) = known
            .iter()
            .find(|known| known.strip_suffix('s') == Some(&name))
        {
            scope.planner.error(
                Error::new(format!("{path} would be left out"))
                    .help(format!("did you mean {folder}/{meant}?")),
            );
        }
    }
    all
}

/// The package's folder under debs/ or rpms/, which may be spelled as its crate is.
fn own_folder(subject: &Subject) -> Option<Utf8PathBuf> {
    let Subject { scope, id, .. } = subject;
    let top = Utf8PathBuf::from(format!("{}s", id.format));
    let names = scope.planner.sources.names_in(&top);
    let package_of = |name: &String| name.parse::<PackageName>().ok();
    let name = names
        .iter()
        .find(|name| package_of(name).as_ref() == Some(&id.name))?;
    Some(top.join(name))
}

/// Refuses a folder under debs/ or rpms/ whose scripts no package would get.
pub fn check_folders(planner: &Planner, members: &[Member], format: Format) {
    let (project, sources) = (planner.project, &planner.sources);
    let top = Utf8PathBuf::from(format!("{format}s"));
    let packages = || members.iter().map(|member| member.name.as_str());
    for name in sources.names_in(&top) {
        let folder = top.join(&name);
        let is_script =
            |file: &String| is_data(file) || Slot::all(format).iter().any(|(name, _)| name == file);
        let package = name.parse::<PackageName>().ok();
        if package.is_some_and(|package| packages().any(|known| known == package.as_str()))
            || !sources.names_in(&folder).iter().any(is_script)
            || sources.has_read_in(&folder)
            || is_in_a_config(planner, &name, &folder)
        {
            continue;
        }
        let help = match closest(&name, packages()) {
            Some(near) => format!("did you mean {top}/{near}?"),
            // With no config, the folder may be another tool's.
            None if project.imported || project.config.package.is_empty() => continue,
            None => "rename it to its package's name, or delete it".to_owned(),
        };
        let message = format!("{folder} belongs to no package, so its scripts would never run");
        planner.error(Error::new(message).help(help));
    }
}

/// A workspace may have several configs, each with packages of its own.
fn is_in_a_config(planner: &Planner, package: &str, folder: &Utf8Path) -> bool {
    let root = planner.project.root();
    let own = Utf8Path::new(&planner.project.config.source.name);
    let folders = [own.parent().unwrap_or(own), Utf8Path::new("build")];
    let paths = folders.into_iter().flat_map(|folder| {
        let names = planner.sources.names_in(folder).into_iter();
        names
            .filter(|name| name.ends_with(".toml"))
            .map(|name| folder.join(name))
    });
    let mut texts = paths.filter_map(|path| files::read_source(root, &path, TEXT_LIMIT).ok());
    let marks = [format!("package.{package}]"), format!("{folder}/")];
    texts.any(|source| marks.iter().any(|mark| source.text.contains(mark)))
}

/// Whether a file beside the scripts is not a script itself.
fn is_data(name: &str) -> bool {
    CONTROL_FILES.contains(&name) || name == LINTIAN_OVERRIDES
}

fn is_trigger(line: &str) -> bool {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [] => true,
        [first, ..] if first.starts_with('#') => true,
        [verb, _] => matches!(
            verb.trim_end_matches("-await").trim_end_matches("-noawait"),
            "interest" | "activate"
        ),
        _ => false,
    }
}

/// The right name for a file that was meant as a script: a slip, the other format's name, or a hook's.
fn misnamed_script(name: &str, format: Format) -> Option<&'static str> {
    let name = name.strip_suffix(".sh").unwrap_or(name);
    let scripts = || {
        [Format::Deb, Format::Rpm]
            .into_iter()
            .flat_map(Slot::all)
            .filter(|(_, slot)| *slot != Slot::Questions)
    };
    let hooks = scripts().filter_map(|&(_, slot)| Some((slot.hook()?.name(), slot)));
    let spellings: BTreeMap<&str, Slot> = scripts().copied().chain(hooks).collect();
    let meant = closest(name, spellings.keys().copied()).filter(|_| !name.ends_with('~'))?;
    Some(spellings[meant].name(format)).filter(|name| !name.is_empty())
}
