//! `--github`, against a stand-in for gh.

use serde_json::{Map, json};

use super::fixture::{Repo, block};
use crate::support::assert_has;

#[test]
#[ignore = "needs jq"]
fn fills_in_what_the_commits_lack_and_no_more() {
    let repo = Repo::new();
    repo.merge(1, "A title alone");
    repo.squash(2, "Two", &block("From the commit."));
    let rebased = [
        repo.change("a", "", "First"),
        repo.change("b", "", "Second"),
    ];
    repo.squash(4, "Labelled", "");
    repo.squash(5, "Names an issue", "");
    repo.change("c", "", "Pushed directly");
    let mut labels: Vec<_> = (0..150).map(|number| format!("area/{number}")).collect();
    labels.extend(["kind/bug", "sig/node", "release-note-action-required"].map(String::from));
    let pulls = json!({
        "1": { "body": "```release-note\r\nFrom the body.\r\n```", "labels": labels },
        "2": { "body": block("Overruled."), "labels": ["enhancement"] },
        "3": { "body": block("Rebased work."), "landed": rebased },
        "4": { "labels": ["release-note-none"] },
    });
    repo.outside.write("pulls.json", pulls.to_string());
    assert_eq!(repo.told("").len(), 7);
    assert!(repo.gh_calls().is_empty());
    assert_eq!(
        repo.told("--github"),
        [
            "1: From the body.",
            "2: From the commit.",
            "3: Rebased work.",
            "5? Names an issue",
            "null? Pushed directly"
        ]
    );
    assert_has(
        &repo.xship("notes --github").ok(),
        &[
            "### Action required\n\n- From the body. (#1, sig/node)",
            "### Features\n\n- From the commit.",
        ],
    );
}

#[test]
#[ignore = "needs jq"]
fn asks_in_batches_and_only_once_unless_told_to_refresh() {
    let repo = Repo::new();
    let mut pulls = Map::new();
    for number in 1..=60 {
        repo.git(&format!("commit -q --allow-empty -m 'Work (#{number})'"));
        pulls.insert(
            number.to_string(),
            json!({ "body": block("As first written.") }),
        );
    }
    repo.git("remote set-url origin https://me:secret@git.example.org/acme/demo.git");
    repo.outside.write("pulls.json", json!(pulls).to_string());
    assert_has(
        &repo.xship("notes --github --offline").fails(),
        &["60 of the changes"],
    );
    assert_eq!(repo.told("--github")[59], "60: As first written.");
    let calls = repo.gh_calls();
    assert_eq!(calls.len(), 2);
    assert!(
        calls[0]
            .join(" ")
            .ends_with("-f owner=acme -f name=demo --hostname git.example.org")
    );

    pulls["60"] = json!({ "body": block("As mended.") });
    repo.outside.write("pulls.json", json!(pulls).to_string());
    assert_eq!(repo.told("--github")[59], "60: As first written.");
    assert_eq!(repo.told("--github --offline")[59], "60: As first written.");
    assert_eq!(repo.gh_calls().len(), 2);
    assert_eq!(repo.told("--github --refresh")[59], "60: As mended.");
}

fn one_pull() -> Repo {
    let repo = Repo::new();
    repo.squash(1, "One", "");
    repo.outside.write(
        "pulls.json",
        json!({ "1": { "body": block("At last.") } }).to_string(),
    );
    repo
}

fn exhausted(reset: i64) -> String {
    format!(
        "HTTP/2.0 200 OK\nX-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: {reset}\r\n\r\n{}",
        json!({ "errors": [{ "type": "RATE_LIMITED", "message": "API rate limit exceeded" }] })
    )
}

#[test]
#[ignore = "needs jq"]
fn waits_out_a_short_rate_limit_and_a_server_error() {
    let repo = one_pull();
    let secondary =
        "HTTP/2.0 403 Forbidden\nRetry-After: 1\r\n\r\n{\"message\": \"secondary rate limit\"}";
    repo.outside
        .write("reply-1", "HTTP/2.0 502 Bad Gateway\n\r\n<html>");
    repo.outside
        .write("reply-2", secondary)
        .write("reply-3", exhausted(0));
    assert_eq!(repo.told("--github"), ["1: At last."]);
    assert_eq!(repo.gh_calls().len(), 4);
}

#[test]
#[ignore = "needs jq"]
fn stops_at_a_long_rate_limit_or_a_refusal_and_caches_neither() {
    let repo = one_pull();
    repo.outside.write(
        "reply-1",
        exhausted(jiff::Timestamp::now().as_second() + 1770),
    );
    assert_has(&repo.xship("notes --github").fails(), &["again in 30 min"]);
    let unknown = json!({ "data": { "repository": null }, "errors": [{ "type": "NOT_FOUND" }] });
    repo.outside
        .write("reply-2", format!("HTTP/2.0 200 OK\n\r\n{unknown}"));
    assert_has(&repo.xship("notes --github").fails(), &["gh failed"]);
    assert_eq!(repo.told("--github"), ["1: At last."]);
}

#[test]
#[ignore = "needs jq"]
fn a_pick_takes_exactly_the_commits_that_github_rebased_or_squashed() {
    let repo = Repo::new();
    repo.change("unwanted", "", "Pushed directly");
    let rebased = [
        repo.change("a", "", "First"),
        repo.change("b", "", "Second"),
    ];
    let squashed = [repo.change("c", "", "Squashed with its number removed")];
    let pulls = json!({
        "1": { "body": block("Rebased work."), "landed": rebased, "count": 3 },
        "2": { "landed": squashed, "count": 4 },
        "3": {},
    });
    repo.outside.write("pulls.json", pulls.to_string());
    let branch = repo.pick("1 --github");
    assert_eq!(repo.picked_files(&branch), ["a", "b"]);
    assert_eq!(repo.told(&format!("..{branch}")), ["1: Rebased work."]);
    assert_eq!(repo.picked_files(&repo.pick("2 --github")), ["c"]);
    assert_has(
        &repo.xship("cherry-pick release-1.2 3 --github").fails(),
        &["#3 is not merged"],
    );
}

#[test]
#[ignore = "needs jq"]
fn a_backport_that_only_github_knows_of_is_followed() {
    let repo = Repo::new();
    repo.squash(9, "Mend it", "");
    let pulls = json!({
        "9": { "branch": "cherry-pick-1-to-release-1.2" },
        "1": { "body": block("The original.") },
    });
    repo.outside.write("pulls.json", pulls.to_string());
    assert_eq!(repo.told("--github"), ["1: The original."]);
}

#[test]
#[ignore = "needs jq"]
fn a_note_in_the_body_wins_over_a_conventional_title() {
    let repo = one_pull();
    repo.config("[notes]\nconventional = true");
    repo.git("commit -q --amend -m 'fix: terse (#1)'");
    assert_eq!(repo.told(""), ["1: terse"]);
    assert_eq!(repo.told("--github"), ["1: At last."]);
}
