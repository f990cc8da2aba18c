//! `bump`.

use super::fixture::{Repo, block};
use crate::support::{Folder, Run, assert_has, assert_lacks};

const ROOT: &str = "\u{feff}[workspace]\r\nmembers = [\"crates/*\"]\r\nresolver = \"3\"\r\n\r\n\
    [workspace.package]\r\nversion   =   '1.2.3'  # was 1.2.3-rc.1\r\n\r\n\
    [workspace.dependencies]\r\nbase = { path = \"crates/base\", version = \"=1.2.3\" }";

const NEEDS: &str = "[dependencies]\nbase.workspace = true\n\
    own = { path = \"../own\", version = \"0.4\" }\n\n\
    [target.'cfg(unix)'.build-dependencies.renamed]\n\
    package = \"twin\"\npath = \"../twin\"\nversion = \"~1.2\"\n";

pub fn library(work: &Folder, name: &str, version: &str) {
    let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n{version}\n");
    work.write(&format!("crates/{name}/Cargo.toml"), manifest);
    work.write(&format!("crates/{name}/src/lib.rs"), "");
}

fn monorepo() -> Repo {
    Repo::with(|work| {
        work.write("Cargo.toml", ROOT)
            .add_crate("demo", NEEDS, "fn main() {}");
        library(work, "base", "version.workspace = true");
        library(work, "twin", "version = \"1.2.3\"");
        library(work, "own", "version = \"0.4.0\"");
        work.run("cargo generate-lockfile --offline").ok();
    })
}

/// Each crate's version, by Cargo, which also holds the lock file to the manifests.
fn versions(repo: &Repo) -> Vec<String> {
    let metadata = repo
        .run("cargo metadata --format-version 1 --offline --locked")
        .json();
    let packages = metadata["packages"].as_array().unwrap().iter();
    packages
        .map(|it| format!("{} {}", it["name"], it["version"]).replace('"', ""))
        .collect()
}

#[test]
fn moves_versions_requirements_and_the_lock_file_and_no_other_byte() {
    let repo = monorepo();
    repo.xship("bump major").ok();
    assert_eq!(
        versions(&repo),
        ["base 2.0.0", "demo 2.0.0", "own 0.4.0", "twin 2.0.0"]
    );
    assert_eq!(
        repo.read("Cargo.toml"),
        ROOT.replace("'1.2.3'", "'2.0.0'")
            .replace("=1.2.3", "=2.0.0")
    );
    assert_has(
        &repo.read("crates/demo/Cargo.toml"),
        &[&NEEDS.replace("~1.2", "~2.0")],
    );
    assert_eq!(repo.git("status --porcelain"), "");
    assert_eq!(repo.git("describe --exact-match"), "v2.0.0");
    repo.xship("bump rc").ok();
    assert_eq!(versions(&repo)[3], "twin 2.0.1-rc.1");
}

#[test]
fn writes_the_notes_above_the_last_release_and_keeps_the_rest_as_saved() {
    let top = "# Changes\r\n\r\n## Unreleased\r\n\r\n```\r\n## 9.9.9\r\n```\r\n\r\n";
    let old = "## [1.2.3] - 2020-01-01\r\n\r\n- Old";
    let repo = Repo::with(|work| _ = work.write("CHANGELOG.md", format!("{top}{old}")));
    repo.squash(1, "One", &format!("/kind bug\n{}", block("Fixes it.")));
    repo.squash(2, "Silent", "");
    let outcome = repo
        .xship_command("bump patch")
        .env("SOURCE_DATE_EPOCH", "1700000000")
        .outcome();
    assert_has(&outcome.exits(0).stderr, &["gave no note", "#2"]);
    let new = "## [1.2.4] - 2023-11-14\r\n\r\n### Bug fixes\r\n\r\n- Fixes it. (#1)\r\n\r\n";
    assert_eq!(repo.read("CHANGELOG.md"), format!("{top}{new}{old}"));
    assert_eq!(repo.told(""), ["1: Fixes it.", "2? Silent"]);
}

#[test]
fn moves_the_entries_under_unreleased_into_the_release() {
    let (top, links) = (
        "\u{feff}# Changes\n\n## [Unreleased]\n\n",
        "[Unreleased]: https://example.org\n",
    );
    let written = "### Added\n\n- By hand.\n  - In detail.\n\n";
    let new = format!("## 1.2.4 - 2023-11-14\n\n{written}### Bug fixes\n\n- Fixes it. (#1)\n");
    let old = format!("## 1.2.3 - 2020-01-01\n\n- Old\n\n{links}");
    for (below, expected) in [
        (&*old, format!("{top}{new}\n{old}")),
        (links, format!("{top}{new}\n{links}")),
    ] {
        for newline in ["\n", "\r\n"] {
            let text = format!("{top}{written}{below}").replace('\n', newline);
            let repo = Repo::with(|work| _ = work.write("CHANGELOG.md", &text));
            repo.squash(1, "One", &format!("/kind bug\n{}", block("Fixes it.")));
            repo.xship_command("bump patch")
                .env("SOURCE_DATE_EPOCH", "1700000000")
                .outcome()
                .ok();
            assert_eq!(repo.read("CHANGELOG.md"), expected.replace('\n', newline));
        }
    }
}

#[test]
fn a_candidate_tells_what_is_new_and_the_final_release_tells_all() {
    let repo = Repo::new();
    for (number, level) in [(1, "v1.3.0-rc.1"), (2, "rc"), (3, "final"), (4, "patch")] {
        repo.squash(number, "Work", &block("Some words."));
        repo.xship(&format!("bump {level}")).ok();
    }
    let changelog = repo.read("CHANGELOG.md");
    let sections = changelog.split("\n## ").skip(1).map(|section| {
        let numbers: String = section.split("(#").skip(1).map(|rest| &rest[..1]).collect();
        format!("{} {numbers}", section.split(' ').next().unwrap())
    });
    assert_eq!(
        sections.collect::<Vec<_>>(),
        ["1.3.1 4", "1.3.0 123", "1.3.0-rc.2 2", "1.3.0-rc.1 1"]
    );
}

