//! What people wrote where a generator writes.

use super::*;
use crate::support::assert_has;

/// Copies schema/ to gen/, and has done so once.
fn generated() -> Folder {
    let folder = Folder::workspace();
    folder.config(
        "[codegen.copy]\nrun = ['cp', '-R', 'schema/.', '{{ out }}']\n\
         inputs = ['schema']\noutput = 'gen'\n",
    );
    folder.write("schema/a", "a\n").write("schema/b", "b\n");
    folder.xship("codegen").ok();
    folder
}

#[test]
fn text_that_no_commit_holds_is_never_removed() {
    for setup in [
        "echo mine > gen/notes",
        "git init -q; echo mine > gen/notes; git add -A",
        "git init -q; git add -A; git commit -qm a; echo mine > gen/notes",
        "git init -q; git add -A; git commit -qm a; echo mine > gen/notes; git add -A",
        "git init -q; touch gen/notes; git add -A; git commit -qm a; echo mine > gen/notes",
        "git init -q; touch gen/notes; git add -A; git commit -qm a; echo mine > gen/notes; \
         git update-index --assume-unchanged gen/notes",
    ] {
        let folder = generated();
        folder.run(&format!("sh -ec '{setup}'")).ok();
        folder.write("schema/a", "new\n");
        for command in ["codegen", "codegen --force", "verify"] {
            assert_has(
                &folder.xship(command).fails(),
                &["would remove gen/notes", "move gen/notes"],
            );
        }
        assert_eq!(folder.read("gen/notes"), "mine\n");
        assert_eq!(folder.read("gen/a"), "a\n");
    }
}

#[test]
fn a_committed_orphan_goes_in_a_fresh_clone_and_an_ignored_file_stays() {
    let folder = generated();
    folder
        .write(".gitignore", "/target\n.env\n")
        .commit("Start");
    folder
        .write("gen/.env", "mine")
        .run("rm -r target schema/b")
        .ok();
    assert_eq!(folder.xship("codegen").ok(), "removed gen/b\n");
    folder.xship("verify").ok();
    assert_eq!(folder.read("gen/.env"), "mine");
}

#[test]
fn a_new_generated_file_does_not_take_the_place_of_a_handwritten_one() {
    let folder = generated();
    folder.commit("Start");
    folder.write("gen/c", "mine").write("schema/c", "c\n");
    assert_has(&folder.xship("verify").fails(), &["gen/c is stale"]);
    assert_has(&folder.xship("codegen").fails(), &["would overwrite gen/c"]);
    assert_eq!(folder.read("gen/c"), "mine");
}

#[test]
fn an_edit_to_a_generated_file_is_copied_aside() {
    let folder = generated();
    let said = folder
        .write("gen/a", "mine")
        .xship("codegen")
        .exits(0)
        .stderr;
    assert_eq!(folder.read("gen/a"), "a\n");
    let (_, copy) = said.split_once("text of gen/a as ").unwrap();
    assert_eq!(folder.read(copy.lines().next().unwrap()), "mine");
}

#[test]
fn a_template_that_was_translated_is_not_overwritten() {
    let folder = translated("fn main() { tr!(\"a\"); }");
    let text = catalogue(TWO_FORMS, "msgid \"a\"\nmsgstr \"meins\"\n");
    assert_has(
        &folder.write(TEMPLATE, &text).xship("translations").fails(),
        &["template.pot holds translations", "LOCALE.po"],
    );
    assert_eq!(folder.read(TEMPLATE), text);
}
