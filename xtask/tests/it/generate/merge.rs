//! From the template into each catalogue.

use super::*;
use crate::support::{assert_has, assert_lacks};

/// Merges, and returns the entries after asking msgfmt about them. A second merge must do nothing.
#[track_caller]
fn merged(source: &str, entries: &str) -> String {
    let folder = translated(source);
    folder.write(GERMAN, catalogue(TWO_FORMS, entries));
    folder.xship("translations").ok();
    folder.run(&format!("msgfmt -c -o out.mo {GERMAN}")).ok();
    folder.xship("translations --check").ok();
    folder
        .read(GERMAN)
        .strip_prefix(&catalogue(TWO_FORMS, ""))
        .unwrap()
        .to_owned()
}

#[test]
#[ignore = "needs gettext"]
fn translations_comments_and_layout_are_kept_and_unused_ones_come_back() {
    let kept = "# Ask Kim.\n#: old.rs:1\n#, max-length:9\nmsgid \"b\"\nmsgstr \"\"\n\"B\"  \"e\"\n";
    let before = format!(
        "{kept}\n# Rare.\nmsgid \"gone\"\nmsgstr \"weg\"\n\nmsgid \"never\"\nmsgstr \"\"\n\n\
         # The end.\n"
    );
    let after = merged("tr!(\"b\"); tr!(\"a\" | \"as\" % n);", &before);
    let added = "msgid \"a\"\nmsgid_plural \"as\"\nmsgstr[0] \"\"\nmsgstr[1] \"\"\n";
    assert_eq!(
        after,
        format!("{added}\n{kept}\n# Rare.\n#~ msgid \"gone\"\n#~ msgstr \"weg\"\n\n# The end.\n")
    );
    assert_has(
        &merged("tr!(\"gone\");", &after),
        &[
            "# Rare.\nmsgid \"gone\"\nmsgstr \"weg\"\n",
            "#~ msgstr \"Be\"",
        ],
    );
}

#[test]
#[ignore = "needs gettext"]
fn a_reworded_message_is_offered_its_old_translation_as_fuzzy() {
    let after = merged(
        "tr!(\"cannot open the file {file}\"); tr!(\"the end\");",
        "msgid \"cannot open file {path}\"\nmsgstr \"kann {path} nicht öffnen\"\n",
    );
    assert_has(
        &after,
        &[
            "#, fuzzy, rust-format\n#| msgid \"cannot open file {path}\"\n\
             msgid \"cannot open the file {file}\"\nmsgstr \"kann {path} nicht öffnen\"\n",
            "msgid \"the end\"\nmsgstr \"\"\n",
            "#~ msgid \"cannot open file {path}\"",
        ],
    );
}

#[test]
#[ignore = "needs gettext"]
fn a_change_between_singular_and_plural_keeps_every_form_for_review() {
    let plural = |id: &str| {
        format!("msgid \"{id}\"\nmsgid_plural \"old\"\nmsgstr[0] \"eins\"\nmsgstr[1] \"viele\"\n")
    };
    let after = merged(
        "tr!(\"a\" | \"as\" % n); tr!(\"b\"); tr!(\"c\" | \"new\" % n);",
        &format!("msgid \"a\"\nmsgstr \"A\"\n{}{}", plural("b"), plural("c")),
    );
    assert_eq!(after.matches("#, fuzzy").count(), 3);
    assert_has(
        &after,
        &[
            "msgstr[0] \"A\"\nmsgstr[1] \"A\"",
            "# msgstr[1] \"viele\"",
            "msgid \"b\"\nmsgstr \"eins\"",
            "\"new\"\nmsgstr[0] \"eins\"",
        ],
    );
}

#[test]
#[ignore = "needs gettext"]
fn a_catalogue_that_a_translators_tool_has_saved_is_not_stale() {
    let long = "word ".repeat(40);
    let folder = translated(&format!(
        "// TRANSLATORS: {long}\ntr!(\"z\" => \"{long}\"); tr!(\"a\"); tr!(\"zz\");"
    ));
    folder.xship("translations add de").ok();
    folder
        .run(&format!("msgcat --width=30 --indent -o {GERMAN} {GERMAN}"))
        .ok();
    folder.write(
        GERMAN,
        format!("\u{feff}{}", folder.read(GERMAN).replace('\n', "\r\n")),
    );
    folder.xship("translations --check").ok();

    folder
        .write(MAIN, "tr!(\"new\");")
        .xship("translations")
        .ok();
    folder.run(&format!("msgfmt -c -o out.mo {GERMAN}")).ok();
    assert_has(&folder.read(GERMAN), &["msgid \"new\"\r\n"]);
    assert_lacks(&folder.read(GERMAN).replace("\r\n", ""), &["\n"]);
}

#[test]
#[ignore = "needs gettext"]
fn an_empty_file_becomes_a_catalogue() {
    let folder = translated("tr!(\"ä\" | \"äs\" % n);");
    folder
        .write("translations/demo/ru.po", "")
        .xship("translations")
        .ok();
    folder
        .run("msgfmt -c -o out.mo translations/demo/ru.po")
        .ok();
    assert_has(
        &folder.read("translations/demo/ru.po"),
        &["nplurals=3", "msgstr[2]"],
    );
}

#[test]
fn one_broken_catalogue_leaves_every_file_as_it_was() {
    let folder = translated("tr!(\"a\");");
    folder
        .write(GERMAN, "")
        .write("translations/demo/fr.po", "msgid")
        .write("translations/demo/it.po", "\"");
    let before = snapshot(&folder);
    assert_has(
        &folder.xship("translations").fails(),
        &["fr.po:1", "it.po:1"],
    );
    assert_eq!(snapshot(&folder), before);
}

#[test]
fn a_locale_may_be_a_link_to_another() {
    let folder = translated("tr!(\"a\");");
    folder.write(
        "translations/demo/nb/LC_MESSAGES/demo.po",
        catalogue(TWO_FORMS, ""),
    );
    folder.run("ln -s nb translations/demo/no").ok();
    folder
        .run("ln -s editor.lock 'translations/demo/.#nb.po'")
        .ok();
    folder.xship("translations").ok();
    folder.run("test -L translations/demo/no").ok();
    assert_has(&folder.read(BINDATA), &["locale: \"nb\"", "locale: \"no\""]);
}