#[test]
fn releases_an_untagged_version_as_it_stands_with_a_section_written_by_hand() {
    let repo = Repo::with(|work| _ = work.write("CHANGELOG.md", "## 1.2.3\n\n- By hand\n"));
    assert_has(&repo.xship("bump final").fails(), &["v1.2.3 exists"]);
    repo.git("tag -d v1.2.3");
    repo.xship("bump final").ok();
    assert_eq!(repo.git("describe --exact-match"), "v1.2.3");
    assert_eq!(repo.read("CHANGELOG.md"), "## 1.2.3\n\n- By hand\n");
}

#[test]
fn bumps_the_configs_version_and_spells_the_tag_its_way() {
    let config = "[release]\nversion = \"5.0.0\"\ntag = \"demo/{{ version }}\"\n";
    let repo = Repo::with(|work| _ = work.config(config));
    assert_eq!(repo.xship("bump minor --json").json()["tag"], "demo/5.1.0");
    assert_eq!(
        repo.read("build/release.toml"),
        config.replace("5.0.0", "5.1.0")
    );
    assert_has(&repo.read("Cargo.toml"), &["1.2.3"]);
}

#[test]
fn updates_an_ignored_lock_file_without_committing_it() {
    let repo = Repo::with(|work| {
        work.write(".gitignore", "Cargo.lock\n")
            .run("cargo generate-lockfile --offline")
            .ok();
    });
    repo.xship("bump patch").ok();
    assert_eq!(versions(&repo), ["demo 1.2.4"]);
    assert_lacks(&repo.git("ls-files"), &["Cargo.lock"]);
}

#[test]
fn a_dry_run_shows_the_section_and_changes_nothing() {
    let repo = monorepo();
    repo.squash(1, "One", &block("Some words."));
    let before = repo.state();
    assert_has(
        &repo.xship("bump minor --dry-run").ok(),
        &["1.2.3 to 1.3.0", "Cargo.lock", "- Some words. (#1)"],
    );
    assert_eq!(repo.state(), before);
}

#[test]
fn whatever_stops_it_leaves_everything_as_it_was() {
    let refuses = |args: &str, prepare: &dyn Fn(&Repo), said: &str| {
        let repo = Repo::new();
        prepare(&repo);
        let before = repo.state();
        assert_has(&repo.xship(&format!("bump {args}")).fails(), &[said]);
        assert_eq!(repo.state(), before, "{said}");
        repo
    };
    refuses("1.0.0", &|_| {}, "lower than");
    let numbered = |repo: &Repo| _ = repo.xship("bump 1.3.0-1").ok();
    refuses("1.3.0-alpha", &numbered, "rpm would take");
    refuses("patch", &|repo| _ = repo.git("tag v1.2.4"), "v1.2.4 exists");
    refuses(
        "patch",
        &|repo| _ = repo.write("shared.txt", "mine"),
        "uncommitted changes",
    );
    refuses(
        "patch",
        &|repo| _ = repo.git("switch -q --detach"),
        "detached",
    );
    refuses(
        "minor",
        &|repo| _ = repo.git("switch -q release-1.2"),
        "does not belong on release-1.2",
    );
    let behind = |repo: &Repo| {
        repo.squash(1, "One", "");
        repo.git("push -q origin main");
        repo.git("reset -q --hard HEAD~1");
    };
    refuses("patch", &behind, "git pull");
    let cannot_sign = |repo: &Repo| {
        repo.git("config tag.gpgSign true");
        repo.git("config gpg.program false");
    };
    refuses("patch", &cannot_sign, "nothing was changed");
    refuses(
        "patch",
        &|repo| _ = repo.write(".git/index.lock", ""),
        "nothing was changed",
    );
    let repo = refuses(
        "patch",
        &|repo| _ = repo.write("CHANGELOG.md", "mine"),
        "CHANGELOG.md",
    );
    assert_eq!(repo.read("CHANGELOG.md"), "mine");
}

#[test]
fn leaves_a_package_with_its_own_version_alone() {
    let config = "[package.demo]\n[package.tool]\nversion = \"1.2.3\"\n";
    let repo = Repo::with(|work| {
        library(work, "tool", "version = \"1.2.3\"");
        work.config(config).write("crates/tool/src/main.rs", "");
        work.run("cargo generate-lockfile --offline").ok();
    });
    repo.xship("bump minor").ok();
    assert_eq!(versions(&repo), ["demo 1.3.0", "tool 1.2.3"]);
    assert_eq!(repo.read("build/release.toml"), config);
}

#[test]
fn moves_the_version_that_release_uses_when_the_workspace_states_none() {
    let repo = Repo::with(|work| {
        work.write(
            "Cargo.toml",
            "[workspace]\nmembers = [\"crates/*\"]\nresolver = \"3\"\n",
        );
        library(work, "base", "version = \"0.4.0\"");
        library(
            work,
            "demo",
            "version = \"1.2.3\"\ndescription = \"A demo\"",
        );
        work.write("crates/demo/src/main.rs", "fn main() {}");
        work.run("cargo generate-lockfile --offline").ok();
    });
    repo.xship("bump minor").ok();
    assert_eq!(versions(&repo), ["base 0.4.0", "demo 1.3.0"]);
    assert_eq!(
        repo.xship("plan --json --format tar").json()["version"],
        "1.3.0"
    );
}
