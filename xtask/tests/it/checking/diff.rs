use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::*;
use crate::support::{assert_has, assert_lacks};

#[track_caller]
fn changes(folder: &Folder, arguments: &str, code: i32) -> Vec<Value> {
    let outcome = folder
        .xship(&format!("diff --json {arguments}"))
        .exits(code);
    let result: Value = serde_json::from_str(&outcome.stdout).unwrap();
    result["changes"].as_array().unwrap().clone()
}

fn ids<'a>(changes: &'a [Value], format: &str, breaking: bool) -> BTreeSet<&'a str> {
    let chosen = changes
        .iter()
        .filter(|it| it["format"] == format && it["breaking"] == breaking);
    chosen.map(|it| it["id"].as_str().unwrap()).collect()
}

#[test]
fn a_new_version_of_the_same_files_changes_only_the_version() {
    let folder = workspace();
    release(&folder, "1.0.0", &[PROGRAM, SETTINGS], "");
    release(&folder, "1.0.1", &[PROGRAM, SETTINGS], "");
    assert_eq!(
        folder.xship("diff out/1.0.0 out/1.0.0").ok(),
        "No changes.\n"
    );
    let found = changes(&folder, "out/1.0.0 out/1.0.1", 0);
    let found: Vec<_> = found
        .iter()
        .map(|it| json!([it["id"], it["arch"]]))
        .collect();
    assert_eq!(found, vec![json!(["demo:version", "all"]); 3]);
    let backwards = changes(&folder, "out/1.0.1 out/1.0.0", 1);
    assert_eq!(ids(&backwards, "rpm", true), ["demo:version"].into());
}

#[test]
fn each_breaking_change_is_found_in_deb_and_rpm_alike() {
    let folder = workspace();
    let before = [
        PROGRAM,
        CONTROL,
        SETTINGS,
        "{ src = 'tool', dst = '/usr/bin/probe' }",
        "{ src = 'demo.conf', dst = '/usr/share/demo/app-1a2b.js' }",
    ];
    release(
        &folder,
        "1.0.0",
        &before,
        "services = ['demo.service']\nusers = ['demo']\nprovides = ['shower']",
    );
    let after = [
        "{ src = 'tool', dst = '/usr/bin/demo', mode = '4755' }",
        "{ src = 'demo.conf', dst = '/etc/demo.conf', config = false }",
        "{ src = 'tool', dst = '/usr/bin/probe', caps = 'cap_net_raw+ep' }",
    ];
    release(&folder, "1.0.1", &after, "depends = ['curl']");
    let found = changes(&folder, "out/1.0.0 out/1.0.1", 1);
    for format in ["deb", "rpm"] {
        let expected = [
            "demo:capabilities:/usr/bin/probe",
            "demo:conffile:/etc/demo.conf",
            "demo:relation:provides:shower",
            "demo:removed:/usr/bin/democtl",
            "demo:removed:/usr/lib/systemd/system/demo.service",
            "demo:setuid:/usr/bin/demo",
            "demo:user:demo",
        ];
        assert_eq!(ids(&found, format, true), expected.into(), "{format}");
        let harmless = ids(&found, format, false);
        assert!(harmless.contains("demo:removed:/usr/share/demo/app-1a2b.js"));
        assert!(harmless.contains("demo:relation:depends:curl"));
    }
}

#[test]
fn an_accepted_change_holds_for_the_one_release_that_it_names() {
    let (folder, id) = (workspace(), "demo:removed:/usr/bin/democtl");
    release(&folder, "1.0.0", &[PROGRAM, CONTROL], "");
    release(&folder, "2.0.0", &[PROGRAM], &accepting(id, "2.0.0"));
    let table = folder.xship("diff out/1.0.0 out/2.0.0").ok();
    assert_has(&table, &["accepted", "deb,rpm,tar", "it is meant"]);
    assert_eq!(table.matches("democtl").count(), 1, "{table}");
    release(&folder, "2.0.1", &[PROGRAM], &accepting(id, "2.0.0"));
    let error = folder.xship("diff out/1.0.0 out/2.0.1").fails();
    assert_has(&error, &["holds only for 2.0.0", "in = \"2.0.1\""]);
    configure(&folder, "2.0.1", &[PROGRAM], &accepting(id, "two"));
    assert_has(
        &folder.xship("verify").fails(),
        &["build/release.toml:", "two"],
    );
}

