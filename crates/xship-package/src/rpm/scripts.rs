//! The life cycle in terms of rpm's calls, where `$1` counts the versions that will be installed.
//!
//! rpm runs the old package's removal scripts, and removes its files, after the new one's %post.
//! Those may stop or disable a unit, so %post notes how things stand and %posttrans acts.

use std::collections::BTreeMap;

use crate::manager::ScriptRules;
use crate::model::{Entry, Identity, Interpreter, Lifecycle, Relation, Scriptlet, Slot};
use crate::scripts::{MAKE_STATE, Shell, Steps, reads_action, standalone};

pub const RULES: ScriptRules = ScriptRules {
    slots: &[
        ("pretrans", Slot::BeforeTransaction),
        ("pre", Slot::BeforeUnpack),
        ("post", Slot::AfterUnpack),
        ("preun", Slot::BeforeRemoval),
        ("postun", Slot::AfterRemoval),
        ("posttrans", Slot::AfterTransaction),
        ("preuntrans", Slot::BeforeRemovalTransaction),
        ("postuntrans", Slot::AfterRemovalTransaction),
    ],
    other_files: &[],
    sh_is_bash: true,
};

const ACTION: &str = r#"if [ "$1" -gt 1 ]; then action=upgrade; else action=install; fi"#;
const REMOVING: &str = r#"[ "$1" -eq 0 ]"#;

pub fn generate<C>(
    id: &Identity,
    lifecycle: &Lifecycle,
    entries: &[Entry<C>],
) -> BTreeMap<Slot, Scriptlet> {
    let steps = Steps::new(id, lifecycle, entries);
    let scriptlet = |&(_, slot): &(&str, Slot)| {
        let mut shell = Shell::default();
        fill(slot, &steps, &mut shell);
        let interpreters = shell.scripts().map(|script| &script.interpreter);
        let mut needs: Vec<Relation> = interpreters.filter_map(interpreter_need).collect();
        let own = lifecycle.own_scripts.get(&slot);
        let (interpreter, text) = match (own, shell.step_count()) {
            (None, 0) => return None,
            // Planning has made sure that no step which the config asks for is lost.
            (Some(own), count) if count == 1 || own.stands_alone() => {
                (own.interpreter.clone(), standalone(own))
            }
            _ => {
                needs.extend(shell.tool_packages().into_iter().map(Relation::named));
                (Interpreter::sh(), shell.render(id, "", ""))
            }
        };
        let flags = own.map(|own| own.flags.clone()).unwrap_or_default();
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

pub fn interpreter_need(interpreter: &Interpreter) -> Option<Relation> {
    let path = match interpreter.language() {
        "sh" => "/bin/sh".to_owned(),
        language @ ("bash" | "perl" | "python3" | "ruby" | "zsh" | "awk" | "gawk" | "fish") => {
            if interpreter.program().ends_with("/env") {
                format!("/usr/bin/{language}")
            } else {
                interpreter.program().to_owned()
            }
        }
        _ => return None,
    };
    Some(Relation::named(path))
}

fn fill<'a>(slot: Slot, steps: &Steps<'a>, shell: &mut Shell<'a>) {
    let activation = steps.activate_units();
    match slot {
        Slot::BeforeUnpack => {
            shell.steps("", steps.create_users());
            shell.steps("", steps.has_hook(slot).then(|| ACTION.to_owned()));
            steps.hook(slot, "", r#""$action""#, shell);
            steps.own_script(slot, RULES.name(slot), shell);
            shell.steps("", steps.need_lenders());
            shell.steps("", steps.on_moves("note_config", &[]));
            shell.steps(
                "",
                [steps.with_units(MAKE_STATE), steps.note_units()].concat(),
            );
            shell.steps(r#"[ "$1" -gt 1 ]"#, steps.stop_for_upgrade());
        }
        Slot::AfterUnpack => {
            shell.steps(
                "",
                (steps.has_hook(slot) || !activation.is_empty()).then(|| ACTION.to_owned()),
            );
            shell.steps("", [steps.create_tmpfiles(), steps.reload()].concat());
            steps.hook(slot, "", r#""$action""#, shell);
            steps.own_script(slot, RULES.name(slot), shell);
            shell.steps("", steps.set_foreign_owners());
            if !activation.is_empty() {
                shell.step("", MAKE_STATE);
                shell.steps("", steps.set_up_units());
                shell.steps(
                    "",
                    steps.list("enable", "enabled_units", |unit| !unit.links.is_empty()),
                );
                shell.steps(
                    "",
                    steps.list("start", "active_units", |unit| unit.start || unit.restart),
                );
                shell.step("", r#"echo "$action" >"$state/$package:install""#);
            }
        }
        Slot::BeforeRemoval => {
            steps.hook(slot, REMOVING, "remove", shell);
            steps.own_script(slot, RULES.name(slot), shell);
            shell.steps(REMOVING, steps.on_units("stop_units", |_| true));
        }
        Slot::AfterRemoval => {
            shell.steps(
                "",
                [steps.with_units("retire_units"), steps.reload()].concat(),
            );
            steps.hook(slot, REMOVING, "remove", shell);
            steps.own_script(slot, RULES.name(slot), shell);
            shell.steps(
                REMOVING,
                [
                    steps.restart_others(),
                    steps.on_units("drop_notes", |_| true),
                ]
                .concat(),
            );
        }
        Slot::AfterTransaction => {
            // By now rpm has removed the old version's files, and has set aside the edited ones.
            let moves = steps.on_moves("move_config", &[]);
            if !moves.is_empty() {
                shell.steps("", moves);
                shell.step("", r#"rm -f "$state/$package:moves""#);
                shell.step("", r#"rmdir "$state" 2>/dev/null || :"#);
            }
            if !steps.lifecycle.volatile.is_empty() {
                shell.steps("", steps.create_tmpfiles());
            }
            steps.own_script(slot, RULES.name(slot), shell);
            // With no note, %post failed, and the old version is better left running.
            let noted = r#"[ -e "$state/$package:install" ]"#;
            if !activation.is_empty() {
                shell.steps(
                    noted,
                    reads_action(&activation)
                        .then(|| r#"read -r action <"$state/$package:install""#.to_owned()),
                );
                shell.steps(
                    noted,
                    [
                        steps.with_units(r#"enable_listed "$state/$package:enable""#),
                        steps.reload(),
                        activation,
                    ]
                    .concat(),
                );
                shell.step(noted, "drop_notes");
            }
        }
        _ => steps.own_script(slot, RULES.name(slot), shell),
    }
    // rpm-ostree runs scripts with /var read-only. With no notes, they only enable the units.
    if shell.uses_notes() {
        let scratch = if shell.has_scratch() {
            ""
        } else {
            "new_scratch\n"
        };
        let line = format!("{scratch}state=$scratch/notes");
        shell.first_step("[ -e /run/ostree-booted ]", line);
    }
}
