//! Notes from one line of history.

use serde_json::json;

use super::fixture::{Repo, block};
use crate::support::{Folder, Run, assert_has, assert_lacks};

#[test]
fn reads_merges_squashes_rebases_and_plain_commits_in_landing_order() {
    let repo = Repo::new();
    let merge = repo.merge(
        3,
        &format!(
            "Add a flag\n\n/kind feature\n/sig cli\n{}",
            block("Adds `--x`.")
        ),
    );
    repo.squash(
        1,
        "Fix a leak",
        "``` release-notes \r\nFixes a leak.\r\n```\r\n",
    );
    repo.change("a", "a", "Prepare\n\nPull-Request: #2");
    repo.change(
        "b",
        "b",
        "Finish\n\nPull-Request: #2\nRelease-Note: Rebased work.",
    );
    repo.change("c", "c", "Push directly\n\nRelease-Note: Direct work.");
    assert_eq!(
        repo.told(""),
        [
            "3: Adds `--x`.",
            "1: Fixes a leak.",
            "2: Rebased work.",
            "null: Direct work."
        ]
    );
    assert_eq!(
        repo.xship("notes --json").json()["notes"][0],
        json!({
            "pr": 3, "commit": merge, "title": "Add a flag", "text": "Adds `--x`.",
            "kinds": ["feature"], "sigs": ["cli"], "action_required": false, "backport_pr": null,
        })
    );
}

#[test]
fn a_bots_paragraph_and_a_templates_comment_are_not_the_change() {
    let repo = Repo::new();
    let body = format!(
        "Automatic merge from submit-queue (batch tested with PRs 7, 8, 9). See #1.\n\n\
         The real title\n\n\
         <!-- For example:\r\n{}/kind flake\r\n-->\r\n\
         **Release note**:\r\n```\r\nThe real note.\r\n```",
        block("An example")
    );
    repo.merge(8, &body);
    let note = &repo.xship("notes --json").json()["notes"][0];
    assert_eq!(
        (&note["title"], &note["kinds"]),
        (&json!("The real title"), &json!([]))
    );
    assert_eq!(repo.told(""), ["8: The real note."]);
}

#[test]
fn none_is_silent_but_an_empty_block_or_a_near_miss_is_listed_as_missing() {
    let repo = Repo::new();
    repo.squash(1, "Quiet", &block("\"None\""));
    repo.squash(2, "Empty", &block(""));
    repo.squash(3, "Slip", &block("NOEN"));
    repo.squash(4, "Sentence", &block("None of the flags are required."));
    repo.merge(5, "Unrelated fence\n\n```\ncargo test\n```");
    assert_eq!(
        repo.told(""),
        [
            "4: None of the flags are required.",
            "2? Empty",
            "3? Slip",
            "5? Unrelated fence"
        ]
    );
    assert_lacks(&repo.xship("notes").ok(), &["NOEN", "Quiet"]);
}

#[test]
fn a_merge_without_a_note_takes_those_of_its_commits() {
    let repo = Repo::new();
    repo.git("switch -q -c topic");
    repo.change("a", "a", "Prepare");
    repo.change("b", "b", "Finish\n\nRelease-Note: From a commit.");
    repo.git("switch -q main");
    repo.merge_branch(1, "topic", "A title alone");
    assert_eq!(repo.told(""), ["1: From a commit."]);
}

#[test]
fn finds_pull_requests_behind_a_pull_or_an_integration_branch() {
    let repo = Repo::new();
    repo.git("switch -q -c theirs");
    repo.merge(1, &format!("One\n\n{}", block("Behind a pull.")));
    repo.git("switch -q -c develop");
    repo.squash(2, "Two", &block("Behind develop."));
    repo.git("switch -q main");
    repo.change("mine", "", "Mine\n\nRelease-Note: NONE");
    repo.git("merge -q --no-edit theirs");
    repo.merge_branch(3, "develop", "Integrate\n\n/release-note-none");
    assert_eq!(repo.told(""), ["1: Behind a pull.", "2: Behind develop."]);
}

