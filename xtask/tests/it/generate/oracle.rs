//! GNU gettext as the judge: msgfmt compiles the same catalogues, and the C library looks them up.

use std::os::unix::fs::symlink;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;
use crate::support::{Run, repository, seeded};

struct Oracle(Folder);

impl Oracle {
    fn new(catalogues: &[(String, String)]) -> Self {
        let folder = Folder::workspace();
        folder.config(&format!("[translations.demo]\nbindata = \"{BINDATA}\"\n"));
        folder
            .write(MAIN, include_str!("oracle.rs.in"))
            .write("locales/.keep", "");
        for (locale, text) in catalogues {
            let (po, mo) = (
                format!("translations/demo/{locale}.po"),
                format!("msgfmt/{locale}/LC_MESSAGES/demo.mo"),
            );
            folder.write(&po, text).write(&mo, "");
            folder.run(&format!("msgfmt -o {mo} {po}")).ok();
            folder.run(&format!("msgen -o all.po {po}")).ok();
            folder
                .run(&format!("msgfmt --use-fuzzy -o {locale}.ids all.po"))
                .ok();
        }
        folder.xship("translations").ok();
        folder.xship("translations export xship").ok();
        compile(&folder, MAIN);
        Self(folder)
    }

    /// Compares every look-up of the messages of `listed`, and counts those that are translated.
    #[track_caller]
    fn agrees(&self, listed: &str, environment: &[(&str, &str)]) -> usize {
        // The C library translates only under an installed locale, and any will do under a new
        // name.
        for (_, locale) in environment
            .iter()
            .filter(|(_, value)| value.contains(".UTF-8"))
        {
            let _ = symlink(
                "/usr/lib/locale/C.utf8",
                self.0.join(&format!("locales/{locale}")),
            );
        }
        let mut program = self.0.command(self.0.join("program"));
        program
            .env_clear()
            .env("LOCPATH", self.0.join("locales"))
            .envs(environment.iter().copied());
        program
            .arg(format!("{listed}.ids"))
            .outcome()
            .ok()
            .trim()
            .parse()
            .unwrap()
    }

    #[track_caller]
    fn agrees_in(&self, locale: &str) -> usize {
        self.agrees(locale, &[("LANG", "en_US.UTF-8"), ("LANGUAGE", locale)])
    }
}

fn public_catalogues() -> Vec<(String, String)> {
    let folder = repository().join("../shared/po");
    assert!(folder.is_dir(), "there are no catalogues in {folder}");
    let read = |name: &str| {
        let text = std::fs::read_to_string(folder.join(format!("{name}.po"))).unwrap();
        (name.split_once('.').unwrap().1.to_owned(), text)
    };
    [
        "humanize.ar",
        "humanize.ru_RU",
        "kubectl.de_DE",
        "kubectl.ja_JP",
    ]
    .map(read)
    .into()
}

#[test]
#[ignore = "needs gettext and the catalogues in ../shared/po"]
fn every_look_up_in_the_public_catalogues_equals_gettexts() {
    let catalogues = public_catalogues();
    let oracle = Oracle::new(&catalogues);
    let counts: Vec<_> = catalogues
        .iter()
        .map(|(locale, _)| oracle.agrees_in(locale))
        .collect();
    assert_eq!(counts, [67, 67, 92, 101]);
}

#[test]
#[ignore = "needs gettext and the catalogues in ../shared/po"]
fn public_catalogues_survive_losing_and_regaining_every_message() {
    for (locale, text) in public_catalogues() {
        let folder = translated("fn main() { gettext(\"something else\"); }");
        let path = format!("translations/demo/{locale}.po");
        folder.write(&path, &text).write("before.po", &text);
        folder.xship("translations").ok();
        folder.run(&format!("msgfmt -c -o out.mo {path}")).ok();
        let revived = |path: &str| {
            folder
                .run(&format!(
                    "msgattrib --clear-obsolete --no-location -o revived.po {path}"
                ))
                .ok();
            folder.run("msgfmt -o revived.mo revived.po").ok();
            folder.run("msgunfmt revived.mo").ok()
        };
        assert_eq!(revived(&path), revived("before.po"), "{locale}");
    }
}

#[test]
#[ignore = "needs gettext"]
fn fuzzy_obsolete_empty_and_odd_entries_are_looked_up_as_gettext_does() {
    let entries = r#"
msgid "a" msgstr "plain" # and a comment

msgctxt ""
msgid "a"
msgstr "empty context"

msgctxt "@"
msgid "a"
msgstr "\"); panic!(); // \\ \x41\102 \303\244 \t\a\r \342\200\256 %MODULE%"

msgid "a b"
msgid_plural "a bs"
msgstr [0] "one"
msgstr[ 1 ] "" "many"

#, fuzzy
msgid "fuzzy"
msgstr "unsure"

msgid "empty"
msgstr ""

#~ msgid "no such message"
#~ msgstr "obsolete"
"#;
    assert_eq!(
        Oracle::new(&[("de".into(), catalogue(TWO_FORMS, entries))]).agrees_in("de"),
        4
    );
}

