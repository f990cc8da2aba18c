//! Cherry-picks that stop, and generated files.

use std::fs;

use serde_json::json;

use super::fixture::{Repo, stopped};
use crate::support::{assert_has, assert_lacks};

const BRANCH: &str = "automated-cherry-pick-of-#1-#2-release-1.2";

/// #1 conflicts in shared.txt, and #2 applies.
fn diverged() -> Repo {
    let repo = Repo::new();
    repo.change(
        "shared.txt",
        "Title\n=======\nmain\n",
        "One (#1)\n\nRelease-Note: The first.",
    );
    repo.squash(2, "Two", "");
    repo.on("release-1.2", || {
        repo.change("shared.txt", "release\n", "Diverge")
    });
    repo.git("push -q origin release-1.2");
    repo
}

/// Starts a pick that must stop, and returns its worktree.
#[track_caller]
fn pause(repo: &Repo, args: &str, conflicts: &[&str]) -> String {
    let json = stopped(repo.xship(&format!("cherry-pick --json {args}")));
    assert_eq!(
        (&json["status"], &json["conflicts"]),
        (&json!("conflict"), &json!(conflicts))
    );
    json["worktree"].as_str().unwrap().to_owned()
}

#[test]
fn a_conflict_waits_until_its_markers_are_gone() {
    let repo = diverged();
    let tree = pause(&repo, "release-1.2 1 2 --push", &["shared.txt"]);
    assert_has(
        &repo.xship("cherry-pick release-1.2 2").fails(),
        &["under way", "--abort"],
    );
    assert_has(
        &repo.xship("cherry-pick --continue").fails(),
        &["conflict markers", "shared.txt:1"],
    );
    repo.git(&format!("-C {tree} add -A"));
    assert_has(
        &repo.xship("cherry-pick --continue").fails(),
        &["conflict markers"],
    );
    assert_lacks(&repo.remote_branches(), &[BRANCH]);

    fs::write(format!("{tree}/shared.txt"), "Title\n=======\nboth\n").unwrap();
    let json = repo.xship("cherry-pick --continue --json").json();
    assert_eq!(
        (&json["status"], &json["branch"]),
        (&json!("picked"), &json!(BRANCH))
    );
    assert_eq!(
        repo.git(&format!("show {BRANCH}:shared.txt")),
        "Title\n=======\nboth"
    );
    assert_eq!(
        repo.told(&format!("release-1.2..{BRANCH}")),
        ["1: The first.", "2? Two"]
    );
    assert_has(&repo.remote_branches(), &[BRANCH]);
    assert!(!fs::exists(tree).unwrap());
}

#[test]
fn abort_and_a_dry_run_leave_nothing_behind() {
    let repo = diverged();
    let before = repo.state();
    assert_eq!(
        repo.xship("cherry-pick --dry-run release-1.2 2 --pr").ok(),
        "release-1.2: would apply\n"
    );
    let said = repo
        .xship("cherry-pick --dry-run release-1.2 1 2")
        .exits(1)
        .stdout;
    assert_eq!(
        said,
        "release-1.2: would conflict in\n  shared.txt\nNo earlier change makes it apply.\n"
    );
    assert_eq!(repo.state(), before);
    pause(&repo, "release-1.2 1 2", &["shared.txt"]);
    repo.xship("cherry-pick --abort").ok();
    assert_eq!((repo.state(), repo.gh_calls().len()), (before, 0));
    repo.pick("2");
}

#[test]
fn goes_on_to_the_next_target_and_keeps_what_the_user_committed_or_left() {
    let repo = diverged();
    repo.git("branch release-1.1 v1.2.3");
    let tree = pause(&repo, "release-1.2,release-1.1 1 2", &["shared.txt"]);
    fs::write(format!("{tree}/shared.txt"), "both\n").unwrap();
    repo.git(&format!("-C {tree} commit -q -a -m Resolved"));
    fs::write(format!("{tree}/scratch"), "mine").unwrap();
    let outcome = repo.xship("cherry-pick --continue").exits(0);
    assert_has(
        &outcome.stdout,
        &["release-1.2: picked", "release-1.1: picked"],
    );
    assert_has(&outcome.stderr, &["worktree is kept"]);
    assert_eq!(
        fs::read_to_string(format!("{tree}/scratch")).unwrap(),
        "mine"
    );
    assert_eq!(
        repo.git(&format!("log --format=%s release-1.2..{BRANCH}")),
        "Two (#2)\nOne (#1)"
    );
    assert_eq!(repo.git(&format!("show {BRANCH}:shared.txt")), "both");
}

#[test]
fn a_conflict_without_markers_needs_a_decision() {
    let repo = diverged();
    repo.on("release-1.2", || {
        repo.git("rm -q shared.txt");
        repo.commit("Remove it")
    });
    let tree = pause(&repo, "release-1.2 1 2", &["shared.txt"]);
    assert_has(
        &repo.xship("cherry-pick --continue").fails(),
        &["still in conflict", "git rm"],
    );
    repo.git(&format!("-C {tree} rm -q shared.txt"));
    repo.xship("cherry-pick --continue").ok();
    assert_eq!(repo.picked_files(BRANCH), ["2.txt"]);
}

