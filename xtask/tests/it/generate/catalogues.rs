//! Catalogues that are malformed, hostile, unsound, or only saved oddly.

use serde_json::json;

use super::*;
use crate::support::assert_has;

#[track_caller]
fn refused(text: &str, line: usize, message: &str) {
    let folder = with_catalogue(text);
    let said = folder.xship("translations").fails();
    assert_has(&said, &[&format!("{GERMAN}:{line}:"), message, "help: "]);
    assert!(!folder.exists(BINDATA));
}

#[test]
fn a_malformed_catalogue_is_refused_with_file_and_line() {
    for (entries, line, message) in [
        ("msgid \"a\"\nmsgstr \"\\q\"", 7, "not an escape"),
        ("msgid \"a\"\nmsgstr \"\\é\"", 7, "not an escape"),
        ("msgid \"a\"\nmsgstr \"\\x100\"", 7, "not an escape"),
        ("msgid \"a\"\nmsgstr \"\\377\"", 7, "not UTF-8"),
        ("msgid \"a\"\nmsgstr \"b\\0c\"", 7, "bytes 0 or 4"),
        ("msgid \"a\"\nmsgstr \"b", 7, "never closed"),
        ("msgid \"a\"\nmsgstr \"say \"hi\"\"", 7, "expected `msgid`"),
        (
            "msgid \"a\"\nmsgid \"b\"\nmsgstr \"\"",
            7,
            "expected `msgstr`",
        ),
        ("msgid \"a\"\nmsgstr\n", 7, "expected a string"),
        (
            "msgid \"a\"\nmsgid_plural \"b\"\nmsgstr[99999999999999999999] \"c\"",
            8,
            "expected `msgstr[0]`",
        ),
        ("msgid \"a\"\n#~ msgstr \"b\"", 7, "only part"),
        (
            "msgid \"a\"\nmsgstr \"b\"\nmsgid \"a\"\nmsgstr \"c\"",
            8,
            "also on line 6",
        ),
        ("<<<<<<< HEAD\nmsgid \"a\"", 6, "merge conflict"),
        ("# old Mac\rmsgid \"a\"\rmsgstr \"b\"", 6, "carriage return"),
    ] {
        refused(&catalogue(TWO_FORMS, entries), line, message);
    }
    refused(
        &catalogue(TWO_FORMS, "").replace("UTF-8", "KOI8-R"),
        3,
        "KOI8-R",
    );
    let latin = with_catalogue(b"msgid \"a\"\nmsgstr \"\xe4\"\n");
    assert_has(
        &latin.xship("translations").fails(),
        &["de.po:2 is not UTF-8"],
    );
}

#[test]
fn a_hostile_plural_rule_is_refused_with_file_and_line() {
    for (expression, message) in [
        ("n / 0", "divides by zero"),
        ("1 % (n - 5000)", "could divide by zero"),
        (&"(".repeat(100_000), "nests more than"),
        (&"!".repeat(100_000), "nests more than"),
        (&"n?0:".repeat(100_000), "nests more than"),
        (&"n*".repeat(100_000), "longer than"),
        ("n", "picks form 2 for n = 2"),
        ("99999999999999999999", "32 bits"),
        ("0 }, std::process::exit(1), {", "needs an operator"),
        ("", "ends where"),
    ] {
        refused(
            &catalogue(&format!("nplurals=2; plural={expression};"), ""),
            4,
            message,
        );
    }
    refused(
        &catalogue("nplurals=4000000000; plural=0;", ""),
        4,
        "from 1 to",
    );
    refused(
        &catalogue("nplurals=INTEGER; plural=EXPRESSION;", ""),
        4,
        TWO_FORMS,
    );
}

fn plural(one: &str, many: &str, forms: &[&str]) -> String {
    let forms: String = forms
        .iter()
        .zip(0..)
        .map(|(form, index)| format!("msgstr[{index}] \"{form}\"\n"))
        .collect();
    format!("msgid \"{one}\"\nmsgid_plural \"{many}\"\n{forms}")
}

fn singular(id: &str, text: &str) -> String {
    format!("msgid \"{id}\"\nmsgstr \"{text}\"\n")
}

#[test]
fn a_renamed_or_dropped_placeholder_is_an_error() {
    for (entry, line, message) in [
        (
            singular("{count} left", "noch {anzahl}"),
            7,
            "has `{anzahl}` where the message has `{count}`",
        ),
        (singular("open %s", "öffnen"), 7, "drops `%s`"),
        (singular("open %s", "%s %n"), 7, "no known placeholder"),
        (
            singular("%s has %d", "%d hat %s"),
            7,
            "where the message has",
        ),
        (singular("{} of {}", "{}"), 7, "drops `{}` (argument 2)"),
        (
            singular("Hello", "Hallo {name}"),
            7,
            "which the message does not",
        ),
        (singular("done\\n", "fertig"), 7, "`\\n` at the end"),
        (
            plural("{n} in {dir}", "{n} in {dir}", &["eins in {dir}", "{n}"]),
            9,
            "drops `{dir}`",
        ),
        (
            plural("one", "{count} files", &["eine", "{zahl} Dateien"]),
            9,
            "`{zahl}`",
        ),
    ] {
        refused(&catalogue(TWO_FORMS, &entry), line, message);
    }
}

