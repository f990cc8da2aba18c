//! The walk-through in docs/release-manager.md, run from the page itself.

use super::fixture::{Repo, block};
use crate::support::{assert_has, assert_lacks, repository};

const PINS: &str = "[go]\nversion = \"1.9.1\"\n\
    refs = [{ path = \"images/*\", match = \"golang:{{ version }}\" }]\n";
const CONFIG: &str = "[release]\nlinker = \"system\"\narches = [\"amd64\"]\n";

#[test]
#[ignore = "needs jq"]
fn a_toolchain_bump_and_a_fix_go_from_main_into_a_patch_releases_changelog() {
    let guide = std::fs::read_to_string(repository().join("docs/release-manager.md")).unwrap();
    let mut scripts = guide.split("```sh\n").skip(1);
    let repo = Repo::with(|work| {
        work.write(
            "Cargo.toml",
            work.read("Cargo.toml").replace("1.2.3", "1.0.0"),
        );
        work.config(CONFIG).write("build/pins.toml", PINS);
        work.write("images/build", "FROM golang:1.9.1\n")
            .write("images/legacy", "FROM golang:1.9.1\n");
        work.run("cargo generate-lockfile --offline").ok();
    });
    repo.git("tag v1.0.0");
    repo.git("tag -d v1.2.3");
    let mut follow_the_guide = || -> String {
        let (script, _) = scripts.next().unwrap().split_once("```").unwrap();
        let run = |line: &str| match line.strip_prefix("xship ") {
            Some(args) => repo.xship(args).ok(),
            None => repo.run(line).ok(),
        };
        script.lines().map(run).collect()
    };
    follow_the_guide();

    repo.git("rm -q images/legacy");
    repo.commit("Drop an image that only 1.1 needs");
    repo.git("switch -q -c newer-go");
    repo.xship("pins set go 1.9.2").ok();
    repo.commit("Move the pin");
    repo.git("switch -q main");
    let bot = "Automatic merge from submit-queue.\n\nBump Go";
    repo.merge_branch(
        101,
        "newer-go",
        &format!("{bot}\n\n{}", block("Built with Go 1.9.2.")),
    );
    let fix = format!(
        "Greet properly (#102)\n\n/kind bug\n{}",
        block("Greets <everyone>.")
    );
    repo.change(
        "crates/demo/src/main.rs",
        "fn main() { println!(\"hello, all\"); }\n",
        &fix,
    );
    repo.squash(103, "A feature", &block("Not for this release."));
    assert_has(&follow_the_guide(), &["#102  release-1.1  bug", "/pull/99"]);

    // The forge merges the pull request, with the body that xship gave it.
    let branch = "automated-cherry-pick-of-#101-#102-release-1.1";
    let body = repo.outside.read("body-release-1.1");
    repo.git("switch -q --detach origin/release-1.1");
    repo.merge_branch(
        104,
        branch,
        &format!("Automated cherry pick of #101 #102\n\n{body}"),
    );
    repo.git("push -q origin HEAD:release-1.1");
    follow_the_guide();

    assert_eq!(repo.read("images/legacy"), "FROM golang:1.9.2\n");
    repo.run("dpkg-deb -x dist/demo_1.1.1-1_amd64.deb dist/root")
        .ok();
    assert_eq!(
        repo.run(repo.join("dist/root/usr/bin/demo").as_str()).ok(),
        "hello, all\n"
    );
    let notes = ["Built with Go 1.9.2. (#101)", "Greets <everyone>. (#102)"];
    let changelog = repo
        .run("dpkg-parsechangelog -l dist/root/usr/share/doc/demo/changelog.Debian.gz")
        .ok();
    assert_has(&changelog, &["Version: 1.1.1-1"]);
    assert_has(&changelog, &notes);
    assert_lacks(&changelog, &["Not for this release"]);
    assert_has(
        &repo
            .run("rpm -qp --changelog dist/demo-1.1.1-1.x86_64.rpm")
            .ok(),
        &notes,
    );
}
