//! The generated module, as a program uses it.

use super::*;
use crate::support::{Run, assert_has};

const ENTRIES: &str = r#"
msgid "Hello, {name}! {{ok}}"
msgstr "{{ok}} Hallo, {name}!"

msgctxt "menu"
msgid "Open"
msgstr "Öffnen"

msgid "{n} file in {dir}"
msgid_plural "{n} files in {dir}"
msgstr[0] "in {dir} eine Datei"
msgstr[1] "in {dir} {n} Dateien"
"#;

#[test]
fn the_macro_translates_and_fills_placeholders_once() {
    let folder = translated(
        r#"mod messages;
use messages::{Translator, tr};

fn main() {
    let (name, files) = ("{dir}".to_owned(), [1, 2, 3]);
    println!("{}", tr!("Hello, {name}! {{ok}}", name));
    println!("{}", tr!("menu" => "Open"));
    for count in [1, files.len()] {
        println!("{}", tr!("{n} file in {dir}" | "{n} files in {dir}" % count,
            dir = name.replace("dir", "n"),));
    }
    println!("{}", tr!("x" => "{n} cat" | "{n} cats and {unknown}" % 2));
    println!("{} {:?}", Translator::new("fr").pgettext("menu", "Open"),
        messages::locales().collect::<Vec<_>>());
}
"#,
    );
    folder.write(GERMAN, catalogue(TWO_FORMS, ENTRIES));
    folder.xship("translations").ok();
    compile(&folder, MAIN);
    let said = folder
        .command(folder.join("program"))
        .env("LC_ALL", "de_AT.UTF-8")
        .env_remove("LANGUAGE")
        .outcome()
        .ok();
    assert_eq!(
        said,
        "{ok} Hallo, {dir}!\nÖffnen\nin {n} eine Datei\nin {n} 3 Dateien\n\
         2 cats and {unknown}\nOpen [\"de\"]\n"
    );
}

#[test]
fn the_macro_works_wherever_the_module_lies() {
    let main = "fn main() { print!(\"{}\", tr!(\"{a}\", a = 1)); }";
    for (bindata, root, head) in [
        (
            "app/src/i18n/mod.rs",
            "app/src/main.rs",
            "mod i18n; use i18n::tr;",
        ),
        (
            "app/src/ui/text.rs",
            "app/src/main.rs",
            "mod ui { pub mod text; } use ui::text::tr;",
        ),
        (
            "app/src/bin/x/text.rs",
            "app/src/bin/x/main.rs",
            "mod text; use text::tr;",
        ),
        ("text/src/lib.rs", "app/src/main.rs", "use text::tr;"),
    ] {
        let folder = Folder::workspace();
        folder.config(&format!(
            "[translations.demo]\nsources = [\"app\"]\nbindata = \"{bindata}\"\n"
        ));
        folder
            .write(root, format!("{head} {main}"))
            .xship("translations")
            .ok();
        let mut library = "";
        if bindata.ends_with("lib.rs") {
            folder
                .run(&format!(
                    "rustc --edition 2018 -Dwarnings --crate-type lib --crate-name text {bindata}"
                ))
                .ok();
            library = "--extern text=libtext.rlib";
        }
        compile(&folder, &format!("{root} {library}"));
        assert_eq!(folder.command(folder.join("program")).outcome().ok(), "1");
    }
}

#[test]
fn rustfmt_leaves_the_module_alone_under_any_settings() {
    let folder = with_catalogue(catalogue(TWO_FORMS, ENTRIES));
    folder.xship("translations").ok();
    folder
        .write(MAIN, "mod messages;\n")
        .write("rustfmt.toml", "hard_tabs = true\nmax_width = 60\n");
    assert_eq!(folder.run("cargo fmt --check").ok(), "");
}

#[test]
fn stray_files_the_layout_and_the_working_folder_do_not_change_the_module() {
    let text = catalogue(TWO_FORMS, ENTRIES);
    let clean = with_catalogue(&text);
    clean.xship("translations").ok();

    let other = with_catalogue("");
    std::fs::remove_file(other.join(GERMAN)).unwrap();
    other.write("translations/demo/DE/LC_MESSAGES/k8s.PO", &text);
    for stray in [
        "OWNERS",
        "DE/OWNERS",
        "._de.po",
        "de.po~",
        "DE/LC_MESSAGES/k8s.mo",
    ] {
        other.write(&format!("translations/demo/{stray}"), "approvers: []");
    }
    other
        .xship_command("translations")
        .current_dir(other.join("crates/demo/src"))
        .outcome()
        .ok();
    assert_eq!(other.read(BINDATA), clean.read(BINDATA));

    other.xship("translations add fr").ok();
    assert_has(
        &other.read("translations/demo/fr/LC_MESSAGES/k8s.PO"),
        &["msgid \"Open\"\nmsgstr \"\""],
    );
}

#[test]
fn a_file_that_someone_wrote_is_never_taken_for_bindata() {
    let folder = translated("fn main() {}");
    folder.config(&DOMAIN.replace("messages.rs", "main.rs"));
    assert_has(
        &folder.xship("translations").fails(),
        &["main.rs was not generated", "release.toml:3"],
    );
    assert_eq!(folder.read(MAIN), "fn main() {}");
}

#[test]
#[ignore = "needs gettext"]
fn a_catalogue_named_by_its_script_serves_the_locales_that_systems_have() {
    let folder =
        translated("mod messages; fn main() { print!(\"{}\", messages::gettext(\"a\")); }");
    let cases = [
        ("zh_Hans", "zh_CN"),
        ("zh_Hans", "zh_SG"),
        ("zh-Hant", "zh_TW"),
        ("zh_Hant_HK", "zh_HK"),
        ("sr_Latn", "sr_RS@latin"),
        ("sr_Cyrl", "sr_RS"),
        ("uz_Latn_UZ", "uz_UZ"),
        ("es_419", "es_MX"),
        ("es_AR", "es_AR"),
        ("no", "nb_NO"),
    ];
    for (name, _) in cases {
        let entry = format!("msgid \"a\"\nmsgstr \"{name}\"\n");
        folder.write(
            &format!("translations/demo/{name}.po"),
            catalogue(TWO_FORMS, &entry),
        );
    }
    folder.xship("translations").ok();
    folder.xship("translations export mo").ok();
    compile(&folder, MAIN);
    for (name, locale) in cases {
        let mut ours = folder.command(folder.join("program"));
        ours.env("LC_ALL", locale).env_remove("LANGUAGE");
        assert_eq!(ours.outcome().ok(), name);
        // gettext wants its locale installed, and LANGUAGE does without.
        let mut theirs = folder.command("gettext");
        theirs.args(["demo", "a"]).env("TEXTDOMAINDIR", "mo");
        assert_eq!(theirs.env("LANGUAGE", locale).outcome().ok(), name);
    }
    assert_has(
        &folder
            .write("translations/demo/jp.po", "")
            .xship("translations")
            .fails(),
        &["jp.po", "name the catalogue `ja`"],
    );
}
