//! `branch`.

use super::fixture::Repo;
use crate::support::assert_has;

#[test]
fn opens_the_branch_at_a_candidate_and_moves_main_to_the_next_series() {
    let repo = Repo::new();
    let (cut, remote) = (repo.squash(1, "One", ""), repo.remote_branches());
    let before = repo.state();
    assert_has(
        &repo.xship("branch 1.3 --dry-run").ok(),
        &["Would cut release-1.3"],
    );
    assert_eq!(repo.state(), before);
    let said = repo.xship("branch 1.3").ok();
    assert_has(
        &said,
        &["git push --atomic origin release-1.3 v1.3.0-rc.0 main v1.4.0-alpha.0"],
    );
    for (branch, version) in [("release-1.3", "1.3.0-rc.0"), ("main", "1.4.0-alpha.0")] {
        assert_eq!(
            repo.git(&format!("describe --exact-match {branch}")),
            format!("v{version}")
        );
        assert_has(&repo.git(&format!("show {branch}:Cargo.toml")), &[version]);
        assert_eq!(repo.git(&format!("rev-parse {branch}~1")), cut);
    }
    assert_eq!(
        (repo.git("status --porcelain -b"), repo.remote_branches()),
        ("## main".to_owned(), remote)
    );
}

#[test]
fn cuts_a_released_series_late_without_a_commit_on_it() {
    let repo =
        Repo::with(|work| _ = work.config("[git]\nbranch = \"stable/{{ major }}.{{ minor }}.x\""));
    repo.xship("bump minor").ok();
    assert_has(
        &repo.xship("branch 1.2").fails(),
        &["past 1.2", "--from v1.2.3"],
    );
    assert!(repo.xship("branch 1.2 --from v1.2.3 --json").json()["main"].is_null());
    assert_eq!(
        repo.git("rev-parse stable/1.2.x"),
        repo.git("rev-parse v1.2.3")
    );
    repo.xship("branch 1.3").ok();
    assert_eq!(repo.git("describe --exact-match stable/1.3.x"), "v1.3.0");
}

#[test]
fn cuts_at_an_earlier_commit() {
    let repo = Repo::new();
    repo.squash(1, "Tested", "");
    repo.squash(2, "Untested", "");
    repo.xship("branch 1.3 --from HEAD~1").ok();
    assert_eq!(repo.picked_files("release-1.3"), ["1.txt", "Cargo.toml"]);
    assert_eq!(repo.git("describe --exact-match"), "v1.4.0-alpha.0");
}

#[test]
fn makes_all_of_its_tags_and_branches_or_none() {
    let repo = Repo::new();
    repo.git("branch -D release-1.2");
    repo.git("branch release-1.3/in-the-way");
    let before = repo.state();
    assert_has(&repo.xship("branch 1.2").fails(), &["release-1.2 exists"]);
    assert_has(&repo.xship("branch 1.3").fails(), &["nothing was changed"]);
    assert_has(
        &repo.xship("branch 1.3.0").exits(2).stderr,
        &["such as 1.4"],
    );
    assert_eq!(repo.state(), before);
}

#[test]
fn refuses_a_version_that_rpm_would_take_for_older_than_the_last() {
    let repo = Repo::new();
    repo.xship("bump 1.3.0-1").ok();
    let before = repo.state();
    assert_has(
        &repo.xship("branch 1.3").fails(),
        &["rpm would take", "1.3.0-1"],
    );
    assert_eq!(repo.state(), before);
}

#[test]
#[ignore = "needs dpkg"]
fn snapshots_on_both_sides_sort_around_the_releases() {
    let repo = Repo::new();
    let snapshot = || {
        repo.commit("Work");
        let plan = repo.xship("plan --snapshot --json").json();
        plan["version"].as_str().unwrap().to_owned()
    };
    let bump = |level: &str| {
        let bumped = repo.xship(&format!("bump --json {level}")).json();
        assert_eq!(
            repo.xship("plan --json").json()["version"],
            bumped["version"]
        );
        bumped["version"].as_str().unwrap().to_owned()
    };
    let mut rising = vec!["1.2.3".to_owned(), snapshot()];
    repo.xship("branch 1.3").ok();
    let on_main = snapshot();
    repo.on("release-1.3", || {
        for level in ["rc", "final", "patch"] {
            rising.extend([snapshot(), bump(level)]);
        }
        rising.push(snapshot());
    });
    rising.extend([on_main, snapshot()]);
    repo.xship("branch 1.4").ok();
    repo.on("release-1.4", || rising.extend([snapshot(), bump("final")]));
    rising.push(snapshot());
    for pair in rising.windows(2) {
        let [lower, higher] = [0, 1].map(|at| pair[at].replacen('-', "~", 1));
        repo.run(&format!("dpkg --compare-versions {lower} lt {higher}"))
            .ok();
    }
}
