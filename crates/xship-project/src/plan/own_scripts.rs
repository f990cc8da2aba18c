//! Reads a format's own scripts and control files: those under debs/ and rpms/, and in `scripts`.

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Result, Source, closest};
use xship_base::files::{self, TEXT_LIMIT};
use xship_package::formats::{MANAGERS, Manager};
use xship_package::manager::ScriptRules;
use xship_package::model::text::one_line;
use xship_package::model::{
    Interpreter, Lifecycle, PackageName, Role, Script, ScriptFlag, Slot, keyword,
};

use super::artifact::Origin;
use super::contents::Contents;
use super::member::Member;
use super::quoting::Syntax;
use super::scope::Planner;
use super::subject::Subject;
use crate::config::Text;
use crate::config::package::OwnScript;

struct Typed<'a> {
    text: String,
    source: Arc<Source>,
    /// Its key and value in `scripts`, unless it was found in the package's folder.
    entry: Option<(&'a Text, &'a OwnScript)>,
}

pub fn read(
    subject: &Subject,
    manager: Manager,
    lifecycle: &mut Lifecycle,
    contents: &mut Contents,
    control_files: &mut BTreeMap<&'static str, String>,
) {
    let Subject {
        scope, id, table, ..
    } = subject;
    let planner = scope.planner;
    let ScriptRules {
        slots, other_files, ..
    } = manager.script_rules();
    let known: Vec<&'static str> = file_names(manager).collect();
    let mut all = in_folder(subject, manager);
    for (key, entry) in &table.scripts {
        let Some(&name) = known.iter().find(|name| **name == key.as_str()) else {
            planner.reject(key, Error::unknown("script", key, &known));
            continue;
        };
        if let Some(other) = configured(subject, key, &entry.0, other_files.contains(&name))
            .and_then(|typed| all.insert(name, typed))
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
            let script = planner.record(script(subject, manager, lifecycle, slot, typed));
            lifecycle
                .own_scripts
                .extend(script.map(|script| (slot, script)));
            continue;
        }
        let text = format!("{}\n", typed.text.trim_end());
        match planner.record(manager.admit_other_file(id, name, &text, &typed.source)) {
            Some(Some(path)) => contents.add_default(&path, Origin::text(text), Role::Plain),
            _ => drop(control_files.insert(name, text)),
        }
    }
}

/// The names of a format's scripts, and of the files that may lie beside them.
fn file_names(manager: Manager) -> impl Iterator<Item = &'static str> {
    let rules = manager.script_rules();
    let scripts = rules.slots.iter().map(|(name, _)| name);
    scripts.chain(rules.other_files).copied()
}

fn configured<'a>(
    subject: &Subject,
    key: &'a Text,
    entry: &'a OwnScript,
    is_data: bool,
) -> Option<Typed<'a>> {
    let scope = &subject.scope;
    let named = Interpreter(
        entry
            .interpreter
            .iter()
            .map(|word| word.trim().to_owned())
            .collect(),
    );
    let syntax = |text: &str| match &named.0[..] {
        _ if is_data => Syntax::Plain,
        [] => Syntax::of_script(text),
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

fn script(
    subject: &Subject,
    manager: Manager,
    lifecycle: &Lifecycle,
    slot: Slot,
    typed: Typed,
) -> Result<Script> {
    let scope = &subject.scope;
    let mut script = Script::new(typed.text, typed.source)?;
    let Some((key, entry)) = typed.entry else {
        return manager
            .admit_script(&mut script, false, lifecycle)
            .map(|()| script);
    };
    let placed = |error: Error| error.at(scope.planner.project.config.at(key));
    let wrong = |message: &str, help: &str| Err(placed(Error::new(message).help(help)));
    let has_options = !(entry.interpreter.is_empty() && entry.flags.is_empty());
    manager
        .admit_script(&mut script, has_options, lifecycle)
        .map_err(placed)?;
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

fn in_folder<'a>(subject: &Subject, manager: Manager) -> BTreeMap<&'static str, Typed<'a>> {
    let scope = &subject.scope;
    let mut all = BTreeMap::new();
    let Some(folder) = own_folder(subject) else {
        return all;
    };
    for name in scope.planner.sources.names_in(&folder) {
        let path = folder.join(&name);
        if let Some(file) = file_names(manager).find(|known| known.eq_ignore_ascii_case(&name)) {
            let is_data = manager.script_rules().other_files.contains(&file);
            let syntax = if is_data {
                |_: &str| Syntax::Plain
            } else {
                Syntax::of_script
            };
            if let Some((text, source)) = scope.planner.record(scope.read(&path, None, syntax)) {
                let entry = None;
                all.insert(
                    file,
                    Typed {
                        text,
                        source,
                        entry,
                    },
                );
            }
        } else if let Some(meant) = meant_by(&name, manager) {
            let error = Error::new(format!("{path} would be left out"));
            scope
                .planner
                .error(error.help(format!("did you mean {folder}/{meant}?")));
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
pub fn check_folders(planner: &Planner, members: &[Member], manager: Manager) {
    let (project, sources) = (planner.project, &planner.sources);
    let top = Utf8PathBuf::from(format!("{}s", manager.format()));
    let packages = || members.iter().map(|member| member.name.as_str());
    for name in sources.names_in(&top) {
        let folder = top.join(&name);
        let is_script = |file: &String| file_names(manager).any(|name| name == file);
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

/// The right name for a file that was meant as a script: a typo, another format's name, or a
/// hook's.
fn meant_by(name: &str, manager: Manager) -> Option<&'static str> {
    let rules = manager.script_rules();
    let singular = rules
        .other_files
        .iter()
        .find(|known| known.strip_suffix('s') == Some(name));
    let name = name.strip_suffix(".sh").unwrap_or(name);
    let scripts = || {
        let all = MANAGERS
            .into_iter()
            .flat_map(|manager| manager.script_rules().slots);
        all.filter(|(_, slot)| *slot != Slot::Questions)
    };
    let hooks = scripts().filter_map(|&(_, slot)| Some((slot.hook()?.name(), slot)));
    let spellings: BTreeMap<&str, Slot> = scripts().copied().chain(hooks).collect();
    let meant = closest(name, spellings.keys().copied()).filter(|_| !name.ends_with('~'));
    let script = meant.map(|meant| rules.name(spellings[meant]));
    script.filter(|name| !name.is_empty()).or(singular.copied())
}
