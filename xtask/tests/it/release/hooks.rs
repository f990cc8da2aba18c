//! Hooks and the formats' own scripts, as dpkg and rpm really call them.

use super::root::Root;
use super::{ONE_FILE, package};
use crate::support::{Folder, assert_has};

const HOOKS: [&str; 4] = ["preinstall", "postinstall", "preremove", "postremove"];

/// Each hook logs its call and exits early; it fails if /fail-NAME-VERSION exists.
fn with_hooks() -> Folder {
    let keys: String = HOOKS
        .iter()
        .map(|hook| format!("hooks.{hook} = 'hooks/{hook}'\n"))
        .collect();
    let folder = package(&format!("{keys}{ONE_FILE}"));
    for hook in HOOKS {
        let script = format!(
            "#!/bin/sh\necho {hook} {{{{ version }}}} $XSHIP_ACTION >>/log\n\
             [ ! -e /fail-{hook}-{{{{ version }}}} ] || exit 1\nexit 0\n"
        );
        folder.write(&format!("hooks/{hook}"), script);
    }
    folder
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn hooks_follow_the_table_in_both_formats() {
    let folder = with_hooks();
    let (one, two) = (
        folder.release("--version 1.0.0"),
        folder.release("--version 2.0.0"),
    );
    for root in Root::both() {
        let (one, two) = (one.pkg(root.format), two.pkg(root.format));
        assert_eq!(
            root.install(&one).take_log(),
            "preinstall 1.0.0 install; postinstall 1.0.0 install"
        );
        for (package, version) in [(&two, "2.0.0"), (&two, "2.0.0"), (&one, "1.0.0")] {
            assert_eq!(
                root.install(package).take_log(),
                format!("preinstall {version} upgrade; postinstall {version} upgrade"),
                "{}",
                root.format
            );
        }
        assert_eq!(
            root.remove("pkg").take_log(),
            "preremove 1.0.0 remove; postremove 1.0.0 remove"
        );
        assert_eq!(
            root.install(&two).take_log(),
            "preinstall 2.0.0 install; postinstall 2.0.0 install"
        );
        assert_eq!(
            root.install(&two).take_log(),
            "preinstall 2.0.0 upgrade; postinstall 2.0.0 upgrade"
        );
        root.remove("pkg").take_log();
        assert_eq!(
            root.purge("pkg").take_log(),
            if root.format == "deb" {
                "postremove 2.0.0 purge"
            } else {
                ""
            }
        );
        assert_eq!(root.sh("ls -A /tmp; ls /var/lib | grep xship; true"), "");
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_failed_upgrade_runs_no_hook_on_its_way_back() {
    let folder = with_hooks();
    let one = folder.release("--version 1.0.0");
    let two = folder.write("data/file", "new").release("--version 2.0.0");
    for root in Root::both() {
        root.install(&one.pkg(root.format)).take_log();
        root.sh("touch /fail-preinstall-2.0.0 /fail-preremove-1.0.0");
        root.try_install(&[&two.pkg(root.format)]).fails();
        assert_eq!(root.take_log(), "preinstall 2.0.0 upgrade");
        root.try_remove("pkg").fails();
        assert_eq!(root.take_log(), "preremove 1.0.0 remove");
        assert_eq!(root.sh("rm /fail-*; cat /usr/share/pkg/file"), "content");
        assert_eq!(
            root.install(&two.pkg(root.format)).take_log(),
            "preinstall 2.0.0 upgrade; postinstall 2.0.0 upgrade"
        );
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn an_install_after_a_removal_is_still_one_when_it_is_configured_again() {
    let (folder, root) = (with_hooks(), Root::busybox("deb"));
    let deb = folder.release("").pkg("deb");
    root.install(&deb)
        .remove("pkg")
        .sh("touch /fail-postinstall-1.2.3");
    root.try_install(&[&deb]).fails();
    root.sh("rm /fail-* /log");
    folder
        .run(&format!(
            "dpkg --root {} --log /dev/null --configure pkg",
            root.folder.path
        ))
        .ok();
    assert_eq!(root.take_log(), "postinstall 1.2.3 install");
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_formats_own_scripts_follow_the_hooks_and_get_its_own_arguments() {
    let folder = with_hooks();
    for script in [
        "debs/pkg/preinst",
        "debs/pkg/postinst",
        "debs/pkg/prerm",
        "debs/pkg/postrm",
        "rpms/pkg/pretrans",
        "rpms/pkg/post",
        "rpms/pkg/preun",
        "rpms/pkg/posttrans",
    ] {
        folder.write(
            script,
            format!("echo {} \"$@\" >>/log", script.rsplit('/').next().unwrap()),
        );
    }
    let (one, two) = (
        folder.release("--version 1.0.0"),
        folder.release("--version 2.0.0"),
    );
    let [deb, rpm] = Root::both();
    deb.install(&one.pkg("deb")).take_log();
    assert_eq!(
        deb.install(&two.pkg("deb")).take_log(),
        "prerm upgrade 2.0.0-1; preinstall 2.0.0 upgrade; preinst upgrade 1.0.0-1 2.0.0-1; \
         postrm upgrade 2.0.0-1; postinstall 2.0.0 upgrade; postinst configure 1.0.0-1"
    );
    rpm.install(&one.pkg("rpm")).take_log();
    assert_has(
        &rpm.install(&two.pkg("rpm")).take_log(),
        &[
            "pretrans ",
            "; preinstall 2.0.0 upgrade; postinstall 2.0.0 upgrade; post 2; preun 1; posttrans",
        ],
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_hook_runs_however_it_was_saved() {
    let body = "cat >>/log <<'END_OF_SCRIPT'\nit's \"$1\" %{name} \\n\nEND_OF_SCRIPT";
    for saved in [
        format!("#!/bin/sh\n{body}\n"),
        format!("\u{feff}#!/bin/sh -e\r\n{}", body.replace('\n', "\r\n")),
        format!("\n#! /bin/sh \n{body}"),
        body.to_owned(),
    ] {
        let folder = package(&format!("hooks.postinstall = 'hook'\n{ONE_FILE}"));
        let released = folder.write("hook", &saved).release("");
        for root in Root::both() {
            assert_eq!(
                root.install(&released.pkg(root.format)).take_log(),
                "it's \"$1\" %{name} \\n",
                "{saved:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn other_interpreters_run_and_are_depended_on() {
    let folder = package(&format!("hooks.postinstall = 'hook'\n{ONE_FILE}"));
    folder.write(
        "hook",
        "#!/bin/awk -f\nBEGIN { print \"awk\", ENVIRON[\"XSHIP_ACTION\"] >>\"/log\" }\n",
    );
    folder.write(
        "rpms/pkg/preun",
        "#!/bin/awk -f\nBEGIN { print \"preun\", ARGV[1] >>\"/log\" }\n",
    );
    let released = folder.release("");
    for root in Root::both() {
        assert_eq!(
            root.install(&released.pkg(root.format)).take_log(),
            "awk install"
        );
        assert_eq!(
            root.remove("pkg").take_log(),
            if root.format == "rpm" { "preun 0" } else { "" }
        );
    }
    let released = folder
        .write("hook", "#!/usr/bin/env python3\nprint('hi')\n")
        .release("");
    assert_eq!(folder.deb_field(&released.pkg("deb"), "Depends"), "python3");
    assert_has(
        &folder.rpm_query(&released.pkg("rpm"), "-v --requires"),
        &["post: /usr/bin/python3"],
    );
    assert_has(
        &folder
            .write("hook", "#!/usr/bin/python3\n\nprint(\n")
            .xship("plan")
            .fails(),
        &["hook:3"],
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn debconf_finds_its_templates_from_a_script_beside_a_hook() {
    let folder = package(&format!("hooks.postinstall = 'hook'\n{ONE_FILE}"));
    folder.write("hook", "echo hook >>/log").write(
        "debs/pkg/templates",
        "Template: pkg/name\nType: string\nDefault: {{ name }}-default\nDescription: Name?",
    );
    folder.write(
        "debs/pkg/postinst",
        "#!/bin/sh\nset -e\n. /usr/share/debconf/confmodule\ndb_get pkg/name\n\
         echo \"$RET\" >>/log\n",
    );
    let released = folder.release("");
    assert_eq!(
        Root::debian("deb").install(&released.pkg("deb")).take_log(),
        "hook; pkg-default"
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn an_rpms_own_script_may_use_bash_syntax_and_a_debs_may_not() {
    let folder = package(ONE_FILE);
    folder
        .write("rpms/pkg/post", "words=(a b)")
        .xship("plan")
        .ok();
    assert_has(
        &folder
            .write("debs/pkg/postinst", "words=(a b)")
            .xship("plan")
            .fails(),
        &["debs/pkg/postinst:1"],
    );
}
