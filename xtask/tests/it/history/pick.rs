//! Cherry-picks that apply.

use serde_json::json;

use super::fixture::{Repo, block};
use crate::support::{assert_has, assert_lacks};

#[test]
fn holds_exactly_what_landed_by_merge_squash_or_rebase_in_landing_order() {
    let repo = Repo::new();
    let merge = repo.merge(
        30,
        &format!("Merged\n\n/kind bug\n{}", block("Merged work.")),
    );
    repo.squash(3, "Unwanted", "");
    repo.squash(
        20,
        "Squashed",
        "Why it is needed.\n\nRelease-Note: Squashed work.",
    );
    repo.change("shared.txt", "1\n", "Prepare\n\nPull-Request: #10");
    repo.change("shared.txt", "2\n", "Finish\n\nPull-Request: #10");
    let branch = repo.pick("10 '#30' 20 30");
    assert_eq!(branch, "automated-cherry-pick-of-#30-#20-#10-release-1.2");
    assert_eq!(
        repo.picked_files(&branch),
        ["20.txt", "30-a.txt", "30-b.txt", "shared.txt"]
    );
    assert_eq!(
        repo.git(&format!("log --reverse --format=%s release-1.2..{branch}")),
        "Merged (#30)\nSquashed (#20)\nPrepare (#10)\nFinish (#10)"
    );
    let origin = format!("Backport-Of: #30\n(cherry picked from commit {merge})");
    assert_has(
        &repo.git(&format!("log -1 --format=%B {branch}~3")),
        &[&origin, "Merged work.", "/kind bug"],
    );
    assert_has(
        &repo.git(&format!("log -1 --format=%B {branch}~2")),
        &["Why it is needed."],
    );
    assert_eq!(
        repo.told(&format!("..{branch}")),
        ["30: Merged work.", "20: Squashed work.", "10? Prepare"]
    );
}

#[test]
fn a_merge_is_picked_without_what_its_branch_took_in_from_main() {
    let repo = Repo::new();
    repo.git("switch -q -c topic");
    repo.write("wanted", "");
    repo.git("add wanted");
    repo.git("commit -q -m Wanted --author 'Author <author@example.org>'");
    repo.on("main", || repo.squash(1, "Unwanted", ""));
    repo.git("merge -q --no-edit main");
    repo.git("switch -q main");
    repo.merge_branch(2, "topic", "Wanted");
    let branch = repo.pick("2");
    assert_eq!(repo.picked_files(&branch), ["wanted"]);
    assert_eq!(repo.git(&format!("log -1 --format=%an {branch}")), "Author");
}

#[test]
fn a_rebased_pull_request_is_found_through_its_fetched_head() {
    let repo = Repo::new();
    repo.git("switch -q -c topic");
    repo.change("a", "a", "First");
    repo.change("b", "b", "Second");
    repo.git("switch -q main");
    repo.squash(1, "Unwanted", "");
    repo.git("cherry-pick main..topic");
    assert_has(
        &repo.xship("cherry-pick release-1.2 7").fails(),
        &["#7", "--github"],
    );
    repo.git("update-ref refs/pull/7/head topic");
    assert_eq!(repo.picked_files(&repo.pick("7")), ["a", "b"]);
}

#[test]
fn a_commit_stands_as_its_short_id_and_does_not_pass_for_its_whole_pull_request() {
    let repo = Repo::new();
    repo.merge(1, "One");
    let half = repo.git("rev-parse topic-1");
    let branch = repo.pick(&half);
    assert_eq!(
        branch,
        format!("automated-cherry-pick-of-{}-release-1.2", &half[..7])
    );
    assert_eq!(repo.picked_files(&branch), ["1-b.txt"]);
    repo.git(&format!("branch -f release-1.2 {branch}"));
    assert_eq!(repo.picked_files(&repo.pick("1")), ["1-a.txt"]);
}

#[test]
fn leaves_a_detached_head_and_uncommitted_work_untouched_and_sends_nothing() {
    let repo = Repo::new();
    repo.squash(1, "One", "");
    repo.git("switch -q --detach HEAD~1");
    repo.write("staged", "staged").run("git add staged").ok();
    repo.write("Cargo.toml", "half [edited")
        .write("1.txt", "untracked");
    let state = || {
        (
            repo.git("status --porcelain -b") + &repo.git("diff HEAD"),
            repo.remote_branches(),
        )
    };
    let before = state();
    assert_eq!(repo.picked_files(&repo.pick("1")), ["1.txt"]);
    assert_eq!(
        (state(), repo.read("1.txt")),
        (before, "untracked".to_owned())
    );
    assert_eq!(
        (
            repo.git("worktree list").lines().count(),
            repo.gh_calls().len()
        ),
        (1, 0)
    );
}

