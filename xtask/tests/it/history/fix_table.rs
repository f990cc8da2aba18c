//! `backports`: each fix against each supported branch.

use serde_json::json;

use super::fixture::Repo;
use crate::support::assert_has;

#[test]
fn shows_every_status_with_the_tag_that_released_the_fix() {
    let repo = Repo::new();
    let first = repo.squash(1, "Fix a | b", "");
    repo.git("tag -a -m 1.3.0 v1.3.0");
    repo.git("branch release-1.3");
    repo.squash(2, "Add a feature", "");
    let adapted = repo.change("shared.txt", "fixed\n", "fix: the adapted one");
    repo.change("2.txt", "fixed", "Fix the feature (#4)");
    repo.git(&format!("branch -f release-1.2 {}", repo.pick("1")));
    repo.on("release-1.2", || {
        repo.git("tag v1.2.4-rc.1");
        repo.git("tag v1.2.4");
        repo.write("shared.txt", "fixed by hand\n");
        repo.git(&format!("commit -q -a -C {adapted}"));
    });
    let json = repo.xship("backports --json").json();
    assert_eq!(json["branches"], json!(["release-1.3", "release-1.2"]));
    assert_eq!(
        json["fixes"][0],
        json!({ "pr": 1, "commit": first, "title": "Fix a | b", "branches": {
            "release-1.2": { "status": "released", "tag": "v1.2.4" },
            "release-1.3": { "status": "inherited", "tag": "v1.3.0" },
        }})
    );
    assert_eq!(
        repo.xship("backports 1.2 1.3 --markdown").ok(),
        format!(
            "| Fix | release-1.2 | release-1.3 | Title |\n|---|---|---|---|\n\
             | #1 | released v1.2.4 | inherited v1.3.0 | Fix a \\| b |\n\
             | {adapted:.7} | picked | missing | fix: the adapted one |\n\
             | #4 | conflict | conflict | Fix the feature |\n"
        )
    );
    repo.on("release-1.3", || {
        repo.git(&format!("revert --no-edit {first}"))
    });
    let json = repo.xship("backports --json").json();
    assert_eq!(
        json["fixes"][0]["branches"]["release-1.3"]["status"],
        "missing"
    );
}

#[test]
fn the_newest_three_branches_are_supported_unless_the_config_says_otherwise() {
    let repo = Repo::new();
    for name in ["release-1.9", "release-1.10", "release-2.0"] {
        repo.git(&format!("branch {name}"));
    }
    for (config, branches) in [
        ("", json!(["release-2.0", "release-1.10", "release-1.9"])),
        ("supported = 1", json!(["release-2.0"])),
        (
            "supported = ['1.2', 'release-2.0']",
            json!(["release-1.2", "release-2.0"]),
        ),
    ] {
        repo.config(&format!("[git]\n{config}"));
        assert_eq!(repo.xship("backports --json").json()["branches"], branches);
    }
    assert_has(&repo.xship("backports 1.7").fails(), &["unknown branch"]);
}
