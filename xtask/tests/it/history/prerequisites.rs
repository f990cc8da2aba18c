//! The search for the earlier changes that a conflicting pick needs.

use serde_json::{Value, json};

use super::fixture::{Repo, stopped};
use crate::support::assert_has;

fn long_file() -> Repo {
    let lines: String = (1..=90).map(|line| format!("line {line};\n")).collect();
    Repo::with(|work| _ = work.write("code.txt", lines))
}

/// Lands a pull request that changes some lines of the long file.
fn edit(repo: &Repo, number: u32, lines: &[u32]) -> String {
    let text = lines.iter().fold(repo.read("code.txt"), |text, line| {
        text.replace(&format!("line {line};"), &format!("line {line}; {number}"))
    });
    repo.change("code.txt", &text, &format!("Change {number} (#{number})"))
}

fn dry_run(repo: &Repo, changes: &str) -> Value {
    stopped(repo.xship(&format!("cherry-pick --json --dry-run 1.2 {changes}")))
}

#[test]
fn names_the_one_change_that_is_needed_among_many_to_the_same_file() {
    let repo = long_file();
    let needed = edit(&repo, 1, &[10]);
    for number in 2..=12 {
        edit(&repo, number, &[10 + 5 * number]);
    }
    edit(&repo, 13, &[11, 88]);
    let dry = dry_run(&repo, "13");
    assert_eq!(dry["needs"], json!([needed]));
    let said = repo.xship("cherry-pick 1.2 13 --signoff").exits(1).stdout;
    let command = "xship cherry-pick release-1.2 1 13 --signoff";
    assert_has(&said, &["Change 1\n", "--abort", command]);
    assert_eq!(
        repo.git("rev-list --count release-1.2..automated-cherry-pick-of-#13-release-1.2"),
        "0"
    );
    repo.xship("cherry-pick --abort").ok();
    repo.xship(command.trim_start_matches("xship ")).ok();
}

#[test]
fn follows_a_chain_and_leaves_out_what_cancels_or_is_not_needed() {
    let repo = long_file();
    let first = edit(&repo, 1, &[10, 40]);
    let undone = edit(&repo, 2, &[20]);
    repo.git(&format!("revert --no-edit {undone}"));
    edit(&repo, 3, &[70]);
    let second = edit(&repo, 4, &[20, 40]);
    let third = edit(&repo, 5, &[20]);
    edit(&repo, 6, &[20]);
    assert_eq!(dry_run(&repo, "6")["needs"], json!([first, second, third]));
    assert_eq!(dry_run(&repo, "4 6")["needs"], json!([first, third]));
}

#[test]
fn finds_a_deletion_a_new_file_and_a_merge_whose_changelog_conflicts() {
    let repo = long_file();
    let shorter = repo.read("code.txt").replace("line 30;\n", "");
    let deletion = repo.change("code.txt", &shorter, "Delete a line (#1)");
    edit(&repo, 2, &[31]);
    assert_eq!(dry_run(&repo, "2")["needs"], json!([deletion]));

    repo.on("release-1.2", || {
        repo.change("CHANGELOG.md", "## Unreleased\n", "Log")
    });
    repo.change("CHANGELOG.md", "## Unreleased\n\n- Other\n", "Other (#3)");
    repo.git("switch -q -c topic");
    repo.change("new.txt", "one\n", "Add a file");
    repo.change(
        "CHANGELOG.md",
        "## Unreleased\n\n- Other\n- New\n",
        "Say so",
    );
    repo.git("switch -q main");
    let merge = repo.merge_branch(4, "topic", "Add a file");
    repo.git("mv new.txt renamed.txt");
    repo.commit("Rename it (#5)");
    repo.change("renamed.txt", "two\n", "Fix it (#6)");
    assert_eq!(dry_run(&repo, "6")["needs"], json!([merge]));
}

#[test]
fn says_when_nothing_helps_and_when_it_gave_up() {
    let repo = long_file();
    edit(&repo, 1, &[50]);
    edit(&repo, 2, &[50]);
    repo.on("release-1.2", || edit(&repo, 99, &[50]));
    let own = dry_run(&repo, "2");
    assert_eq!(
        (&own["needs"], &own["search"]),
        (&json!([]), &json!("nothing-helps"))
    );
    for number in 3..=26 {
        edit(&repo, number, &[10]);
    }
    let long = dry_run(&repo, "26");
    assert_eq!(
        (&long["needs"], &long["search"]),
        (&json!([]), &json!("gave-up"))
    );
}
