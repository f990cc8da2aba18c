//! From Rust source to template.pot.

use super::*;
use crate::support::{assert_has, assert_lacks};

/// The template's entries, as msgcat reads them.
#[track_caller]
fn entries(folder: &Folder) -> String {
    folder.xship("translations").ok();
    folder.run(&format!("msgfmt -c -o out.mo {TEMPLATE}")).ok();
    let text = folder.run(&format!("msgcat --no-wrap {TEMPLATE}")).ok();
    let lines = text.split_once("\n\n").unwrap().1.lines();
    let said = lines.filter(|line| !line.starts_with("msgstr") && !line.starts_with("#,"));
    said.collect::<Vec<_>>().join(" ").replace("  ", "\n")
}

#[test]
#[ignore = "needs gettext"]
fn finds_our_calls_and_those_of_gettext_rs_and_tr_by_their_tokens() {
    let folder = translated(
        r####"
/// gettext("in a doc comment")
fn gettext(id: &str) {}
fn main() {
    // gettext("in a comment")
    let _ = ("gettext(\"in a string\")", '"', gettext(variable),
        my_gettext("other"), tr("function"));
    messages::gettext(r#"a "raw""#);
    println!("{}", gettext!("b \u{e4}\x21 \
                             joined", gettext("c")));
    translator.ngettext("d", "ds", f(1, 2));
    pgettext("menu", concat!("e", "1"));
    npgettext("menu", "f", "fs", n);
    dcngettext("demo", "g", "gs", n, category);
    dgettext("elsewhere", "another domain");
    tr!("h"); tr!["door" => "i {}", x]; tr! { "j" | "js" % a.len() };
    tr!("door" => "k" | "ks" % n, dir);
    gettext("d");
    t!(locale, "l", "ls");
}
"####,
    );
    folder.config(&format!("{DOMAIN}keywords = [\"t!:2,3\"]"));
    let expected = r#"msgid "a \"raw\""
msgid "b ä! joined"
msgid "c"
msgid "d" msgid_plural "ds"
msgctxt "menu" msgid "e1"
msgctxt "menu" msgid "f" msgid_plural "fs"
msgid "g" msgid_plural "gs"
msgid "h"
msgctxt "door" msgid "i {}"
msgid "j" msgid_plural "js"
msgctxt "door" msgid "k" msgid_plural "ks"
msgid "l" msgid_plural "ls""#;
    assert_eq!(entries(&folder), expected);
}

#[test]
#[ignore = "needs gettext"]
fn a_comment_for_translators_goes_with_the_next_message_of_its_statement() {
    let folder = translated(
        r#"fn main() {
    // Not for them.
    // TRANSLATORS: a verb,
    // not a noun.
    println!(
        "{} {}",
        gettext("a"),
        gettext("b"),
    );
    // Translators: of nothing.
    let x = 1;
    gettext("c");
    gettext(/* translators: as in C:\ */ "d");
}"#,
    );
    let expected = "#. TRANSLATORS: a verb, #. not a noun. msgid \"a\"\nmsgid \"b\"\nmsgid \"c\"\n\
                    #. translators: as in C:\\\nmsgid \"d\"";
    assert_eq!(entries(&folder), expected);
}

#[test]
fn a_programmer_can_say_that_braces_are_no_placeholder() {
    let folder = translated("fn main() {\n// xgettext:no-rust-format\ngettext(\"type {key}\"); }");
    folder.write(
        GERMAN,
        catalogue(
            TWO_FORMS,
            "msgid \"type {key}\"\nmsgstr \"tippe {Taste}\"\n",
        ),
    );
    folder.xship("translations").ok();
    assert_has(&folder.read(BINDATA), &["tippe {Taste}"]);
    assert_lacks(&folder.read(GERMAN), &["xgettext"]);
}

#[test]
fn moving_code_changes_no_file() {
    let (a, b) = (
        "// TRANSLATORS: one\nfn a() { tr!(\"z\"); tr!(\"y\"); }\n",
        "// TRANSLATORS: two\nfn b() { tr!(\"z\"); }\n",
    );
    let folder = translated(&format!("{a}{b}"));
    folder.xship("translations add de").ok();
    folder
        .write(MAIN, format!("\u{feff}\n\n{b}").replace('\n', "\r\n"))
        .write("crates/demo/src/z/moved.rs", a);
    assert_eq!(folder.xship("translations --check").ok(), "");
}

#[test]
fn a_message_that_cannot_be_translated_is_refused_at_its_place() {
    for (source, message) in [
        ("gettext(\"\");", "empty message"),
        ("gettext(\"a\\0\");", "bytes 0 or 4"),
        (
            "ngettext(\"a\", \"c\", 1);",
            "another plural at crates/demo/src/main.rs:1",
        ),
        ("ngettext(\"x\", \"xs\\n\", 1);", "at the end"),
        ("gettext(\"a);", "not valid Rust"),
    ] {
        let folder = translated(&format!("ngettext(\"a\", \"b\", 1);\n{source}"));
        assert_has(
            &folder.xship("translations").fails(),
            &["main.rs:2:", message],
        );
    }
}

#[test]
fn a_mistyped_source_path_does_not_make_every_message_obsolete() {
    let folder = translated("fn main() { tr!(\"a\"); }");
    folder.xship("translations add de").ok();
    for (path, message) in [
        ("crates/demo/scr", "names no file"),
        ("build", "holds no Rust source"),
    ] {
        folder.config(&DOMAIN.replacen("crates/demo/src", path, 1));
        let before = snapshot(&folder);
        assert_has(
            &folder.xship("translations").fails(),
            &["release.toml:2:", message],
        );
        assert_eq!(snapshot(&folder), before);
    }
}

#[test]
#[ignore = "needs gettext"]
fn no_depth_of_brackets_uses_up_the_stack() {
    let folder = translated(&format!(
        "{}tr!(\"deep\"){}",
        "(".repeat(100_000),
        ")".repeat(100_000)
    ));
    assert_eq!(entries(&folder), "msgid \"deep\"");
}
