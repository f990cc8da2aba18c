//! The output folder: its manifest, and what a second, failed or killed run does to it.

use std::process::Stdio;

use super::{ONE_FILE, noise, package};
use crate::support::{Folder, Run, XSHIP, assert_has, assert_lacks};

fn listing(folder: &Folder) -> String {
    folder.run("ls -A dist").ok().replace('\n', " ")
}

#[track_caller]
fn assert_sums_hold(folder: &Folder) {
    folder
        .run("sh -c 'cd dist && sha256sum --strict -c SHA256SUMS'")
        .ok();
}

#[test]
fn the_manifest_and_the_table_list_what_the_plan_said() {
    let folder = package(ONE_FILE);
    let commit = folder.commit("first");
    let plan = folder.xship("plan --json").json();
    assert!(!folder.exists("dist") && !folder.exists("target"));
    let outcome = folder.xship("-C crates/demo release").exits(0);
    assert_has(
        &outcome.stdout,
        &["ARTIFACT", "dist/pkg_1.2.3-1_amd64.deb", " B\n"],
    );
    assert_lacks(&outcome.stderr, &["\x1b", "\r"]);
    assert_sums_hold(&folder);
    let manifest: serde_json::Value =
        serde_json::from_str(&folder.read("dist/manifest.json")).unwrap();
    assert_eq!(
        (
            &manifest["schema"],
            &manifest["version"],
            &manifest["commit"]
        ),
        (&1.into(), &"1.2.3".into(), &commit.into())
    );
    for planned in plan["artifacts"].as_array().unwrap() {
        let made = manifest["artifacts"]
            .as_array()
            .unwrap()
            .iter()
            .find(|made| made["path"] == planned["path"])
            .unwrap();
        assert!(
            ["format", "package", "version", "arch"]
                .iter()
                .all(|key| made[key] == planned[key])
        );
        assert_eq!(
            made["size"],
            folder
                .join("dist")
                .join(made["path"].as_str().unwrap())
                .metadata()
                .unwrap()
                .len()
        );
    }
    assert_eq!(folder.xship("-q release").exits(0).stderr, "");
}

#[test]
fn the_same_release_adds_and_another_replaces_only_what_was_listed() {
    let folder = package(ONE_FILE);
    folder
        .write("dist/notes.txt", "mine")
        .write("dist/other_1_amd64.deb", "mine");
    folder.xship("debs").ok();
    folder.xship("rpms").ok();
    assert_eq!(
        listing(&folder),
        "SHA256SUMS manifest.json notes.txt other_1_amd64.deb pkg-1.2.3-1.x86_64.rpm \
         pkg_1.2.3-1_amd64.deb "
    );
    assert_eq!(folder.read("dist/SHA256SUMS").lines().count(), 2);
    folder.xship("debs --version 2.0.0").ok();
    assert_eq!(
        listing(&folder),
        "SHA256SUMS manifest.json notes.txt other_1_amd64.deb pkg_2.0.0-1_amd64.deb "
    );
    assert_sums_hold(&folder);
}

#[test]
fn a_file_that_xship_did_not_make_is_never_replaced() {
    for name in ["pkg_1.2.3-1_amd64.deb", "SHA256SUMS", "manifest.json"] {
        let folder = package(ONE_FILE);
        folder.write(&format!("dist/{name}"), "{}");
        assert_has(&folder.xship("release").fails(), &[name, "--out"]);
        assert_eq!(
            (listing(&folder), folder.read(&format!("dist/{name}"))),
            (format!("{name} "), "{}".to_owned())
        );
    }
    let folder = package(ONE_FILE);
    folder.xship("debs").ok();
    folder.write(
        "dist/manifest.json",
        folder
            .read("dist/manifest.json")
            .replace("pkg_1.2.3-1_amd64.deb", "../data/file"),
    );
    assert_has(
        &folder.xship("debs --version 2.0.0").fails(),
        &["outside the folder"],
    );
    assert!(folder.exists("data/file"));
}

#[test]
fn a_failed_compile_shows_the_diagnostics_and_leaves_the_last_release() {
    let folder = package(&format!("{ONE_FILE}\n[package.demo]"));
    folder.xship("debs").ok();
    let before = listing(&folder);
    folder.write("crates/demo/src/main.rs", "fn main() { missing(); }");
    assert_has(
        &folder.xship("debs --version 2.0.0").fails(),
        &[
            "error[E0425]",
            "crates/demo/src/main.rs:1",
            "cannot compile demo for amd64",
        ],
    );
    assert_eq!(listing(&folder), before);
    assert_sums_hold(&folder);
}

