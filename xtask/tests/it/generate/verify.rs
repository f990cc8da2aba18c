//! One report for the config and everything generated.

use super::*;
use crate::support::{Run, assert_has, assert_lacks};

/// A workspace that uses all three steps, with nothing stale.
fn fresh() -> Folder {
    let folder = translated("fn main() { tr!(\"a\"); }");
    folder.config(&format!(
        "{DOMAIN}[codegen.copy]\nrun = ['cp', '-R', 'schema/.', '{{{{ out }}}}']\n\
         inputs = ['schema']\noutput = 'gen'\n"
    ));
    folder.write(
        "build/pins.toml",
        "[tool]\nversion = '2'\nrefs = [{ path = 'a,b.md', match = 'tool {{ version }}' }]\n",
    );
    folder
        .write("a,b.md", "\ntool 2\n")
        .write("schema/one", "1\n");
    folder.write(
        GERMAN,
        catalogue(TWO_FORMS, "msgid \"a\"\nmsgstr \"alt\"\n"),
    );
    for step in ["codegen", "translations"] {
        folder.xship(step).ok();
    }
    assert_eq!(folder.xship("verify").ok(), "");
    folder
}

fn stale() -> Folder {
    let folder = fresh();
    folder.write("schema/orphan", "3\n").xship("codegen").ok();
    std::fs::remove_file(folder.join("schema/orphan")).unwrap();
    folder.write(GERMAN, folder.read(GERMAN).replace("alt", "neu"));
    folder
        .write("schema/two", "2\n")
        .write("a,b.md", "\ntool 1\n");
    folder
}

#[test]
fn every_stale_file_is_listed_with_a_diff_and_its_command_and_nothing_is_written() {
    let folder = stale();
    let before = snapshot(&folder);
    let report = folder.xship("verify").exits(1);
    assert_eq!(snapshot(&folder), before);
    assert_has(
        &report.stderr,
        &[
            "messages.rs is stale",
            "gen/two is missing",
            "gen/orphan is no longer generated",
            "a,b.md has 1",
        ],
    );
    assert_has(
        &report.stderr,
        &[
            "`cargo xtask translations`",
            "`cargo xtask codegen`",
            "`cargo xtask pins`",
        ],
    );
    assert_lacks(&report.stdout, &["::error"]);

    folder
        .write("mend.patch", report.stdout)
        .run("git apply mend.patch")
        .ok();
    folder.xship("verify").ok();
}

#[test]
fn a_mistake_in_the_config_does_not_hide_what_is_stale() {
    let folder = stale();
    folder.config(
        &folder
            .read("build/release.toml")
            .replace("inputs", "inptus"),
    );
    let report: serde_json::Value =
        serde_json::from_str(&folder.xship("verify --json").exits(1).stdout).unwrap();
    assert_eq!(report["ok"], false);
    assert_eq!(report["errors"][0]["help"], "did you mean `inputs`?");
    let files = report["files"].as_array().unwrap().iter();
    let files: Vec<_> = files
        .map(|file| format!("{} {}", file["change"], file["path"]).replace('"', ""))
        .collect();
    assert_eq!(
        files,
        [
            "changed a,b.md",
            "removed gen/orphan",
            "added gen/two",
            &format!("changed {BINDATA}")
        ]
    );
}

#[test]
fn under_github_actions_each_problem_is_an_annotation() {
    let annotations = |folder: &Folder| {
        folder
            .xship_command("verify")
            .env("GITHUB_ACTIONS", "true")
            .outcome()
            .exits(1)
            .stdout
    };
    let folder = stale();
    assert_has(
        &annotations(&folder),
        &[
            "\n::error title=xship,file=a%2Cb.md,line=2::a,b.md has 1 where the pin `tool` \
             calls for 2%0Arun `cargo xtask pins`\n",
            "\n::error title=xship,file=gen/two::gen/two is missing%0A",
        ],
    );
    assert_has(
        &annotations(folder.config("\n[oops")),
        &["::error title=xship,file=build/release.toml,line=2::"],
    );

    let top = Folder::new();
    top.commit("Start");
    let inner = stale();
    top.run(&format!("cp -R {} rust", inner.path)).ok();
    let said = top
        .xship_command("-C rust verify")
        .env("GITHUB_ACTIONS", "true")
        .outcome()
        .exits(1)
        .stdout;
    assert_has(&said, &["file=rust/gen/two::"]);
}

#[test]
fn a_workspace_with_nothing_configured_is_fresh_and_untouched() {
    let folder = Folder::workspace();
    for command in ["verify", "translations", "codegen", "pins"] {
        let report = folder.xship(&format!("{command} --json")).json();
        assert_eq!(
            report,
            serde_json::json!({ "ok": true, "files": [], "errors": [] })
        );
    }
    assert!(!folder.exists("target"));
}

#[test]
fn a_mistake_in_a_package_is_in_the_same_report() {
    let folder = stale();
    folder.config(
        &(folder.read("build/release.toml") + "[package.demo]\nsummary = '{{ pins.tol }}'\n"),
    );
    assert_has(
        &folder.xship("verify").fails(),
        &["pins.tol", "gen/two is missing"],
    );
}

#[test]
#[ignore = "needs dpkg"]
fn release_refuses_stale_files_unless_told_to_go_on() {
    let folder = stale();
    let package = "[release]\nmaintainer = 'A <a@example.org>'\n[package.words]\nbins = []\n\
         arches = ['all']\nsummary = 'Words'\nlicense = 'MIT'\ntranslations = ['demo']\n";
    folder.config(&(folder.read("build/release.toml") + package));
    assert_has(
        &folder.xship("debs").fails(),
        &["gen/two is missing", "run `cargo xtask codegen`"],
    );
    assert!(!folder.exists("dist"));

    folder.xship("debs --allow-stale").ok();
    folder.run("sh -c 'dpkg-deb -x dist/words*.deb root'").ok();
    assert_has(
        &folder
            .run("msgunfmt root/usr/share/locale/de/LC_MESSAGES/demo.mo")
            .ok(),
        &["msgstr \"neu\""],
    );
}
