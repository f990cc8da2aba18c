//! Kills and full disks. Each must end in a clear error or a right result, and the next run be
//! right.

use std::process::Stdio;
use std::time::Instant;

use super::{noise, package};
use crate::support::{Folder, Run, XSHIP, assert_has, assert_lacks};

/// A workspace with 1.0.0 released into `old`, and 2.0.0 into `new`.
fn released_twice() -> Folder {
    let folder = package("files = [{ src = 'data/', dst = '/opt/pkg/' }]");
    folder.write("data/large", noise(400_000));
    folder.xship("release --version 1.0.0 --out old").ok();
    folder.xship("release --version 2.0.0 --out new").ok();
    folder
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn a_release_killed_at_any_moment_leaves_only_whole_files_and_the_next_is_right() {
    const KILLS: u32 = 30;
    let folder = released_twice();
    let start = Instant::now();
    folder.xship("release --version 2.0.0").ok();
    let length = start.elapsed();
    for kill in 0..KILLS {
        folder.run("sh -c 'rm -r dist; cp -r old dist'").ok();
        let mut run = folder
            .xship_command("release -q --version 2.0.0")
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(length * kill / KILLS);
        run.kill().unwrap();
        run.wait().unwrap();
        folder
            .run(
                "sh -ec 'cd dist; for file in *; do cmp -s $file ../old/$file || \
                 cmp $file ../new/$file; done'",
            )
            .ok();
        folder.xship("release --version 2.0.0").ok();
        folder.run("diff -r new dist").ok();
    }
}

/// With `place` on a disk of its own: runs `before`, then `command` with less and less of the disk
/// taken, and `check` after each failure. At last it must succeed, and `after` runs.
fn as_space_returns(folder: &Folder, place: &str, [before, command, check, after]: [&str; 4]) {
    let script = format!(
        r#"mkdir -p {place}; mount -t tmpfs -o size=4m none {place}; {before}
        cat /dev/zero >{place}/filler 2>/dev/null || :
        while "$0" {command} >/dev/null 2>log && code=0 || code=$?
            [ $code != 0 ] && [ -s {place}/filler ]; do
            echo "exit $code: $(grep -c '^error: .*No space left on device' log)"; cat log >&2
            {check}
            truncate -s -20K {place}/filler
        done
        rm {place}/filler; {after}"#
    );
    let outcome = folder
        .command("unshare")
        .args(["--mount", "sh", "-ec", &script, XSHIP])
        .outcome()
        .exits(0);
    assert!(outcome.stdout.lines().count() > 3, "{outcome:?}");
    for line in outcome.stdout.lines() {
        assert_has(line, &["exit 1: "]);
        assert_lacks(line, &[": 0"]);
    }
}

#[test]
#[ignore = "needs root, to fill a small disk"]
fn a_full_output_disk_is_named_and_leaves_the_last_release() {
    let steps = [
        "cp old/* dist",
        "release --version 2.0.0",
        "diff -r -x filler old dist",
        "diff -r new dist",
    ];
    as_space_returns(&released_twice(), "dist", steps);
}

#[test]
#[ignore = "needs root, to fill a small disk"]
fn a_full_scratch_disk_is_named_and_leaves_the_last_release() {
    let steps = [
        "cp -r old dist",
        "release --version 2.0.0",
        "diff -r old dist",
        "diff -r new dist",
    ];
    as_space_returns(&released_twice(), "target", steps);
}

#[test]
#[ignore = "needs root, to fill a small disk"]
fn a_full_repository_disk_is_named_and_leaves_the_old_index() {
    let steps = [
        // Or the clock would date the two indexes apart.
        r#"export SOURCE_DATE_EPOCH=1800000000
        "$0" repo --allow-unsigned -q --out old --to served >/dev/null 2>&1; cp -r served before"#,
        "repo --allow-unsigned --out new --to served",
        "(cd served/apt; grep -h ^Filename: dists/stable/main/*/Packages | cut -d' ' -f2 | \
         xargs -n1 dpkg-deb -c >/dev/null)",
        r#""$0" repo --allow-unsigned -q --out new --to before >/dev/null 2>&1
        diff -r -x '*.sources' -x '*.list' -x '*.repo' before served"#,
    ];
    as_space_returns(&released_twice(), "served", steps);
}