#[test]
fn recognises_a_change_that_is_already_there() {
    let repo = Repo::new();
    repo.squash(1, "Inherited", "");
    repo.git("branch -f release-1.2");
    repo.merge(2, "Picked");
    repo.change("shared.txt", "fixed\n", "Same patch (#3)");
    repo.squash(4, "Same result", "");
    repo.git(&format!("branch -f release-1.2 {}", repo.pick("2")));
    repo.on("release-1.2", || {
        repo.change("2-a.txt", "changed since", "Later work");
        repo.change("shared.txt", "fixed\n", "Typed in again");
        repo.write("4.txt", "Same result");
        repo.change("shared.txt", "changed since\n", "Two things at once");
    });
    let before = repo.state();
    for number in 1..=4 {
        let json = repo
            .xship(&format!("cherry-pick --json release-1.2 {number}"))
            .json();
        assert_eq!(
            (&json["status"], &json["branch"]),
            (&json!("already-applied"), &json!(null)),
            "#{number}"
        );
    }
    assert_eq!(repo.state(), before);
    repo.squash(5, "New", "");
    assert_eq!(repo.pick("2 5"), "automated-cherry-pick-of-#5-release-1.2");
}

#[test]
fn picks_again_what_the_branch_has_reverted() {
    let repo = Repo::new();
    let inherited = repo.squash(1, "Inherited", "");
    repo.git("branch -f release-1.2");
    repo.squash(2, "Picked", "");
    let branch = repo.pick("2");
    repo.on("release-1.2", || {
        repo.git(&format!("merge -q {branch}"));
        repo.git(&format!("revert --no-edit HEAD {inherited}"));
    });
    assert_eq!(repo.picked_files(&repo.pick("1")), ["1.txt"]);
    assert_eq!(repo.picked_files(&repo.pick("2")), ["2.txt"]);
}

#[test]
fn picks_to_several_branches_from_the_newest_state_of_each() {
    let repo = Repo::new();
    let ahead = repo.on("release-1.2", || {
        repo.change("theirs", "", "Pushed by someone else")
    });
    repo.git("push -q origin release-1.2 main:refs/heads/release-1.1");
    repo.git("branch -f release-1.2 main");
    repo.squash(1, "One", "");
    let json = repo.xship("cherry-pick --json release-1.2,1.1 1").json();
    assert_eq!(
        json["targets"][1]["branch"],
        "automated-cherry-pick-of-#1-release-1.1"
    );
    assert_eq!(
        repo.git("rev-parse automated-cherry-pick-of-#1-release-1.2~1"),
        ahead
    );
    assert_eq!(
        repo.picked_files("automated-cherry-pick-of-#1-release-1.1"),
        ["1.txt"]
    );
}

#[test]
fn says_what_it_cannot_find_before_it_does_anything() {
    let repo = Repo::new();
    repo.squash(12, "One", "");
    repo.change("batch", "", "Merge #4 #5\n\n4: A r=x a=y\n\n5: B r=x a=y\n");
    repo.git("branch automated-cherry-pick-of-#12-release-1.2 release-1.2");
    repo.on("automated-cherry-pick-of-#12-release-1.2", || {
        repo.change("mine", "", "Mine")
    });
    let before = repo.state();
    for (args, said) in [
        ("release-1.2 12 1 2", &["#1", "#2", "git fetch origin"][..]),
        ("relase-1.2 12", &["did you mean `release-1.2`?"]),
        ("release-1.2 nonsense", &["`nonsense` names no commit"]),
        ("release-1.2 4", &["with other pull requests"]),
        ("release-1.2 12", &["holds other work"]),
        ("release-1.2 12 --push --offline", &["--offline"]),
        ("--continue", &["no cherry-pick is under way"]),
    ] {
        assert_has(&repo.xship(&format!("cherry-pick {args}")).fails(), said);
    }
    assert_eq!(repo.state(), before);
    assert_has(
        &repo.xship("cherry-pick release-1.2").exits(2).stderr,
        &["CHANGE"],
    );
}

#[test]
fn pushes_when_asked_but_never_over_another_branch() {
    let repo = Repo::new();
    repo.squash(1, "One", "");
    repo.squash(2, "Two", "");
    let branch = repo.pick("1");
    let reviewed = repo.git(&format!("rev-parse {branch}"));
    repo.pick("1 --push");
    assert_has(
        &repo.remote_branches(),
        &[&format!("{reviewed} commit\trefs/heads/{branch}")],
    );
    repo.git("push -q origin main:refs/heads/automated-cherry-pick-of-#2-release-1.2");
    let theirs = repo.remote_branches();
    assert_has(
        &repo.xship("cherry-pick release-1.2 2 --push").fails(),
        &["never overwrites"],
    );
    assert_eq!(repo.remote_branches(), theirs);
}