#[test]
fn a_new_module_is_not_left_out_of_the_resolution() {
    let repo = diverged();
    let tree = pause(&repo, "release-1.2 1 2", &["shared.txt"]);
    fs::write(format!("{tree}/shared.txt"), "both\n").unwrap();
    fs::write(format!("{tree}/crates/demo/src/compat.rs"), "").unwrap();
    assert_has(
        &repo.xship("cherry-pick --continue").fails(),
        &["compat.rs", "git add"],
    );
    repo.git(&format!("-C {tree} add -A"));
    repo.xship("cherry-pick --continue").ok();
    assert!(
        repo.picked_files(BRANCH)
            .contains(&"crates/demo/src/compat.rs".to_owned())
    );
}

#[test]
fn a_worktree_that_was_deleted_is_made_again() {
    let repo = diverged();
    fs::remove_dir_all(pause(&repo, "release-1.2 1", &["shared.txt"])).unwrap();
    let tree = pause(&repo, "--continue", &["shared.txt"]);
    assert_has(
        &fs::read_to_string(format!("{tree}/shared.txt")).unwrap(),
        &["<<<<<<<"],
    );
}

fn generator(script: &str) -> String {
    format!(
        "[codegen.list]\nrun = [\"sh\", \"-c\", \"{script}\"]\n\
         inputs = [\"items/*\"]\nstdout = \"list.txt\"\n"
    )
}

/// list.txt is generated from items/, by a different command on each branch. #1 adds an item.
fn generating() -> Repo {
    let repo = Repo::with(|work| {
        work.config(&generator("cat items/*"))
            .write("items/a", "a\n");
        work.xship("codegen").ok();
    });
    repo.write("items/b", "b\n").xship("codegen").ok();
    repo.commit("Add b (#1)");
    repo.on("release-1.2", || {
        repo.config(&generator("cat items/* | tr a-z A-Z"))
            .xship("codegen")
            .ok();
        repo.commit("Shout")
    });
    repo
}

#[test]
fn a_conflict_in_generated_files_is_regenerated_by_the_targets_config() {
    let repo = generating();
    assert_has(
        &repo.xship("cherry-pick --dry-run release-1.2 1").ok(),
        &["would apply"],
    );
    pause(&repo, "release-1.2 1 --no-regenerate", &["list.txt"]);
    repo.xship("cherry-pick --abort").ok();
    let branch = repo.pick("1");
    assert_eq!(repo.git(&format!("show {branch}:list.txt")), "A\nB");
    assert_eq!(
        repo.git(&format!("rev-list --count release-1.2..{branch}")),
        "1"
    );
    repo.on(&branch, || repo.xship("verify").ok());
}

#[test]
fn only_handwritten_files_are_left_to_the_user_and_the_rest_follow_them() {
    let repo = generating();
    repo.on("release-1.2", || {
        repo.change("items/b", "other\n", "Add another b")
    });
    let tree = pause(&repo, "release-1.2 1", &["items/b"]);
    fs::write(format!("{tree}/items/b"), "both\n").unwrap();
    repo.xship("cherry-pick --continue").ok();
    assert_eq!(
        repo.git("show automated-cherry-pick-of-#1-release-1.2:list.txt"),
        "A\nBOTH"
    );
}

#[test]
fn a_clean_pick_that_leaves_generated_files_stale_refreshes_them() {
    let repo = generating();
    repo.change("items/c", "c\n", "Add c (#2)");
    assert_eq!(
        repo.git(&format!("show {}:list.txt", repo.pick("2"))),
        "A\nC"
    );
}

#[test]
fn a_generator_that_fails_pauses_the_pick() {
    let repo = generating();
    repo.squash(2, "Two", "");
    repo.on("release-1.2", || {
        repo.config(&generator("exit 3")).commit("Break it")
    });
    assert_has(
        &repo.xship("cherry-pick release-1.2 2").fails(),
        &["cannot regenerate", "--no-regenerate"],
    );
    repo.xship("cherry-pick --continue --no-regenerate").ok();
    assert_eq!(
        repo.picked_files("automated-cherry-pick-of-#2-release-1.2"),
        ["2.txt"]
    );
}

#[test]
fn a_pick_whose_config_names_a_file_that_the_branch_lacks_pauses() {
    let repo = Repo::new();
    repo.squash(1, "One", "");
    repo.config("[package.demo]\nfiles = [{ src = '1.txt', dst = '/usr/share/demo/' }]");
    repo.commit("Ship it (#2)");
    assert_has(
        &repo.xship("cherry-pick release-1.2 2").fails(),
        &["1.txt", "--continue"],
    );
    repo.xship("cherry-pick --abort").ok();
    repo.on(&repo.pick("1 2"), || repo.xship("verify").ok());
}

#[test]
fn a_pick_is_not_ended_from_inside_the_worktree_that_would_vanish() {
    let repo = diverged();
    let tree = pause(&repo, "release-1.2 1 2", &["shared.txt"]);
    fs::write(format!("{tree}/shared.txt"), "both\n").unwrap();
    for flag in ["--continue", "--abort"] {
        let said = repo.xship(&format!("-C {tree} cherry-pick {flag}")).fails();
        assert_has(&said, &["where you started it"]);
    }
    repo.xship("cherry-pick --continue").ok();
    assert_has(&repo.git(&format!("show {BRANCH}:shared.txt")), &["both"]);
}
