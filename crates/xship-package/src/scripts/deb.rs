//! The life cycle in terms of dpkg's calls, as Debian Policy's chapter 6 lists them.
//!
//! Unless a unit asks for it, an upgrade stops nothing before the new files are configured. So dpkg's
//! rollback calls (`abort-upgrade`, `failed-upgrade`) mostly find the old version still running.

use super::shell::Shell;
use super::steps::{MAKE_STATE, START_LISTED, Steps, reads_action};
use crate::model::Slot;

const UNPACKING: &str = r#"[ "$1" = install ] || [ "$1" = upgrade ]"#;
const CONFIGURING: &str = r#"[ "$1" = configure ]"#;
const RECONFIGURING: &str = r#"[ "$1" = configure ] && [ -n "$2" ]"#;
const REMOVING: &str = r#"[ "$1" = remove ]"#;

pub fn fill<'a>(slot: Slot, steps: &Steps<'a>, shell: &mut Shell<'a>) {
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
            steps.own_script(slot, shell);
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
                shell.step("", "action=upgrade\nif [ -z \"$2\" ] || [ -e \"$state/$package:install\" ]; then action=install; fi");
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
            steps.own_script(slot, shell);
            shell.steps(RECONFIGURING, steps.retire_conffiles());
            shell.steps(CONFIGURING, steps.set_foreign_owners());
            shell.steps(CONFIGURING, units);
            shell.steps(CONFIGURING, keeps_notes.then(|| "drop_notes".to_owned()));
            shell.steps(r#"[ "$1" = abort-remove ]"#, steps.with_units(START_LISTED));
        }
        Slot::BeforeRemoval => {
            steps.hook(slot, REMOVING, "remove", shell);
            steps.own_script(slot, shell);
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
            steps.own_script(slot, shell);
            shell.steps(REMOVING, steps.restart_others());
            shell.steps(
                r#"[ "$1" = remove ] || [ "$1" = purge ] || [ "$1" = abort-install ]"#,
                drop_notes(),
            );
        }
        _ => steps.own_script(slot, shell),
    }
}
