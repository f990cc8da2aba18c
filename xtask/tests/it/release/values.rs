//! Substituted values and other text stay text, and go where they were meant to.

use super::root::Root;
use super::{ONE_FILE, package};
use crate::support::assert_has;

const GREETING: &str = "Pay $5 or $(touch /x), it's `id` \\ \"now\"";

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_value_in_a_script_stays_text_or_is_refused() {
    let keys = format!(
        "hooks.postinstall = 'hook'\nfiles = [{{ src = 'hook', dst = '/usr/bin/', mode = '0755', \
         template = true }}]\n[vars]\ngreeting = {GREETING:?}"
    );
    let folder = package(&keys);
    let print = "printf '%s\\n'";
    folder.write(
        "hook",
        format!("#!/bin/sh\n{print} \"{{{{ vars.greeting }}}}\" '{{{{ vars.greeting }}}}' >>/log"),
    );
    let released = folder.release("");
    for root in Root::both() {
        root.install(&released.pkg(root.format)).sh("hook");
        assert_eq!(root.take_log(), [GREETING; 4].join("; "));
        assert!(!root.folder.exists("x"));
    }
    for script in [
        "echo {{ vars.greeting }}",
        "#!/usr/bin/python3\nprint('{{ vars.greeting }}')",
    ] {
        let said = folder.write("hook", script).xship("plan").fails();
        assert_has(&said, &["`vars.greeting` holds", "--> hook:"]);
    }
    let folder = package("services = ['a.service']\n[vars]\nflag = \"x\\nUser=root\"");
    folder.write(
        "a.service",
        "[Service]\nExecStart=/bin/true {{ vars.flag }}\n",
    );
    assert_has(
        &folder.xship("plan").fails(),
        &["systemd would not take for text"],
    );
}

#[test]
fn a_file_that_holds_a_variable_must_say_whether_it_is_a_template() {
    let entry = |more: &str| format!("files = [{{ src = 'data', dst = '/etc/pkg'{more} }}]");
    let folder = package(&entry(""));
    folder.write("data/others", "{{ .Values.x }} {{ title }} ${{ env.HOME }}");
    folder.xship("plan").ok();
    folder.write("data/file", "dir = {{ vars.state_dir }}");
    let said = folder.xship("plan").fails();
    assert_has(
        &said,
        &["data/file holds `{{ vars.state_dir }}`", "template = false"],
    );
    folder
        .repackage(&entry(", template = false"))
        .xship("plan")
        .ok();
}

#[test]
fn a_template_that_grows_past_the_limit_is_refused() {
    let folder = package(&format!(
        "files = [{{ src = 'data/file', dst = '/opt/x', template = true }}]\n[vars]\nbig = '{}'",
        "a".repeat(1_000_000)
    ));
    folder.write("data/file", "{{ vars.big }}".repeat(8000));
    assert_has(
        &folder.xship("plan").fails(),
        &["grows past 32 MiB", "data/file:1"],
    );
}

#[test]
fn a_no_break_space_is_named() {
    let folder = package("summary\u{a0}= 'x'");
    assert_has(
        &folder.xship("plan").fails(),
        &["a no-break space", "release.toml:6:8"],
    );
    folder.repackage("services = ['a.service']");
    folder.write("a.service", "[Service]\nExecStart\u{a0}=/bin/true\n");
    assert_has(
        &folder.xship("plan").fails(),
        &["a no-break space", "a.service:2"],
    );
}

#[test]
#[ignore = "needs dpkg"]
fn a_summary_is_a_whole_sentence_and_a_carriage_return_is_a_break() {
    let description = "Pkg for the demo, e.g. Ours. One\\rtwo";
    let folder = package(&format!("{ONE_FILE}\ndescription = \"{description}\""));
    assert_eq!(
        folder.deb_field(&folder.release("").pkg("deb"), "Description"),
        "Pkg for the demo, e.g. Ours\n Pkg for the demo, e.g. Ours. One\n two"
    );
}