#[test]
fn placeholders_may_move_and_a_plural_form_may_omit_the_number() {
    let entries = [
        singular("%s has %d", "%2$d hat %1$s"),
        singular("{} of {}", "{1}: {0}"),
        singular("100% sure of %Y-%d", "zu 100 % sicher am %e."),
        plural(
            "{count} in {dir}",
            "{count} in {dir}",
            &["eins in {dir}", "{count} in {dir}"],
        ),
        plural("%d day", "%d days", &["ein Tag", "%d Tage"]),
        plural("a file", "{files} files", &["{files} Datei", "Dateien"]),
        "#, no-rust-format\n".to_owned() + &singular("type {key}", "tippe {Taste}"),
        "#, fuzzy\n".to_owned() + &singular("{a}", "{b}"),
    ];
    let folder = with_catalogue(catalogue(TWO_FORMS, &entries.concat()));
    assert_eq!(
        folder.xship("translations coverage --json").json()["coverage"][0]["translated"],
        7
    );
}

#[test]
fn too_few_plural_forms_or_no_rule_is_an_error() {
    let entry = plural("a", "b", &["x"]);
    refused(&catalogue(TWO_FORMS, &entry), 6, "1 of the 2 forms");
    refused(&entry, 1, "needs a `Plural-Forms`");
}

#[test]
fn fuzzy_obsolete_and_empty_entries_are_left_out_and_counted() {
    let entries = [
        singular("a", "FERTIG"),
        "#, fuzzy\n".to_owned() + &singular("b", "UNSICHER"),
        singular("c", ""),
        plural("d", "ds", &["HALB", ""]),
        "#~ msgid \"e\"\n#~ msgstr \"ALT\"\n".to_owned(),
    ];
    let folder = with_catalogue(catalogue(TWO_FORMS, &entries.concat()));
    folder.xship("translations").ok();
    assert_has(&folder.read(BINDATA), &["FERTIG"]);
    crate::support::assert_lacks(&folder.read(BINDATA), &["UNSICHER", "HALB", "ALT"]);
    assert_eq!(
        folder.xship("translations coverage --json").json()["coverage"],
        json!([{
            "domain": "demo", "locale": "de", "total": 4,
            "translated": 1, "fuzzy": 1, "untranslated": 2, "obsolete": 1,
        }])
    );
    assert_has(
        &folder.xship("translations coverage").ok(),
        &["demo    de       25%"],
    );
}

#[test]
fn a_catalogue_saved_on_windows_or_loosely_gives_the_same_module() {
    let clean = catalogue(TWO_FORMS, &plural("a", "b", &["ä", "ö"]));
    let module = |text: &str| {
        let folder = with_catalogue(text);
        folder.xship("translations").ok();
        assert_eq!(folder.read(GERMAN), text);
        folder.read(BINDATA)
    };
    let expected = module(&clean);
    for saved in [
        format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n")),
        clean.replace('\n', " \t\n\n  "),
        clean
            .replace("UTF-8", "utf-8")
            .replace("Plural-Forms", "plural-forms"),
    ] {
        assert_eq!(module(&saved), expected);
    }
}

#[test]
fn a_catalogue_that_would_be_passed_over_is_an_error() {
    for (path, message) in [
        ("german.po", "`german` is not a locale"),
        ("de/LC_MESSAGES/demo.po", "de has two catalogues"),
        ("fr/demo.po", "not where a catalogue is looked for"),
    ] {
        let folder = with_catalogue("");
        folder.write(&format!("translations/demo/{path}"), "");
        assert_has(&folder.xship("translations").fails(), &[path, message]);
    }
}

#[test]
fn adding_a_locale_never_overwrites_one_or_guesses_a_rule() {
    let folder = translated("fn main() { ngettext(\"a\", \"b\", 1); }");
    folder.xship("translations add de").ok();
    let before = snapshot(&folder);
    for (args, message) in [
        ("DE", "already has a catalogue"),
        ("tlh", "--plural-forms"),
        ("tlh --plural-forms 'nplurals=1; plural=n;'", "picks form 1"),
        ("../x", "not a locale"),
        ("fr --domain dmeo", "did you mean `demo`"),
    ] {
        assert_has(
            &folder.xship(&format!("translations add {args}")).fails(),
            &[message],
        );
    }
    let _ = folder.xship("translations --check add fr").exits(2);
    assert_eq!(snapshot(&folder), before);
    folder
        .xship("translations add tlh --plural-forms 'nplurals=3; plural=n%3;'")
        .ok();
    assert_has(
        &folder.read("translations/demo/tlh.po"),
        &["msgstr[2] \"\"", "Language: tlh"],
    );
    folder.xship("translations --check").ok();
}
