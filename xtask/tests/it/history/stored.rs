//! A pick that xship paused at commit ab1cd25, with the history that it refers to.

use std::fs::File;

use crate::support::{Folder, Run, assert_has, repository};

#[test]
fn a_pick_paused_by_an_earlier_xship_is_continued() {
    let (repo, stored) = (
        Folder::new(),
        repository().join("xtask/tests/it/history/paused"),
    );
    let git = |args: &str| repo.run(&format!("git {args}")).ok();
    git("init -q -b main");
    let history = File::open(stored.join("history.txt")).unwrap();
    repo.command("git")
        .args(["fast-import", "--quiet"])
        .stdin(history)
        .outcome()
        .ok();
    git("reset -q --hard");

    // git's own record of a worktree holds absolute paths, so git makes that part again.
    let text = std::fs::read_to_string(stored.join("cherry-pick.json")).unwrap();
    let text = text.replace("/tmp/demo", repo.path.as_str());
    let job: serde_json::Value = serde_json::from_str(&text).unwrap();
    let [tree, head] = ["worktree", "head"].map(|key| job["progress"][key].as_str().unwrap());
    let branch = job["targets"][0]["branch"].as_str().unwrap();
    let commit = job["targets"][0]["steps"][1]["commit"].as_str().unwrap();
    assert_eq!(git(&format!("rev-parse {branch}")).trim(), head);
    git(&format!("worktree add -q {tree} {branch}"));
    repo.run(&format!("git -C {tree} cherry-pick --no-commit {commit}"))
        .fails();
    repo.write(".git/xship/cherry-pick.json", text);

    assert_has(
        &repo.xship("cherry-pick --continue").fails(),
        &["conflict markers"],
    );
    std::fs::write(format!("{tree}/shared.txt"), "both\n").unwrap();
    assert_has(
        &repo.xship("cherry-pick --continue").ok(),
        &["release-1.2: picked", "release-1.1: picked"],
    );
    assert_eq!(git(&format!("show {branch}:shared.txt")), "both\n");
    assert_has(
        &repo.xship(&format!("notes release-1.2..{branch}")).ok(),
        &["The first. (#1)", "The second. (#2)", "The third. (#3)"],
    );
}