#[test]
fn groups_by_kind_with_action_required_first() {
    let repo = Repo::new();
    repo.squash(1, "A", &block("Has no kind."));
    repo.squash(
        2,
        "B",
        &format!("/kind bug\n/sig node\n{}", block("Fixes it.")),
    );
    repo.squash(
        3,
        "C",
        &format!("/kind failing-test\n{}", block("Steadies it.")),
    );
    repo.squash(4, "D", &format!("/kind feature\n{}", block("Adds it.")));
    repo.squash(
        5,
        "E",
        &format!("/kind bug\n{}", block("Action required: rename it.")),
    );
    repo.squash(6, "F", "");
    assert_eq!(
        repo.xship("notes").ok(),
        "### Action required\n\n- Action required: rename it. (#5)\n\n\
         ### Features\n\n- Adds it. (#4)\n\n\
         ### Bug fixes\n\n- Fixes it. (#2, sig/node)\n\n### Failing test\n\n- Steadies it. (#3)\n\n\
         ### Other changes\n\n- Has no kind. (#1)\n\n### Changes without a note\n\n- F (#6)\n"
    );
    repo.config(
        "[notes]\nsections = [{ heading = \"Mended\", kinds = [\"Bug\", \"failing-test\"] }]",
    );
    assert_has(
        &repo.xship("notes").ok(),
        &["### Mended\n\n- Fixes it. (#2, sig/node)\n- Steadies it. (#3)\n\n### Feature\n"],
    );
}

#[test]
#[ignore = "needs cmark-gfm"]
fn a_note_stays_text_under_its_own_bullet() {
    let repo = Repo::new();
    let note =
        "# Big\n\n<script>alert(1)</script>\n- item\n===\n![x](y) http://example.org/`<b>` `<i>`";
    repo.squash(1, "A", &block(note));
    repo.squash(2, "<img src=x>", "");
    repo.outside.write("notes.md", repo.xship("notes").ok());
    let html = repo
        .outside
        .run("cmark-gfm --unsafe -e autolink -e table notes.md")
        .ok();
    assert_has(
        &html,
        &[
            "# Big",
            "&lt;script&gt;alert(1)",
            "- item",
            "<code>&lt;i&gt;</code>",
        ],
    );
    assert_lacks(&html, &["<script", "<h1", "<img", "<b>"]);
    assert_eq!(html.matches("<li>").count(), 2, "{html}");
}

#[test]
fn conventional_commits_count_only_where_the_config_asks() {
    let repo = Repo::new();
    repo.squash(1, "feat(cli): add a flag", "");
    repo.squash(2, "chore: tidy", "");
    repo.squash(3, "fix: stop a leak", &block("In its own words."));
    repo.squash(
        4,
        "refactor!: drop a key",
        "BREAKING CHANGE: rename it\nRefs: #9",
    );
    repo.squash(5, "agent: not a type", "");
    assert_eq!(
        repo.told("")
            .iter()
            .filter(|line| line.contains('?'))
            .count(),
        4
    );
    repo.config("[notes]\nconventional = true");
    assert_eq!(
        repo.told(""),
        [
            "1: cli: add a flag",
            "3: In its own words.",
            "4: drop a key\nrename it",
            "5? agent: not a type"
        ]
    );
    assert_has(
        &repo.xship("notes").ok(),
        &["### Action required\n\n- drop", "### Bug fixes\n\n- In its"],
    );
}

#[test]
fn starts_at_the_previous_final_release() {
    let repo = Repo::new();
    repo.squash(1, "A", &block("Before the candidate."));
    repo.git("tag v1.3.0-rc.1");
    repo.squash(2, "B", &block("After it."));
    let both = ["1: Before the candidate.", "2: After it."];
    assert_eq!(repo.told(""), both);
    repo.git("tag -a -m release v1.3.0");
    assert_eq!(repo.told(""), both, "a tagged HEAD gets its own notes");
    repo.squash(3, "C", &block("The next one."));
    assert_eq!(repo.told(""), ["3: The next one."]);
    assert_eq!(repo.told("..v1.3.0"), both);
    assert_eq!(repo.told("v1.3.0-rc.1..v1.3.0"), ["2: After it."]);
    assert_has(
        &repo.xship("notes v1.3.0..v1.2.3").fails(),
        &["v1.2.3..v1.3.0"],
    );
    assert_has(&repo.xship("notes v9..").fails(), &["`v9` names no commit"]);
}