#[test]
fn what_only_one_architecture_loses_is_said_of_that_one() {
    let folder = workspace();
    release(&folder, "1.0.0", &[PROGRAM, CONTROL], "");
    let narrowed = "{ src = 'tool', dst = '/usr/bin/democtl', arches = ['amd64'] }";
    release(&folder, "1.0.1", &[PROGRAM, narrowed], "");
    let found = changes(&folder, "out/1.0.0 out/1.0.1 --format deb", 1);
    assert_eq!(
        (&found[0]["kind"], &found[0]["arch"]),
        (&json!("removed"), &json!("arm64"))
    );
    changes(&folder, "out/1.0.0 out/1.0.1 --arch amd64", 0);
    // NEW is the output folder, which here lacks an architecture and two formats.
    folder.xship("debs --arch amd64").ok();
    let found = changes(&folder, "out/1.0.0", 1);
    assert_eq!(ids(&found, "deb", true), ["demo:arch-removed:arm64"].into());
    assert!(found.iter().all(|it| it["format"] == "deb"));
}

#[test]
fn a_command_may_move_to_a_package_that_the_first_depends_on() {
    let folder = workspace();
    release(&folder, "1.0.0", &[PROGRAM, CONTROL], "");
    let tools = format!("[package.tools]\ncrate = 'demo'\nbins = []\nfiles = [{CONTROL}]");
    release(
        &folder,
        "1.1.0",
        &[PROGRAM],
        &format!("depends = ['tools']\n{tools}"),
    );
    release(&folder, "1.2.0", &[PROGRAM], &tools);
    let moved = "demo:moved:/usr/bin/democtl";
    assert!(
        ids(
            &changes(&folder, "out/1.0.0 out/1.1.0 --format rpm", 0),
            "rpm",
            false
        )
        .contains(moved)
    );
    assert_eq!(
        ids(&changes(&folder, "out/1.0.0 out/1.2.0", 1), "rpm", true),
        [moved].into()
    );
    release(&folder, "1.3.0", &[PROGRAM], "");
    let found = changes(&folder, "out/1.2.0 out/1.3.0", 1);
    assert_eq!(ids(&found, "deb", true), ["tools:package-removed"].into());
}

#[test]
fn a_channel_a_folder_and_one_package_are_releases_too() {
    let folder = workspace();
    for (version, files) in [("1.0.0", &[PROGRAM][..]), ("1.1.0", &[PROGRAM, CONTROL])] {
        release(&folder, version, files, "");
        folder.run(&format!("git tag v{version}")).ok();
        folder
            .xship(&format!(
                "repo --out out/{version} --to site --allow-unsigned"
            ))
            .ok();
    }
    release(&folder, "1.2.0", &[PROGRAM], "");
    let one = file_in(&folder, "out/1.1.0", "amd64.deb");
    for old in ["site", "site:stable", "site/apt/pool", &one] {
        let found = changes(&folder, &format!("{old} out/1.2.0"), 1);
        assert_eq!(
            ids(&found, "deb", true),
            ["demo:removed:/usr/bin/democtl"].into(),
            "{old}"
        );
        assert!(found.iter().all(|it| it["format"] != "tar"), "{old}");
    }
    assert_has(
        &folder.xship("diff site:stabel out/1.2.0").fails(),
        &["did you mean `stable`"],
    );
    assert_has(
        &folder.xship("diff site out/1.2.0 -p dmeo").fails(),
        &["did you mean `demo`"],
    );
}

#[test]
fn a_files_name_stays_text_in_markdown() {
    let folder = workspace();
    release(&folder, "1.0.0", &[PROGRAM], "");
    release(
        &folder,
        "1.0.1",
        &[PROGRAM, "{ src = 'demo.conf', dst = '/opt/a|`b`@c' }"],
        "",
    );
    let page = folder.xship("diff out/1.0.0 out/1.0.1 --markdown").ok();
    let mut html = String::new();
    let parser = pulldown_cmark::Parser::new_ext(&page, pulldown_cmark::Options::ENABLE_TABLES);
    pulldown_cmark::html::push_html(&mut html, parser);
    assert_has(&html, &["<td><code>/opt/a|`b`@c</code>"]);
    assert_lacks(&html, &["<code>b</code>"]);
}

#[test]
#[ignore = "needs glibc 2.36"]
fn a_program_that_needs_a_newer_glibc_is_breaking() {
    let folder = Folder::new();
    for (version, call) in [("1.0.0", "puts(\"\")"), ("1.0.1", "cos(n) + arc4random()")] {
        let source = format!(
            "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n\
             int run(int n) {{ return {call}; }}\n"
        );
        folder
            .write("run.c", source)
            .write(&format!("{version}/README"), "");
        folder
            .run(&format!("cc -shared -fPIC run.c -o {version}/run -lm"))
            .ok();
        folder
            .run(&format!("tar czf demo-{version}.tar.gz {version}"))
            .ok();
    }
    let found = changes(&folder, "demo-1.0.0.tar.gz demo-1.0.1.tar.gz", 1);
    assert_eq!(ids(&found, "tar", true), ["demo:glibc"].into());
    assert_eq!(found[0]["new"], "2.36");
    assert!(ids(&found, "tar", false).contains("demo:library:libm.so.6"));
}
