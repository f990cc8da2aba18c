//! Runs that meet, run out of room, or are killed.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;
use crate::support::{Run, XSHIP, assert_has};

/// Two pins, each mentioned in a small file and in a large one.
fn two_pins() -> Folder {
    let folder = Folder::workspace();
    let pin = |name| {
        format!(
            "[{name}]\nversion = '1'\n\
             refs = [{{ path = 'docs', match = '{name} {{{{ version }}}}' }}]\n"
        )
    };
    folder
        .write("build/pins.toml", pin("one") + &pin("two"))
        .write("docs/a", "one 1, two 1\n")
        .write("docs/b", "one 1, two 1\n".to_owned() + &"x".repeat(300_000));
    folder
}

#[test]
fn runs_that_write_take_turns_and_each_sees_the_others_work() {
    let folder = two_pins();
    let held = std::fs::File::open(&folder.path).unwrap();
    held.lock().unwrap();
    let runs = ["pins set one 2", "pins set two 3", "pins", "codegen"].map(|args| {
        let mut command = folder.xship_command(args);
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut said = String::new();
        let mut stderr = BufReader::new(child.stderr.as_mut().unwrap());
        stderr.read_line(&mut said).unwrap();
        assert_has(&said, &["Waiting"]);
        child
    });
    held.unlock().unwrap();
    for mut child in runs {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(folder.read("docs/a"), "one 2, two 3\n");
    folder.xship("pins --check").ok();
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_changes_no_file() {
    let (folder, disk) = (two_pins(), Folder::new());
    // There is room for the small file, but not for a second copy of the large one.
    let script = r#"mount -t tmpfs -o size=400k none "$1"; cp -R . "$1"
        if "$0" -C "$1" pins set one 2; then exit 9; fi; diff -r . "$1""#;
    let mut command = folder.command("unshare");
    command.args(["-rm", "sh", "-ec", script, XSHIP, disk.path.as_str()]);
    assert_has(
        &command.outcome().exits(0).stderr,
        &["cannot write docs/b", "No space left"],
    );
}

#[test]
fn the_next_run_removes_what_a_killed_one_left() {
    let folder = two_pins();
    folder.write(".xship-config", "mine").commit("Start");
    let status = || folder.run("git status --porcelain").ok();
    for next in ["pins", "translations"] {
        // The kernel kills a process that writes past this limit.
        let script = r#"ulimit -c 0; ulimit -f 100; exec "$0" pins set one 2"#;
        let killed = folder.command("sh").args(["-c", script, XSHIP]).outcome();
        assert_eq!(killed.code, None);
        assert_has(&status(), &["?? docs/.xship-"]);
        folder.xship("pins --check").ok();
        folder.xship(next).ok();
        assert_eq!(status(), "");
    }
}
