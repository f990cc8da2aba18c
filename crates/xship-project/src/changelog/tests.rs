use super::*;

fn released(text: &str, notes: &str) -> String {
    let mut changelog = Changelog::parse(text);
    let release = Release {
        version: &Version::new(1, 3, 0),
        tag: "v1.3.0",
        date: jiff::civil::date(2024, 3, 9),
    };
    match changelog.section(release.version) {
        Some(_) => changelog.complete_release(&release),
        None => drop(changelog.add_release(&release, notes)),
    }
    changelog.text
}

#[test]
fn a_new_heading_is_written_like_the_last() {
    for (last, new) in [
        ("## 1.2.3", "## 1.3.0"),
        ("<a name=\"1.2.3\"></a>\n## 1.2.3", "## 1.3.0"),
        ("# v1.2.3 (2020-01-31)", "# v1.3.0 (2024-03-09)"),
        (
            "### Version 1.2.3 – January 31, 2020",
            "### Version 1.3.0 – March 9, 2024",
        ),
        (
            "## [1.2.3] - 2020-01-31 [YANKED]",
            "## [1.3.0] - 2024-03-09",
        ),
        ("## 1.2.3 \"Otter\" (31 Jan 2020)", "## 1.3.0 - 9 Mar 2024"),
        ("## 2020/01/31, demo 1.2.3", "## 2024/03/09, demo 1.3.0"),
        (
            "1.2.3 / 2020-01-31\n===",
            "1.3.0 / 2024-03-09\n==================",
        ),
        (
            "## [1.2.3](https://example.org/compare/v1.2.2...v1.2.3) (2020-01-31)",
            "## [1.3.0](https://example.org/compare/v1.2.3...v1.3.0) (2024-03-09)",
        ),
    ] {
        let old = format!("{last}\n\n* Old\n");
        assert_eq!(
            released(&old, "- New\n"),
            format!("{new}\n\n* New\n\n{old}")
        );
    }
}

#[test]
fn a_section_written_by_hand_gets_its_date_and_what_was_unreleased() {
    assert_eq!(
        released("## Unreleased\n\n- Late\n\n## 1.3.0 (TBD)\n\n- Early\n", ""),
        "## Unreleased\n\n## 1.3.0 (2024-03-09)\n\n- Early\n\n- Late\n"
    );
}

#[test]
fn a_version_in_an_inner_heading_opens_no_release() {
    let changelog = Changelog::parse("## 2.0.0\n### Upgrading from 1.0.0\n- a\n### 1.0.1\n- b\n");
    let counts: Vec<_> = changelog
        .sections
        .iter()
        .map(|it| it.entries.len())
        .collect();
    assert_eq!(counts, [1, 1]);
    assert!(changelog.section(&Version::new(1, 0, 0)).is_none());
}

proptest::proptest! {
    #![proptest_config(xship_base::testing::seeded(384))]
    #[test]
    fn no_text_makes_an_edit_panic_or_lose_a_word(
        text in "(## |#|Unreleased|\\[|\\]|: a/b\\.\\.c|1\\.2\\.3|\
                 \n|\n|\r|- |\u{a0}|\u{feff}|é| |===|```){0,24}"
    ) {
        let count = |text: &str| text.matches('é').count();
        assert!(count(&released(&text, "- New\n")) >= count(&text));
        Changelog::parse(&*text).remove(|_, _| true);
        let half = &text[..text.floor_char_boundary(text.len() / 2)];
        let full = "## Unreleased\n\n### Fixed\n\n- é\n  - [a]\n\n[a]: b\n";
        let cases = [(half, &*text, full), (&text, half, &text), ("", full, &text)];
        for (before, after, branch) in cases {
            merge::merge(before, after, branch, None);
            merge::merge(before, after, branch, Some(after));
        }
    }
}
