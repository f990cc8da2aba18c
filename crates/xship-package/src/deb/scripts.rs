//! The life cycle in terms of dpkg's calls, as Debian Policy's chapter 6 lists them.
//!
//! Unless a unit asks for it, an upgrade stops nothing before the new files are configured. So
//! dpkg's rollback calls (`abort-upgrade`, `failed-upgrade`) mostly find the old version still
//! running.

use std::collections::BTreeMap;
use std::sync::Arc;

use xship_base::error::{Error, Result, Source};

use crate::manager::ScriptRules;
use crate::model::{
    Entry, Identity, Interpreter, Lifecycle, Relation, RelationKind, Script, Scriptlet, Slot,
};
use crate::package::Package;
use crate::scripts::{MAKE_STATE, START_LISTED, Shell, Steps, reads_action, standalone};

pub const RULES: ScriptRules = ScriptRules {
    slots: &[
        ("preinst", Slot::BeforeUnpack),
        ("postinst", Slot::AfterUnpack),
        ("prerm", Slot::BeforeRemoval),
        ("postrm", Slot::AfterRemoval),
        ("config", Slot::Questions),
    ],
    other_files: &[
        "triggers",
        "templates",
        "shlibs",
        "symbols",
        "lintian-overrides",
    ],
    sh_is_bash: false,
};

const DEBCONF: &str = "/usr/share/debconf/confmodule";
const UNPACKING: &str = r#"[ "$1" = install ] || [ "$1" = upgrade ]"#;
const CONFIGURING: &str = r#"[ "$1" = configure ]"#;
const RECONFIGURING: &str = r#"[ "$1" = configure ] && [ -n "$2" ]"#;
const REMOVING: &str = r#"[ "$1" = remove ]"#;

pub fn generate<C>(
    id: &Identity,
    lifecycle: &Lifecycle,
    entries: &[Entry<C>],
) -> BTreeMap<Slot, Scriptlet> {
    let steps = Steps::new(id, lifecycle, entries);
    let scriptlet = |&(_, slot): &(&str, Slot)| {
        let own = lifecycle.own_scripts.get(&slot);
        // A hook outranks the marker, since nothing may skip it.
        let marked = own.filter(|own| {
            own.interpreter.is_shell()
                && own.text.lines().any(Script::is_marker)
                && !steps.has_hook(slot)
        });
        let mut shell = Shell::default();
        fill(slot, &steps, marked.is_none(), &mut shell);
        let mut needs: Vec<Relation> = shell.scripts().flat_map(script_needs).collect();
        let sets_caps = slot == Slot::AfterUnpack && !steps.set_caps().is_empty();
        needs.extend(sets_caps.then(|| Relation::named("libcap2-bin")));
        needs.extend(marked.into_iter().flat_map(script_needs));
        let (interpreter, text) = match (own, shell.step_count()) {
            (None, 0) => return None,
            (Some(own), _) if marked.is_some() => {
                (own.interpreter.clone(), inside(own, &shell, id))
            }
            (Some(own), 1) => (own.interpreter.clone(), standalone(own)),
            _ => (Interpreter::sh(), render(&shell, id)),
        };
        let flags = Vec::new();
        Some((
            slot,
            Scriptlet {
                interpreter,
                text,
                flags,
                needs,
            },
        ))
    };
    RULES.slots.iter().filter_map(scriptlet).collect()
}

fn render(shell: &Shell, id: &Identity) -> String {
    // debconf starts the script over, and finds the templates by its name.
    let mut preamble = String::new();
    if shell.scripts().any(|script| script.text.contains(DEBCONF)) {
        preamble =
            format!("# shellcheck source=/dev/null\nif [ -f {DEBCONF} ]; then . {DEBCONF}; fi\n");
    }
    shell.render(id, "${DPKG_ROOT:-}", &preamble)
}

/// A user's shell script, with the steps at its marker. A subshell keeps the two from each other.
fn inside(own: &Script, shell: &Shell, id: &Identity) -> String {
    let script = standalone(own);
    if shell.step_count() == 0 {
        return script;
    }
    let steps = render(shell, id).replacen("#!/bin/sh\n", "(\nset +Cfu\nunset IFS\n", 1) + ")\n";
    let lines = script.split_inclusive('\n');
    lines
        .map(|line| {
            if Script::is_marker(line) {
                &steps
            } else {
                line
            }
        })
        .collect()
}

fn script_needs(script: &Script) -> impl Iterator<Item = Relation> {
    let debconf = script
        .text
        .contains(DEBCONF)
        .then(|| Relation::any_of(&["debconf", "debconf-2.0"]));
    interpreter_need(&script.interpreter)
        .into_iter()
        .chain(debconf)
}

/// Debian always has sh, bash, awk and perl.
pub fn interpreter_need(interpreter: &Interpreter) -> Option<Relation> {
    let language = interpreter.language();
    matches!(language, "python3" | "ruby" | "zsh" | "gawk" | "fish")
        .then(|| Relation::named(language))
}

/// A deb has only its dependency fields to say what a script needs.
pub fn relate(package: &mut Package) {
    for (slot, script) in &package.scripts {
        let kind = match slot {
            Slot::BeforeUnpack => RelationKind::PreDepends,
            _ => RelationKind::Depends,
        };
        for need in &script.needs {
            package.meta.relations.add_unless_named(kind, need.clone());
        }
    }
}

