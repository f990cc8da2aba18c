use super::*;

/// The notes joined by `|`, or NONE, or MISSING.
fn verdict(text: &str) -> String {
    let statement = Statement::parse(text);
    match (statement.notes.is_empty(), statement.declined) {
        (false, _) => statement.notes.join("|"),
        (true, true) => "NONE".to_owned(),
        (true, false) => "MISSING".to_owned(),
    }
}

#[track_caller]
fn check(expected: &str, texts: &[&str]) {
    for text in texts {
        assert_eq!(verdict(text), expected, "{text:?}");
        let saved_on_windows = format!("\u{feff}{}", text.replace('\n', " \r\n"));
        assert_eq!(verdict(&saved_on_windows), expected, "{saved_on_windows:?}");
    }
}

#[test]
fn finds_a_note_however_it_was_typed() {
    check(
        "Adds a flag.",
        &[
            "```release-note\nAdds a flag.\n```",
            "``` Release-Notes \n\n  Adds a flag.\n\n  ```  \n",
            "    ```releasenote\n    Adds a flag.\n    ```",
            "~~~release_note\nAdds a flag.\n~~~",
            "```release-note\nAdds a flag.```",
            "```release-note Adds a flag.```",
            "```release-note Adds a flag.\n```",
            "```\nrelease-note\nAdds a flag.\n```",
            "```release-note\n- Adds a flag.\n```",
            "```release-note\n<!-- write here -->\nAdds a flag.\n```",
            "```release-note\n\nAdds a flag.\n\nSigned-off-by: A <a@example.org>",
            "**Release note**: ```release-note\nAdds a flag.\n```",
            "**Release note**:\n<!-- advice\n\nmore -->\n\n```\nAdds a flag.\n```",
            "## Release Notes\n\n`Adds a flag.`",
            "Release note\n------------\n```text\nAdds a flag.\n```",
            "**Release note:** `Adds a flag.`",
            "#### Does this PR introduce a user-facing change?\n```\nAdds a flag.\n```",
            "Release-Note: Adds a flag.\nSigned-off-by: A <a@example.org>",
            "release-note: Adds\n  a flag.",
            "Release-Note: Adds a\nflag.\n\nMore prose.",
            "Release-Note:\n  Adds a flag.",
            "Release\u{a0}note: \x1b[32mAdds\u{a0}a flag.\x1b[0m",
            "<!--\n```release-note\nExample\n```\n-->\n```release-note\nAdds a flag.\n```",
            "Strips `<!--`.\n```release-note\nAdds a flag.\n```\n<!-- x -->",
            "Never closed <!--\n```release-note\nAdds a flag.\n```",
            "```release-note\nNONE\n```\nRelease-Note: Adds a flag.",
            "```release-note\nAdds a flag.\n```\nRelease-Note: Adds a flag.",
        ],
    );
}

#[test]
fn takes_the_spellings_of_none_as_an_answer() {
    for word in [
        "NONE",
        "none",
        "\"None\"",
        "`NONE`",
        "N/A",
        "None.",
        "**NONE**",
        "- none",
        "“NONE”",
        "NONE (tests only)",
        "No release note needed",
    ] {
        check("NONE", &[&format!("```release-note\n{word}\n```")]);
    }
    check(
        "NONE",
        &[
            "```release-note NONE\n```",
            "```release-noteNONE```",
            "```release-note-none\n```",
            "/release-note-none",
            "Release-Note: none",
            "**Release note**:\n\nNONE",
            "**Release note**:\n```NONE\n```",
            "**Release note**:\n`release-note-none`",
        ],
    );
}

#[test]
fn a_sentence_that_starts_like_none_is_a_note() {
    for note in [
        "None of the flags are required.",
        "No longer crashes",
        "修复崩溃",
    ] {
        check(note, &[&format!("```release-note\n{note}\n```")]);
    }
}

#[test]
fn publishes_nothing_that_is_not_clearly_a_note() {
    check(
        "MISSING",
        &[
            "```release-note\n\n```",
            "```release-note\nNOEN\n```",
            "```release-note\nNon\n```",
            "```release-note\nTODO\n```",
            "```release-note\n<!-- write here -->\n```",
            "Run it:\n```\ncargo test\n```",
            "## Release note\n\nSee the guide.\n\n```\ncargo test\n```",
            "## Release note\n```rust\nfn main() {}\n```",
            "````\n```release-note\nAn example\n```\n````",
            "> ```release-note\n> Quoted\n> ```",
            "<!-- /release-note-none\nRelease-Note: Example -->",
            "Release notes: https://example.org/notes",
            "Release notes are now sorted.",
            "* Release notes: sort them\n\n* Another squashed title",
        ],
    );
}

#[test]
fn keeps_each_block_and_the_examples_inside_one() {
    check(
        "First.|Second.",
        &["```release-note\nFirst.\n```\n```release-note\nSecond.\n```"],
    );
    check(
        "Set:\n```toml\na = 1\n```\nfirst.",
        &["```release-note\nSet:\n```toml\na = 1\n```\nfirst.\n```"],
    );
}

#[test]
fn reads_kinds_and_sigs_outside_comments_and_code() {
    let statement = Statement::parse(
        "<!--\n/kind flake\n-->\n> /kind design\n /KIND Bug, cleanup <!-- why -->\n\
         /remove-kind cleanup\n\
         ```\n/sig code\n```\n/sig node\n```release-note:security\nSafer now.\n```",
    );
    assert_eq!(statement.kinds, ["bug".into(), "security".into()].into());
    assert_eq!(statement.sigs, ["node".into()].into());
}

#[test]
fn no_action_required_requires_none() {
    let statement = Statement::default();
    assert!(statement.requires_action("[Action Required] Rename the key."));
    assert!(!statement.requires_action("Moved; no further action required."));
}

proptest::proptest! {
    #![proptest_config(xship_base::testing::seeded(1024))]
    #[test]
    fn what_is_written_down_reads_back_the_same(
        text in "(```release-note\n|```|````|~~~|`|<!--|-->|\n|\r\n| |é|Some words|NONE|\
                 Release-Note: |/kind bug\n|# ){0,16}"
    ) {
        let statement = Statement::parse(&text);
        let again = Statement::parse(&statement.to_text());
        assert_eq!(again.answered(), statement.answered());
        assert_eq!((again.notes, again.kinds), (statement.notes, statement.kinds));
    }
}
