use super::*;

/// Makes the text before and after a change from one whose changed lines start with `<` or `>`.
fn sides(marked: &str) -> [String; 2] {
    [('<', '>'), ('>', '<')].map(|(own, other)| {
        let lines = marked
            .split_inclusive('\n')
            .filter(|line| !line.starts_with(other));
        lines
            .map(|line| line.strip_prefix(own).unwrap_or(line))
            .collect()
    })
}

type Merge = fn(&str, &str, &str) -> Option<String>;
const CHANGELOG: Merge = |before, after, branch| changelog(before, after, branch, None);

/// `branch` is marked too: it shows what the merge must change there.
#[track_caller]
fn check(merge: Merge, main: &str, branch: &str) {
    let ([before, after], [branch, expected]) = (sides(main), sides(branch));
    assert_eq!(merge(&before, &after, &branch).as_ref(), Some(&expected));
    let crlf = |text: &str| text.replace('\n', "\r\n");
    assert_eq!(
        merge(&before, &after, &crlf(&branch)),
        Some(crlf(&expected))
    );
}

#[track_caller]
fn check_conflict(merge: Merge, main: &str, branch: &str) {
    let [before, after] = sides(main);
    assert_eq!(merge(&before, &after, branch), None);
}

#[test]
fn missing_headings_are_made_in_the_order_and_style_of_the_file() {
    check(
        CHANGELOG,
        "# Log\n\n## [Unreleased]\n\n### Fixed\n\n#### Vulkan\n\n- Other\n>- Mine\n\n## 1.0.0\n",
        "# Log\n\n>## [Unreleased]\n>\n>### Fixed\n>\n>#### Vulkan\n>\n>- Mine\n>\n## 1.0.0\n",
    );
    check(
        CHANGELOG,
        "## Unreleased\n\n### Changed\n\n- Other\n>- Mine\n\n### Fixed\n\n- More\n",
        "## Unreleased\n\n>### Changed\n>* Mine\n>\n### fixed:\n* Own\n",
    );
    check(
        CHANGELOG,
        "TBD\n===\nBug fixes:\n\n* Other\n>* Mine\n\n1.0.0\n=====\nBug fixes:\n\n* Old\n",
        ">TBD\n>===\n>Bug fixes:\n>\n>* Mine\n>\n1.0.0\n=====\nBug fixes:\n\n* Old\n",
    );
}

#[test]
fn an_entry_of_a_version_that_the_branch_lacks_is_unreleased_there() {
    check(
        CHANGELOG,
        "## 1.1.0 (TBD)\n\n- Other\n>- Mine\n\n## 1.0.0\n\n- Old\n",
        "## 1.0.1-dev\n\n<- None\n>- Mine\n\n## 1.0.0\n\n- Old\n",
    );
    check(
        CHANGELOG,
        "## Unreleased\n\n- Other\n\n## 1.0.0\n\n- Old\n- Late\n>- Forgotten\n",
        "## 1.0.0\n\n- Old\n>- Forgotten\n",
    );
}

#[test]
fn a_new_entry_keeps_its_place_and_the_spacing_of_the_list() {
    check(
        CHANGELOG,
        "## Unreleased\n\n>- Mine\n- Other\n",
        "## Unreleased\n\n>- Mine\n>\n- One\n\n- Two\n",
    );
    check(
        CHANGELOG,
        "## Unreleased\n\n- Other\n>- Mine\n>\n>  ```\n>  ## 9.9.9\n>  ```\n",
        "## Unreleased\n  * Own\n>  * Mine\n>\n>    ```\n>    ## 9.9.9\n>    ```\n",
    );
}

#[test]
fn a_nested_entry_comes_without_its_siblings() {
    let main = "## Unreleased\n\n- Network:\n  - Other\n>  - Mine\n>    - Detail\n- More\n";
    check(
        CHANGELOG,
        main,
        "## Unreleased\n\n>- Network:\n>  - Mine\n>    - Detail\n- Own\n",
    );
    check(
        CHANGELOG,
        main,
        "## Unreleased\n\n- Network:\n    - Own\n>    - Mine\n>      - Detail\n- Last\n",
    );
    let feature = "## Unreleased\n\n- Added a new kind of disk (#1).\n>  - It can shrink.\n";
    check_conflict(CHANGELOG, feature, "## Unreleased\n");
}