#[test]
#[ignore = "needs gettext"]
fn the_locale_is_chosen_from_the_environment_as_gettext_chooses_it() {
    let entry = |locale: &str, ids: &[&str]| {
        let entries: String = ids
            .iter()
            .map(|id| format!("msgid \"{id}\"\nmsgstr \"{locale}\"\n"))
            .collect();
        (locale.to_owned(), catalogue(TWO_FORMS, &entries))
    };
    let oracle = Oracle::new(&[
        entry("fr", &["a", "b", "c", "d"]),
        entry("de", &["a", "b", "c"]),
        entry("de_AT", &["a", "b"]),
        entry("de@formal", &["a"]),
    ]);
    let (austria, france) = ("de_AT.UTF-8", "fr_FR.UTF-8");
    let cases: [(&[_], usize); 11] = [
        (&[], 0),
        (&[("LANG", austria)], 3),
        (&[("LANG", "de_CH.UTF-8")], 3),
        (&[("LANG", "de_AT.UTF-8@formal")], 3),
        (&[("LANG", "it_IT.UTF-8")], 0),
        (
            &[("LANG", austria), ("LC_MESSAGES", france), ("LC_ALL", "")],
            4,
        ),
        (
            &[
                ("LC_MESSAGES", france),
                ("LC_ALL", austria),
                ("LANGUAGE", ""),
            ],
            3,
        ),
        (&[("LANG", austria), ("LANGUAGE", "it::de_AT:fr")], 4),
        (&[("LANG", austria), ("LANGUAGE", "it")], 0),
        (&[("LANG", austria), ("LANGUAGE", "de@formal:C:fr")], 3),
        (&[("LC_ALL", "C"), ("LANGUAGE", "de")], 0),
    ];
    for (environment, translated) in cases {
        assert_eq!(
            oracle.agrees("fr", environment),
            translated,
            "{environment:?}"
        );
    }
}

/// One plural whose forms are their own numbers.
fn numbered(rule: &str) -> String {
    let forms: usize = rule.split(['=', ';']).nth(1).unwrap().parse().unwrap();
    let forms: String = (0..forms)
        .map(|form| format!("msgstr[{form}] \"{form}\"\n"))
        .collect();
    catalogue(
        rule,
        &format!("msgid \"one\"\nmsgid_plural \"many\"\n{forms}"),
    )
}

#[test]
#[ignore = "needs gettext"]
fn any_plural_rule_compiles_to_rust_that_means_what_the_c_means() {
    let leaf = prop_oneof![Just("n".to_owned()), "[0-9]|[1-9][0-9]|4000000000"];
    let expression = leaf.prop_recursive(5, 40, 3, |inner| {
        let operator = r"\|\||&&|==|!=|<=|>=|<|>|\+|-|\*";
        let binary = (inner.clone(), operator, inner.clone());
        let ternary = [inner.clone(), inner.clone(), inner.clone()];
        prop_oneof![
            4 => binary.prop_map(|(a, op, b)| format!("{a} {op} {b}")),
            2 => (inner.clone(), "[/%][1-9]").prop_map(|(a, by)| format!("{a}{by}")),
            1 => (inner, "!?").prop_map(|(a, not)| format!("{not}({a})")),
            1 => ternary.prop_map(|[a, b, c]| format!("{a} ? {b} : {c}")),
        ]
    });
    let mut runner = TestRunner::new(seeded(1));
    let catalogues: Vec<_> = (0..40)
        .map(|index| {
            let expression = expression.new_tree(&mut runner).unwrap().current();
            (
                format!("xx_{index:03}"),
                numbered(&format!("nplurals=7; plural=({expression}) % 7;")),
            )
        })
        .collect();
    let oracle = Oracle::new(&catalogues);
    for (locale, _) in &catalogues {
        assert_eq!(oracle.agrees_in(locale), 1);
    }
}

#[test]
#[ignore = "needs gettext"]
fn a_new_catalogue_has_the_plural_rule_that_msginit_would_give_it() {
    let folder = translated("fn main() { ngettext(\"one\", \"many\", 1); }");
    let rule_in = |path: &str| {
        let text = folder.read(path).replace("\"\n\"", "");
        text.split("Plural-Forms: ")
            .nth(1)
            .unwrap()
            .split("\\n")
            .next()
            .unwrap()
            .to_owned()
    };
    let locales = [
        "cs", "de", "fr", "ga", "ja", "lt", "lv", "pl", "pt", "pt_BR", "ro", "ru_RU", "sl", "tr",
        "uk",
    ];
    for locale in locales {
        let path = format!("translations/demo/{locale}.po");
        folder.xship(&format!("translations add {locale}")).ok();
        folder.run(&format!("msgfmt -c -o out.mo {path}")).ok();
        folder
            .run(&format!(
                "msginit --no-translator -l {locale}.UTF-8 -i {TEMPLATE} -o msginit.po"
            ))
            .ok();
        let (ours, theirs) = (rule_in(&path), rule_in("msginit.po"));
        assert_eq!(ours[..10], theirs[..10], "{locale}");
        // bash's arithmetic is C's.
        let forms = |rule: &str| {
            let expression = rule.split("plural=").nth(1).unwrap().trim_end_matches(';');
            let script = format!("for n in {{0..200}}; do echo $(({expression})); done");
            folder.command("bash").args(["-c", &script]).outcome().ok()
        };
        assert_eq!(forms(&ours), forms(&theirs), "{locale}");
    }
}