pub fn admit(script: &mut Script, has_options: bool, lifecycle: &Lifecycle) -> Result<()> {
    if has_options {
        let error = Error::new("a deb's script has no `interpreter` or `flags`");
        return Err(error.help("give it a `#!` line"));
    }
    if script.interpreter.is_shell() && !lifecycle.units.is_empty() {
        // The marker may be all that an `if` holds, and the syntax is checked before it is filled
        // in.
        let command = format!(": {}\n", Script::MARKER);
        let lines = script.text.split_inclusive('\n');
        script.text = lines
            .map(|line| {
                if Script::is_marker(line) {
                    &command
                } else {
                    line
                }
            })
            .collect();
    }
    Ok(())
}

pub fn lintian_overrides(id: &Identity) -> String {
    format!("/usr/share/lintian/overrides/{}", id.name)
}

pub fn admit_other_file(
    id: &Identity,
    name: &str,
    text: &str,
    source: &Arc<Source>,
) -> Result<Option<String>> {
    if name == "triggers"
        && let Some(line) = text.lines().position(|line| !is_trigger(line))
    {
        return Err(Error::new("dpkg would refuse this trigger")
            .at(source.at_line(line + 1))
            .help("write `interest NAME` or `activate NAME`, with -await or -noawait if wanted"));
    }
    Ok((name == "lintian-overrides").then(|| lintian_overrides(id)))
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

/// `embeds_own` says whether the user's own script runs as one of the steps.
fn fill<'a>(slot: Slot, steps: &Steps<'a>, embeds_own: bool, shell: &mut Shell<'a>) {
    let own_script = |shell: &mut Shell<'a>| {
        if embeds_own {
            steps.own_script(slot, RULES.name(slot), shell);
        }
    };
    // postinst cannot tell an install after a removal from an upgrade, so preinst leaves it a note.
    let keeps_notes = steps.has_units() || steps.has_hook(Slot::AfterUnpack);
    let drop_notes = || {
        steps
            .on_units("drop_notes", |_| true)
            .pop()
            .or(keeps_notes.then(|| "drop_notes".to_owned()))
    };
    match slot {
        Slot::BeforeUnpack => {
            shell.steps(UNPACKING, steps.create_users());
            shell.steps(r#"[ "$1" = upgrade ]"#, steps.stop_for_upgrade());
            steps.hook(slot, UNPACKING, r#""$1""#, shell);
            own_script(shell);
            shell.steps(UNPACKING, steps.need_lenders());
            shell.steps(
                UNPACKING,
                [
                    steps.with_units(MAKE_STATE),
                    steps.list("start", "adopted_units", |unit| unit.start),
                    steps.note_units(),
                ]
                .concat(),
            );
            if keeps_notes {
                shell.step(
                    r#"[ "$1" = install ] && [ -n "$2" ]"#,
                    format!("{MAKE_STATE}\n: >\"$state/$package:install\""),
                );
            }
        }
        Slot::AfterUnpack => {
            let units = [
                steps.with_units(MAKE_STATE),
                steps.set_up_units(),
                steps.activate_units(),
            ]
            .concat();
            if steps.has_hook(slot) || reads_action(&units) {
                shell.step(
                    "",
                    "action=upgrade\nif [ -z \"$2\" ] || [ -e \
                                \"$state/$package:install\" ]; then action=install; fi",
                );
            }
            if !steps.has_units() {
                shell.step(RECONFIGURING, "retire_last_units");
            }
            shell.steps(
                CONFIGURING,
                [
                    steps.create_listed_users(),
                    steps.move_conffiles(),
                    steps.set_owners(),
                    steps.set_caps(),
                    steps.create_tmpfiles(),
                    // After a reload, systemd no longer knows how to stop them.
                    steps.with_units("retire_units"),
                    steps.on_units("lift_masks", |unit| {
                        !unit.links.is_empty() && !unit.name.is_template()
                    }),
                    steps.reload(),
                ]
                .concat(),
            );
            steps.hook(slot, CONFIGURING, r#""$action""#, shell);
            own_script(shell);
            shell.steps(RECONFIGURING, steps.retire_conffiles());
            shell.steps(CONFIGURING, steps.set_foreign_owners());
            shell.steps(CONFIGURING, units);
            shell.steps(CONFIGURING, keeps_notes.then(|| "drop_notes".to_owned()));
            shell.steps(r#"[ "$1" = abort-remove ]"#, steps.with_units(START_LISTED));
        }
        Slot::BeforeRemoval => {
            steps.hook(slot, REMOVING, "remove", shell);
            own_script(shell);
            let running = steps.list("start", "active_units", |_| true);
            shell.steps(
                REMOVING,
                [
                    steps.with_units(MAKE_STATE),
                    running,
                    steps.on_units("stop_units", |_| true),
                ]
                .concat(),
            );
        }
        Slot::AfterRemoval => {
            if !steps.stop_for_upgrade().is_empty() {
                shell.step(r#"[ "$1" = abort-upgrade ]"#, START_LISTED);
            }
            shell.steps(r#"[ "$1" = purge ]"#, steps.with_units("retire_units"));
            let gone = r#"[ "$1" = remove ] || [ "$1" = purge ]"#;
            shell.steps(gone, steps.reload());
            steps.hook(slot, gone, r#""$1""#, shell);
            own_script(shell);
            shell.steps(REMOVING, steps.restart_others());
            shell.steps(
                r#"[ "$1" = remove ] || [ "$1" = purge ] || [ "$1" = abort-install ]"#,
                drop_notes(),
            );
        }
        _ => own_script(shell),
    }
}