#[test]
fn names_a_shallow_clone_or_a_missing_repository_as_the_cause() {
    let repo = Repo::new();
    repo.squash(1, "A", &block("Some words."));
    repo.outside
        .run(&format!(
            "git clone -q --depth 1 file://{} shallow",
            repo.path
        ))
        .ok();
    assert_has(
        &repo.outside.xship("-C shallow notes").fails(),
        &["shallow clone", "--unshallow"],
    );
    assert_has(
        &Folder::workspace().xship("notes").fails(),
        &["not in a git repository"],
    );
}

fn lock(log: &str, last: &str) -> String {
    let outside = |name: &str, version: &str| {
        format!(
            "[[package]]\nname = \"{name}\"\nversion = \"{version}\"\nsource = \"registry+x\"\n"
        )
    };
    "[[package]]\nname = \"demo\"\nversion = \"1.2.3\"\ndependencies = [\"log\"]\n".to_owned()
        + &outside("log", log)
        + &outside(last, "1.0.0")
}

#[test]
fn lists_the_pins_and_dependencies_that_changed() {
    let repo = Repo::with(|work| {
        work.write("Cargo.lock", lock("0.4.1", "old"));
        work.write(
            "build/pins.toml",
            "[go]\nversion = \"1.9\"\nretired-key = 1\n[same]\nversion = \"1\"\n",
        );
    });
    repo.write("Cargo.lock", lock("0.4.2", "new"));
    let pins = "\u{feff}[go]\r\nversion = \"1.10\"\r\n[same]\r\nversion = \"1\"";
    repo.change("build/pins.toml", pins, "Upgrade\n\nRelease-Note: NONE");
    assert_eq!(
        repo.xship("notes").ok(),
        "### Pinned versions\n\n- go: 1.9 to 1.10\n\n### Dependencies\n\n\
         - log: 0.4.1 to 0.4.2\n- new: added at 1.0.0\n- old: removed, was 1.0.0\n"
    );
    assert_eq!(
        repo.xship("notes --json -p demo").json()["dependencies"],
        json!([{ "name": "log", "from": "0.4.1", "to": "0.4.2" }])
    );
}

#[test]
fn a_package_gets_the_changes_to_its_crates_and_their_dependencies() {
    let repo = Repo::with(|work| {
        let needs = "[dependencies]\ncore = { path = \"../core\" }\n\
                     [dev-dependencies]\ndemo = { path = \"../demo\" }";
        work.add_crate("agent", needs, "").add_crate("core", "", "");
        work.write("crates/core/src/lib.rs", "");
    });
    for (number, path) in [
        "crates/agent/a",
        "crates/demo/a",
        "debs/agent/postinst",
        "README",
    ]
    .iter()
    .enumerate()
    {
        repo.change(
            path,
            "",
            &format!("Work (#{number})\n\nRelease-Note: In {path}"),
        );
    }
    repo.git("switch -q -c topic");
    repo.change("crates/core/é x", "", "Work");
    repo.git("switch -q main");
    repo.merge_branch(4, "topic", "Work\n\nRelease-Note: In the library");
    assert_eq!(
        repo.told("-p agent"),
        [
            "0: In crates/agent/a",
            "2: In debs/agent/postinst",
            "4: In the library"
        ]
    );
    assert_eq!(repo.told("-p demo"), ["1: In crates/demo/a"]);
    repo.config("[package.suite]\nbins = [\"demo\"]\n[package.agent]");
    assert_eq!(
        repo.told("-p suite,core"),
        ["1: In crates/demo/a", "4: In the library"]
    );
    assert_has(
        &repo.xship("notes -p agnet").fails(),
        &["did you mean `agent`?"],
    );
}