#[test]
fn a_run_killed_while_writing_leaves_the_last_release_whole() {
    let folder = package(&format!(
        "{ONE_FILE}\n[package.big]\nfiles = [{{ src = 'data/big', dst = '/opt/' }}]"
    ));
    folder.write("data/big", "small").xship("release").ok();
    let before = folder.read("dist/SHA256SUMS");
    folder.write("data/big", noise(8 << 20));
    let mut run = folder
        .xship_command("release --version 2.0.0 --compression xz")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !folder.exists("dist/.xship-partial/big_2.0.0-1_amd64.deb") {
        assert!(
            run.try_wait().unwrap().is_none(),
            "the run ended before it could be killed"
        );
    }
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(folder.read("dist/SHA256SUMS"), before);
    assert_sums_hold(&folder);
    folder.xship("release --version 3.0.0").ok();
    assert_lacks(&listing(&folder), &["partial", "1.2.3", "2.0.0"]);
}

#[test]
fn a_run_killed_while_moving_files_is_completed_by_the_next() {
    let folder = package(ONE_FILE);
    folder.xship("release").ok();
    let staged = folder.release("--version 2.0.0");
    folder
        .run(&format!("mv {} dist/.xship-partial", staged.out))
        .ok();
    folder
        .run("mv dist/.xship-partial/pkg_2.0.0-1_amd64.deb dist/")
        .ok();
    folder.xship("rpms --version 2.0.0").ok();
    assert_eq!(
        listing(&folder),
        "SHA256SUMS manifest.json pkg-2.0.0-1.x86_64.rpm pkg-2.0.0-linux-amd64.tar.gz \
         pkg_2.0.0-1_amd64.deb "
    );
    assert_sums_hold(&folder);
}

#[test]
#[ignore = "needs strace"]
fn a_kill_at_any_step_of_the_last_moves_leaves_one_release_whole() {
    // The package `own` has one file name in both releases, and other bytes.
    let folder = package(
        &format!("{ONE_FILE}\n[package.own]\nversion = '0.1.0'\n{ONE_FILE}")
            .replacen("/pkg/", "/other/", 1),
    );
    folder.xship("debs --version 1.0.0 --out old").ok();
    folder.write("data/file", "changed");
    folder.xship("debs --version 2.0.0 --out new").ok();
    for call in ["rename", "unlink"] {
        for nth in 1.. {
            folder.run("sh -c 'rm -rf dist; cp -r old dist'").ok();
            let kill = format!("strace -qq -o trace -e inject={call}:signal=KILL:when={nth}");
            if folder
                .run(&format!("{kill} {XSHIP} debs --version 2.0.0"))
                .code
                == Some(0)
            {
                assert!(nth > 1);
                break;
            }
            assert_sums_hold(&folder);
            let is_old = folder.read("dist/manifest.json") == folder.read("old/manifest.json");
            let shown = if is_old { "old" } else { "new" };
            folder
                .run(&format!("cmp dist/SHA256SUMS {shown}/SHA256SUMS"))
                .ok();
            folder.xship("debs --version 2.0.0").ok();
            folder.run("diff -r --no-dereference new dist").ok();
        }
    }
}

#[test]
fn a_result_that_stdout_cannot_take_is_a_failure_but_a_closed_pipe_is_not() {
    let folder = package(ONE_FILE);
    for args in ["plan", "plan --json", "schema", "--help", "--version"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let said = folder.xship_command(args).stdout(full).outcome().fails();
        assert_has(&said, &["cannot write the result", "No space left"]);
        let (_, unread) = std::io::pipe().unwrap();
        folder.xship_command(args).stdout(unread).outcome().ok();
    }
}

#[test]
fn two_runs_at_once_both_land() {
    let folder = package(ONE_FILE);
    folder.write("data/file", noise(4 << 20));
    let runs = ["debs", "rpms"].map(|args| {
        folder
            .xship_command(args)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    });
    assert_eq!(runs.map(|mut run| run.wait().unwrap().success()), [true; 2]);
    assert_eq!(folder.read("dist/SHA256SUMS").lines().count(), 2);
    assert_sums_hold(&folder);
}

#[test]
fn prepare_makes_each_architectures_files_first() {
    let folder = Folder::workspace();
    folder.config(
        "[release]\nprepare = [['sh', '-c', 'mkdir -p made; \
         echo $0 $XSHIP_VERSION >made/$0', '{{ arch }}']]\n[package.pkg]\n\
         files = [{ src = 'made/{{ arch }}', dst = '/opt/file' }]",
    );
    assert_eq!(
        folder.xship("plan --json").json()["prepare"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
    assert!(!folder.exists("made"));
    let released = folder.release("--arch arm64");
    assert_eq!(
        folder
            .run(&format!(
                "tar -xzOf {}",
                released.find("pkg", "tar", "arm64")
            ))
            .ok(),
        "arm64 1.2.3\n"
    );
    folder.config(
        &folder
            .read("build/release.toml")
            .replace("mkdir", "exit 3;"),
    );
    assert_has(
        &folder.xship("release").fails(),
        &["exit status: 3", "build/release.toml:2"],
    );
}

#[test]
fn stale_generated_files_stop_a_release_unless_allowed() {
    let folder = package(&format!(
        "{ONE_FILE}\n[codegen.x]\nrun = ['echo', 'new']\nstdout = 'data/file'"
    ));
    assert_has(
        &folder.xship("release").fails(),
        &["data/file", "--allow-stale"],
    );
    folder.xship("release --allow-stale").ok();
}
