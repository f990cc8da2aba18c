//! The trailers and the authors of a picked commit.

use super::fixture::{Repo, block};
use crate::support::assert_has;

fn trailers(repo: &Repo, branch: &str) -> String {
    repo.outside.write(
        "message",
        repo.git(&format!("log -1 --format=%B {branch}")) + "\n",
    );
    repo.outside
        .run("git interpret-trailers --parse message")
        .ok()
}

#[test]
fn a_picks_own_lines_join_the_commits_trailers() {
    let repo = Repo::new();
    let signed = "Signed-off-by: Ann <ann@example.org>\n";
    repo.squash(
        1,
        "One",
        &format!("Why.\n\nRelease-Note: The first.\n{signed}"),
    );
    repo.squash(
        2,
        "Two",
        &format!("```release-note\nNever closed.\n\n{signed}"),
    );
    repo.squash(3, "Three", &format!("{}\n{signed}", block("The third.")));
    for number in 1..=3 {
        let found = trailers(&repo, &repo.pick(&number.to_string()));
        assert_has(&found, &[&format!("{signed}Backport-Of: #{number}\n")]);
    }
}

#[test]
fn a_merge_keeps_every_author_and_sign_off() {
    let repo = Repo::new();
    repo.git("switch -q -c topic");
    for name in ["ann", "bob"] {
        let author = format!("{name} <{name}@example.org>");
        repo.write(name, "").run("git add -A").ok();
        repo.git(&format!(
            "commit -q -m Work -m 'Signed-off-by: {author}' --author '{author}'"
        ));
    }
    repo.git("switch -q main");
    repo.merge_branch(1, "topic", "Both\n\nReviewed-by: cy <cy@example.org>");
    let branch = repo.pick("1");
    assert_eq!(repo.git(&format!("log -1 --format=%an {branch}")), "ann");
    assert_eq!(
        trailers(&repo, &branch),
        "Signed-off-by: ann <ann@example.org>\nSigned-off-by: bob <bob@example.org>\n\
         Reviewed-by: cy <cy@example.org>\nCo-authored-by: bob <bob@example.org>\n\
         Backport-Of: #1\n"
    );
}