#[test]
fn check_passes_a_note_or_none_and_points_at_anything_else() {
    let folder = Folder::new();
    let check = |body: &str| folder.write("body.md", body).xship("notes --check body.md");
    assert_eq!(check(&block("Adds a flag.")).ok(), "Adds a flag.\n");
    assert_eq!(
        check("\u{feff}```release-note\r\nnone\r\n```").ok(),
        "NONE\n"
    );
    assert_has(
        &check(&format!("Text\r\n\r\n{}", block("NOEN"))).fails(),
        &["body.md:3", "`NOEN`"],
    );
    assert_has(&check(&block("")).fails(), &["is empty"]);
    assert_has(
        &check(&format!("<!--\n{}-->", block("Example"))).fails(),
        &["has no release note"],
    );
    folder.write("body.md", "/kind bug\nRelease-Note: Piped in.");
    let body = std::fs::File::open(folder.join("body.md")).unwrap();
    let json = folder
        .xship_command("notes --json --check -")
        .stdin(body)
        .outcome()
        .json();
    assert_eq!(
        (&json["notes"], &json["kinds"]),
        (&json!(["Piped in."]), &json!(["bug"]))
    );
}

#[test]
fn starts_no_more_git_processes_for_more_commits() {
    let repo = Repo::new();
    let processes = |numbers: std::ops::Range<u32>| {
        numbers.for_each(|number| _ = repo.merge(number, "Work\n\nBackport of #99"));
        let trace = repo.outside.write("trace", "").join("trace");
        repo.xship_command("notes -p demo")
            .env("GIT_TRACE", trace)
            .outcome()
            .ok();
        repo.outside.read("trace").matches("built-in: git").count()
    };
    let few = processes(1..2);
    assert!(few > 0);
    assert_eq!(processes(2..8), few);
}

#[test]
fn each_conventional_commit_of_a_merge_keeps_its_own_kind() {
    let repo = Repo::with(|work| _ = work.config("[notes]\nconventional = true"));
    repo.git("switch -q -c topic");
    repo.change("a", "", "feat: add it");
    repo.change("b", "", "fix: mend it");
    repo.git("switch -q main");
    repo.merge_branch(1, "topic", "Topic");
    assert_eq!(
        repo.xship("notes").ok(),
        "### Features\n\n- add it (#1)\n\n### Bug fixes\n\n- mend it (#1)\n"
    );
}

#[test]
fn a_package_gets_its_part_of_the_files_that_all_share() {
    let lock = |version: &str, test_version: &str| {
        format!(
            "version = 4\n[[package]]\nname = 'agent'\nversion = '1.2.3'\n\
             dependencies = ['log', 'mock']\n\
             [[package]]\nname = 'log'\nversion = '{version}'\nsource = 'registry+a'\n\
             [[package]]\nname = 'mock'\nversion = '{test_version}'\nsource = 'registry+a'\n"
        )
    };
    let repo = Repo::with(|work| {
        let needs = "[dependencies]\nlog.workspace = true\n[dev-dependencies]\nmock = '1'\n";
        let root = work.read("Cargo.toml") + "[workspace.dependencies]\nlog = '1.0'\n";
        work.add_crate("agent", needs, "").write("Cargo.toml", root);
        work.write("Cargo.lock", lock("1.0.0", "1.0.0"))
            .write("etc/agent.conf", "");
        work.config("[package.demo]\n[package.agent]\nfiles = [{ src = 'etc/*', dst = '/etc/' }]");
    });
    let root = repo
        .read("Cargo.toml")
        .replace("'1.0'", "{ version = '1.0', features = ['kv'] }");
    repo.change("Cargo.toml", &root, "A (#1)\n\nRelease-Note: A feature.");
    repo.change(
        "Cargo.lock",
        &lock("1.1.0", "1.0.0"),
        "B (#2)\n\nRelease-Note: An upgrade.",
    );
    repo.change(
        "Cargo.lock",
        &lock("1.1.0", "1.1.0"),
        "C (#3)\n\nRelease-Note: For tests.",
    );
    repo.change("etc/agent.conf", "a", "D (#4)\n\nRelease-Note: A default.");
    assert_eq!(
        repo.told("-p agent"),
        ["1: A feature.", "2: An upgrade.", "4: A default."]
    );
    assert_eq!(repo.told("-p demo"), [""; 0]);
}

#[test]
fn a_word_after_an_at_sign_mentions_nobody() {
    let repo = Repo::new();
    repo.squash(1, "One", &block("Reads options from @file."));
    assert_has(&repo.xship("notes").ok(), &["from `@file`. (#1)"]);
}