#[test]
fn never_pushes_the_unpushed_commits_below_a_pick() {
    let repo = Repo::new();
    repo.squash(1, "One", "");
    repo.on("release-1.2", || repo.change("secret", "", "Not ready"));
    let (before, theirs) = (repo.state(), repo.remote_branches());
    let push = || repo.xship("cherry-pick release-1.2 1 --push");
    assert_has(
        &push().fails(),
        &["Not ready", "git push origin release-1.2"],
    );
    assert_eq!(repo.state(), before);

    let branch = repo.pick("1");
    assert_has(&push().fails(), &["Not ready"]);
    repo.git("branch -f release-1.2 origin/release-1.2");
    assert_has(&push().fails(), &["Not ready", "git branch -D"]);
    assert_eq!(repo.remote_branches(), theirs);
    repo.git(&format!("branch -D {branch}"));
    push().ok();

    repo.git("branch release-1.1 main");
    repo.squash(2, "Two", "");
    assert_has(
        &repo.xship("cherry-pick 1.1 2 --pr").fails(),
        &["git push origin release-1.1"],
    );
}

#[test]
fn a_backport_adapted_by_hand_is_known_by_its_author_date_and_subject() {
    let repo = Repo::new();
    let fix = repo.change("shared.txt", "main\n", "Fix a crash");
    repo.change("other.txt", "main\n", "Fix a leak");
    repo.on("release-1.2", || {
        repo.write("shared.txt", "adapted\n");
        repo.git(&format!("commit -q -a -C {fix}"));
        repo.write("shared.txt", "unrelated\n");
        repo.git("commit -q -a -m 'Fix a leak' --date 2001-01-01T00:00:00");
    });
    let listed = repo.xship("cherry-pick --candidates release-1.2").ok();
    assert_has(&listed, &["Fix a leak"]);
    assert_lacks(&listed, &["Fix a crash"]);
    assert_has(
        &repo.xship(&format!("cherry-pick 1.2 {fix}")).ok(),
        &["already applied"],
    );
}

#[test]
#[ignore = "needs jq"]
fn opens_a_pull_request_from_the_fork_with_the_original_notes() {
    let repo = Repo::with(|work| {
        work.config("[git]\nfork = \"mine\"\nrepository = \"git.example.org/acme/demo\"");
    });
    repo.outside.run("git init -q --bare fork.git").ok();
    repo.git("remote add mine git@git.example.org:me/demo.git");
    repo.git(&format!(
        "config remote.mine.pushurl {}",
        repo.outside.join("fork.git")
    ));
    repo.merge(1, &format!("One\n\n/kind bug\n{}", block("The first.")));
    repo.squash(2, "Two <b>", &block("The second."));
    for _ in ["opens it", "finds it open"] {
        let json = repo.xship("cherry-pick --json release-1.2 1 2 --pr").json();
        assert_eq!(
            json["pull_request"],
            "https://git.example.org/acme/demo/pull/99"
        );
    }
    let branch = "automated-cherry-pick-of-#1-#2-release-1.2";
    assert_eq!(
        repo.gh_calls()[0][2..8],
        [
            "--base",
            "release-1.2",
            "--head",
            &format!("me:{branch}"),
            "--title",
            "Automated cherry pick of #1 #2"
        ]
    );
    assert_eq!(
        repo.outside.read("repository"),
        "git.example.org/acme/demo\n"
    );
    assert_has(&repo.outside.run("git -C fork.git branch").ok(), &[branch]);
    assert_lacks(&repo.remote_branches(), &[branch]);
    let body = repo.outside.read("body-release-1.2");
    assert_has(&body, &["Two &lt;b>", "/kind bug"]);
    repo.on("release-1.2", || {
        repo.merge_branch(
            99,
            branch,
            &format!("Automated cherry pick of #1 #2\n\n{body}"),
        )
    });
    assert_eq!(
        repo.told("..release-1.2"),
        ["1: The first.", "2: The second."]
    );
}

#[test]
fn candidates_are_the_fixes_that_the_branch_lacks() {
    let repo = Repo::new();
    repo.merge(1, "Lacking\n\n/kind bug");
    repo.squash(2, "Fix the look of a feature", "/kind feature");
    repo.squash(3, "Picked", "/kind bug");
    repo.squash(4, "agent: fix a crash", "");
    let regretted = repo.squash(5, "Regretted", "/kind regression");
    repo.git(&format!("revert --no-edit {regretted}"));
    repo.change("shared.txt", "fixed\n", "Fix copied by hand (#6)");
    repo.git(&format!("branch -f release-1.2 {}", repo.pick("3")));
    repo.on("release-1.2", || {
        repo.change("shared.txt", "fixed\n", "Typed in again")
    });
    repo.squash(7, "Revert \"Picked (#3)\"", "");
    assert_eq!(
        repo.xship("cherry-pick --candidates release-1.2").ok(),
        "#1  release-1.2  bug  Lacking\n#4  release-1.2       agent: fix a crash\n\
         #7  release-1.2       Revert \"Picked (#3)\"\n"
    );
    assert_has(
        &repo
            .xship("cherry-pick --dry-run release-1.2 5")
            .exits(0)
            .stderr,
        &["#5 was later reverted"],
    );
}