#[test]
fn an_entry_brings_the_links_that_it_uses_and_no_others() {
    check(
        CHANGELOG,
        "## Unreleased\n\n- Other [#1] [@a]\n>- Mine [#2] [@a]\n\n## 1.0.0\n\n- Old [#0]\n\n\
         [#0]: u0\n[#1]: u1\n>[#2]: u2\n[@a]: ua\n",
        ">## Unreleased\n>\n>- Mine [#2] [@a]\n>\n## 1.0.0\n\n- Old [#0]\n\n\
         [#0]: u0\n>[#2]: u2\n>[@a]: ua\n",
    );
    check(
        CHANGELOG,
        "# Unreleased\n\n- Other [#1]\n>- Mine [#2]\n\n[#1]: u1\n>[#2]: u2\n\n# 1.0.0\n",
        "# Unreleased\n\n>- Mine [#2]\n>\n>[#2]: u2\n>\n# 1.0.0\n",
    );
    check_conflict(
        CHANGELOG,
        "## Unreleased\n\n>- Mine [1]\n>\n>[1]: mine\n",
        "## Unreleased\n\n- Own [1]\n\n[1]: own\n",
    );
}

#[test]
fn an_edit_reaches_the_entry_only_where_the_branch_has_it() {
    let extended = "## Unreleased\n\n- Other\n<- Fix the leak (#1)\n>- Fix the leak (#1, #2)\n";
    check(
        CHANGELOG,
        extended,
        "## Unreleased\n\n<* Fix the leak (#1)\n>* Fix the leak (#1, #2)\n* Own\n",
    );
    check_conflict(CHANGELOG, extended, "## Unreleased\n");
    check_conflict(CHANGELOG, extended, "## 1.0.1\n\n- Fix the leak (#1)\n");
    let typo = "## Unreleased\n\n<- Add a new flga\n>- Add a new flag\n>- Mine\n";
    check(CHANGELOG, typo, "## Unreleased\n>\n>- Mine\n");
    check(
        CHANGELOG,
        typo,
        "## Unreleased\n\n>- Mine\n>\n## 1.0.1\n\n<- Add a new flga\n>- Add a new flag\n",
    );
    check_conflict(
        CHANGELOG,
        "## Unreleased\n\n<- One thing\n>- Reworded\n",
        "## Unreleased\n",
    );
}

#[test]
fn a_revert_removes_its_entry_and_the_heading_that_it_empties() {
    check(
        CHANGELOG,
        "## Unreleased\n\n### Added\n\n- Other\n<\n<### Fixed\n<\n<- Bad\n\n## 1.0.0\n",
        "## Unreleased\n<\n<### Fixed\n<\n<- Bad\n\n## 1.0.0\n",
    );
}

#[test]
fn a_release_commit_is_left_to_a_person() {
    check_conflict(
        CHANGELOG,
        "## Unreleased\n>\n>## 1.1.0 - 2020-01-01\n\n- Other\n\n## 1.0.0\n",
        "## Unreleased\n\n- Own\n\n## 1.0.0\n",
    );
}

#[test]
fn a_clean_merge_that_changes_more_than_entries_still_moves_them_out_of_a_release() {
    let [before, after] = sides("## Unreleased\n\n- One\n>- Mine\n>\n><!-- note -->\n");
    let by_git = "## 1.0.1\n\n- One\n- Mine\n\n<!-- note -->\n";
    assert_eq!(
        changelog(&before, &after, "## 1.0.1\n\n- One\n", Some(by_git)).unwrap(),
        "## Unreleased\n\n- Mine\n\n## 1.0.1\n\n- One\n\n<!-- note -->\n"
    );
}

#[test]
fn catalogues_merge_by_message() {
    check(
        catalogue,
        "msgid \"\"\n<msgstr \"PO-Revision-Date: 2\\n\"\n>msgstr \"PO-Revision-Date: 3\\n\"\n\n\
         <#: a.rs:1\n>#: a.rs:2\nmsgid \"a\"\nmsgstr \"A\"\n\nmsgid \"other\"\nmsgstr \"\"\n\n\
         >msgid \"new\"\n>msgstr \"Neu\"\n>\nmsgid \"b\"\n<msgstr \"\"\n>msgstr \"B\"\n\
         <\n<msgid \"gone\"\n<msgstr \"Weg\"\n",
        "msgid \"\"\nmsgstr \"PO-Revision-Date: 1\\n\"\n\n#: a.rs:7\nmsgid \"a\"\nmsgstr \"A2\"\n\n\
         >msgid \"new\"\n>msgstr \"Neu\"\n>\nmsgid \"b\"\n<msgstr \"\"\n>msgstr \"B\"\n\
         <\n<msgid \"gone\"\n<msgstr \"Weg\"\n",
    );
    let retranslated = "msgid \"a\"\n<msgstr \"A\"\n>msgstr \"B\"\n";
    check_conflict(catalogue, retranslated, "msgid \"a\"\nmsgstr \"C\"\n");
    check_conflict(catalogue, retranslated, "msgid \"b\"\nmsgstr \"\"\n");
}

#[test]
fn a_lock_file_that_the_pick_leaves_alone_is_written_as_cargo_wrote_it() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../Cargo.lock");
    let text = std::fs::read_to_string(path).unwrap();
    let proposal = LockMerge::new(&text, &text, &text, &[])
        .unwrap()
        .propose()
        .unwrap();
    assert!(proposal.is_certain && proposal.text == text);
}
