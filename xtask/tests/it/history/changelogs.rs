//! Where the changelog is, and what bumps, branches and picks do to it.

use super::fixture::{Repo, block};
use crate::support::{Run, assert_has, assert_lacks};

fn with_changelog(path: &str, text: &str) -> Repo {
    Repo::with(|work| _ = work.write(path, text))
}

#[track_caller]
fn bump(repo: &Repo, level: &str) {
    let mut command = repo.xship_command(&format!("bump {level}"));
    command
        .env("SOURCE_DATE_EPOCH", "1700000000")
        .outcome()
        .ok();
}

#[test]
fn compare_links_follow_the_release() {
    let compare = "https://example.org/a/b/compare";
    let old = "## [1.2.3] - 2020-01-01\n\n- Old\n\n";
    let last = format!("[1.2.3]: {compare}/v1.2.2...v1.2.3\n");
    let text =
        format!("## [Unreleased]\n\n- New\n\n{old}[unreleased]: {compare}/v1.2.3...HEAD\n{last}");
    let expected = format!(
        "## [Unreleased]\n\n## [1.3.0] - 2023-11-14\n\n- New\n\n{old}\
         [unreleased]: {compare}/v1.3.0...HEAD\n[1.3.0]: {compare}/v1.2.3...v1.3.0\n{last}"
    );
    for newline in ["\n", "\r\n"] {
        let repo = with_changelog("CHANGELOG.md", &text.replace('\n', newline));
        bump(&repo, "minor");
        assert_eq!(repo.read("CHANGELOG.md"), expected.replace('\n', newline));
    }
}

#[test]
#[ignore = "needs rpm"]
fn the_changelog_that_there_is_gets_the_note_and_gives_it_to_the_rpm() {
    let config = "[release]\nlinker = 'system'\narches = ['amd64']\nformats = ['rpm']\n";
    for (path, more) in [
        ("crates/demo/CHANGELOG.md", ""),
        ("Changelog.md", ""),
        ("docs/CHANGES.md", ""),
        (
            "notes/demo.md",
            "[package.demo]\nchangelog = 'notes/{{ name }}.md'\n",
        ),
    ] {
        let repo = Repo::with(|work| {
            work.config(&format!("{config}{more}"));
            work.write(
                path,
                "## Unreleased\n\n-\u{a0}By hand.\n\n## 1.2.3\n\n- Old\n",
            );
            work.run("cargo generate-lockfile --offline").ok();
        });
        repo.squash(1, "One", &block("From a commit."));
        bump(&repo, "patch");
        assert!(!repo.exists("CHANGELOG.md"), "{path}");
        assert_has(
            &repo.read(path),
            &["## Unreleased\n\n## 1.2.4\n\n-\u{a0}By hand."],
        );
        repo.xship("release").ok();
        let listed = repo
            .run("rpm -qp --changelog dist/demo-1.2.4-1.x86_64.rpm")
            .ok();
        assert_has(&listed, &["- By hand.", "- From a commit. (#1)"]);
    }
}

#[test]
fn each_of_several_changelogs_gets_its_own_packages_notes() {
    let repo = Repo::with(|work| {
        work.add_crate("agent", "", "");
        work.write("crates/agent/CHANGELOG.md", "")
            .write("CHANGELOG.md", "");
    });
    repo.change("crates/agent/a", "", "A\n\nRelease-Note: For the agent.");
    repo.change("crates/demo/a", "", "B\n\nRelease-Note: For the demo.");
    bump(&repo, "patch");
    assert_has(
        &repo.read("CHANGELOG.md"),
        &["For the agent.", "For the demo."],
    );
    assert_has(&repo.read("crates/agent/CHANGELOG.md"), &["For the agent."]);
    assert_lacks(&repo.read("crates/agent/CHANGELOG.md"), &["For the demo."]);
}

