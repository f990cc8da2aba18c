//! Projects that name their tags and branches, and word their messages, in their own way.

use super::fixture::{Repo, block};
use crate::support::assert_has;

#[test]
fn tags_of_two_parts_and_branches_for_a_major_version_work_throughout() {
    let repo = Repo::with(|work| {
        work.config(
            "[release]\ntag = 'v{{ major }}.{{ minor }}'\n[git]\nbranch = 'stable/v{{ major }}.x'",
        );
        work.write("CHANGELOG.md", "# v1.2\n\n- Old\n");
    });
    assert_eq!(repo.xship("bump 51.0.0 --json").json()["tag"], "v51.0");
    let cut = repo.xship("branch 51 --json").json();
    assert_eq!(cut["branch"], "stable/v51.x");
    assert_eq!(cut["main"]["tag"], "v52.0-alpha.0");
    repo.squash(1, "Fix it", &block("Fixed."));
    let picked = repo.xship("cherry-pick --json 51 1").json();
    repo.on("stable/v51.x", || {
        repo.git(&format!("merge -q {}", picked["branch"].as_str().unwrap()));
        assert_has(&repo.xship("bump major").fails(), &["releases 51.x"]);
        assert_eq!(repo.xship("bump minor --json").json()["tag"], "v51.1");
        assert_has(
            &repo.read("CHANGELOG.md"),
            &["# v51.1\n", "Fixed.", "# v51.0\n"],
        );
        assert_eq!(repo.xship("notes --json").json()["from"], "v51.0");
        assert_eq!(repo.xship("plan --json").json()["version"], "51.1.0");
        assert_eq!(repo.xship("bump patch --json").json()["tag"], "v51.1.1");
    });
    assert_eq!(repo.xship("notes --json").json()["from"], "v51.0");
    assert_has(
        &repo.xship("backports").ok(),
        &["stable/v51.x", "released v51.1"],
    );
}

#[test]
fn signoff_is_the_last_trailer_of_a_pick_and_of_a_bump() {
    let repo = Repo::new();
    repo.squash(1, "One", "Signed-off-by: Author <author@example.org>");
    let own = |commit: &str| {
        let trailers = repo.git(&format!(
            "log -1 --format=%(trailers:key=Signed-off-by) {commit}"
        ));
        trailers.ends_with(&repo.git(&format!("log -1 --format=%cn%x20<%ce> {commit}")))
    };
    let unsigned = repo.pick("1");
    assert!(!own(&unsigned));
    assert_has(
        &repo.xship("cherry-pick 1.2 1 -s").fails(),
        &["without your sign-off"],
    );
    repo.git(&format!("branch -D {unsigned}"));
    assert!(own(&repo.pick("1 --signoff")));
    repo.xship("bump minor --signoff").ok();
    assert!(own("HEAD"));
}

#[test]
#[ignore = "needs jq"]
fn templates_word_the_version_commits_and_the_pull_request() {
    let config = "[bump]\n\
        message = \"chore: {{ previous }} to {{ version }}\\n\\nTag: {{ tag }}\"\n\
        branch-message = 'chore: open {{ version }}'\n\
        [git]\npr-title = '[{{ branch }}] {{ title }}'\n\
        pr-body = \"Of {{ changes }}\\n{{ notes }}\"";
    let repo = Repo::with(|work| _ = work.config(config));
    repo.squash(1, "Fix {{ it }}", &block("Fixed."));
    repo.pick("1 --pr");
    assert!(repo.gh_calls()[0].contains(&"[release-1.2] Fix {{ it }}".to_owned()));
    repo.xship("bump minor").ok();
    assert_eq!(
        repo.git("log -1 --format=%B"),
        "chore: 1.2.3 to 1.3.0\n\nTag: v1.3.0\nRelease-Note: NONE"
    );
    repo.xship("branch 1.3").ok();
    assert_eq!(repo.git("log -1 --format=%s"), "chore: open 1.4.0-alpha.0");
    repo.config(&config.replace("{{ title }}", "{{ titel }}"));
    assert_has(
        &repo.xship("cherry-pick 1.2 1 --pr").fails(),
        &["did you mean `title`"],
    );
}

#[test]
fn bump_moves_the_other_mentions_of_the_version() {
    let repo = Repo::with(|work| {
        work.config(
            "[bump]\nrefs = [\n{ path = '*.md', match = 'demo {{ version }}' },\n\
             { path = 'Chart.yaml', match = 'appVersion: {{ major }}.{{ minor }}' }]",
        );
        work.write("README.md", "Get demo v1.2.3.\r\nNeeds Rust 1.2.3.\r\n");
        work.write("CHANGELOG.md", "## 1.2.3\n\n- demo 1.2.3 is out\n");
        work.write("Chart.yaml", "appVersion: 1.2\n");
    });
    assert_has(
        &repo.xship("bump minor --dry-run").ok(),
        &["README.md", "Chart.yaml"],
    );
    repo.xship("bump minor").ok();
    assert_eq!(
        repo.read("README.md"),
        "Get demo v1.3.0.\r\nNeeds Rust 1.2.3.\r\n"
    );
    assert_has(&repo.read("CHANGELOG.md"), &["demo 1.2.3 is out"]);
    repo.xship("branch 1.3").ok();
    assert_eq!(repo.git("show main:Chart.yaml"), "appVersion: 1.4");
    repo.change("Chart.yaml", "", "Empty the chart");
    let before = repo.state();
    assert_has(
        &repo.xship("bump final").fails(),
        &["matches nowhere", "release.toml"],
    );
    assert_eq!(repo.state(), before);
}