#[test]
fn entries_that_a_branch_takes_are_released_once() {
    let text = "## Unreleased\n\n### Added\n\n- Early\n\n## 1.2.3\n\n- Old\n";
    let repo = with_changelog("CHANGELOG.md", text);
    repo.change(
        "CHANGELOG.md",
        &text.replace("Early\n", "Early\n- Late\n"),
        "More",
    );
    repo.xship("branch 1.3 --from HEAD~1").ok();
    assert_eq!(repo.read("CHANGELOG.md"), text.replace("Early", "Late"));
    repo.on("release-1.3", || {
        bump(&repo, "final");
        assert_has(
            &repo.read("CHANGELOG.md"),
            &["## 1.3.0\n\n### Added\n\n- Early\n\n"],
        );
    });
    repo.xship("branch 1.4").ok();
    assert_eq!(
        repo.read("CHANGELOG.md"),
        "## Unreleased\n\n## 1.2.3\n\n- Old\n"
    );
}

#[test]
fn a_picked_entry_lands_under_the_branchs_unreleased() {
    let entries = "### Fixed\n\n- One\n- Two\n- Three\n- Four\n";
    let text = format!("# Changes\n\n## Unreleased\n\n{entries}\n## 1.2.3\n\n- Old\n");
    let repo = with_changelog("CHANGELOG.md", &text);
    repo.on("release-1.2", || bump(&repo, "patch"));
    let shipped = repo.git("show release-1.2:CHANGELOG.md");
    let text = text.replace("Four\n", "Four\n- Five\n");
    repo.change("CHANGELOG.md", &text, "Clean (#1)");
    let text = text.replace("Five\n", "Five\n- Unwanted\n");
    repo.change("CHANGELOG.md", &text, "Unwanted (#2)");
    let text = text.replace("Unwanted\n", "Unwanted\n- Six\n");
    repo.change("CHANGELOG.md", &text, "Would conflict (#3)");
    assert_eq!(
        repo.git(&format!("show {}:CHANGELOG.md", repo.pick("1 3"))),
        shipped.replace("Unreleased\n", "Unreleased\n\n### Fixed\n\n- Five\n- Six\n")
    );
}

#[test]
fn picks_from_a_busy_changelog_bring_only_their_own_entries() {
    let released = "## [1.2.3] - 2020-01-01\n\n### Fixed\n\n- Old\n";
    let repo = Repo::with(|work| {
        work.write(".gitattributes", "NEWS.md merge=union\n");
        work.write("CHANGELOG.md", released)
            .write("NEWS.md", released);
    });
    let (mut added, mut fixed) = (String::new(), String::new());
    for number in 1..=12 {
        let list = if number % 2 == 0 {
            &mut fixed
        } else {
            &mut added
        };
        *list += &format!("- Change {number}, which\n  wraps (#{number})\n");
        let text =
            format!("## [Unreleased]\n\n### Added\n\n{added}\n### Fixed\n\n{fixed}\n{released}");
        repo.write("NEWS.md", &text).write("CHANGELOG.md", &text);
        repo.squash(number, "Change", "");
    }
    let dry = repo.xship("cherry-pick --json --dry-run 1.2 8 4").json();
    let json = repo.xship("cherry-pick --json 1.2 8 4").json();
    assert_eq!(
        json["resolved"],
        serde_json::json!(["CHANGELOG.md", "NEWS.md"])
    );
    assert_eq!(dry["resolved"], json["resolved"]);
    let entries = "- Change 4, which\n  wraps (#4)\n- Change 8, which\n  wraps (#8)\n";
    for file in ["CHANGELOG.md", "NEWS.md"] {
        assert_eq!(
            repo.git(&format!("show {}:{file}", json["branch"].as_str().unwrap())) + "\n",
            format!("## [Unreleased]\n\n### Fixed\n\n{entries}\n{released}")
        );
    }
}

#[test]
fn a_picked_translation_merges_into_a_catalogue_that_has_drifted() {
    let catalogue = |line: u32, open: &str, more: &str| {
        format!("#: main.rs:{line}\nmsgid \"Open\"\nmsgstr \"{open}\"\n{more}")
    };
    let repo = with_changelog("po/de.po", &catalogue(1, "Ofen", ""));
    let more = "\nmsgid \"New\"\nmsgstr \"Neu\"\n";
    repo.change("po/de.po", &catalogue(9, "Ofen", more), "Feature (#1)");
    repo.change("po/de.po", &catalogue(9, "Öffnen", more), "Typo (#2)");
    let picked = repo.git(&format!("show {}:po/de.po", repo.pick("2")));
    assert_eq!(picked + "\n", catalogue(9, "Öffnen", ""));
}
