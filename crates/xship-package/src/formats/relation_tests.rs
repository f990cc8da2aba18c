//! Relations, as each format reads and spells them.

use std::process::Command;

use proptest::prelude::*;

use super::*;
use crate::model::RelationKind;

fn spelled(text: &str, format: Format) -> Result<String> {
    let manager = format.manager().unwrap();
    let relations = manager.parse_relations(text, RelationKind::Depends, &mut |_| Ok(()))?;
    Ok(relations
        .iter()
        .map(|relation| manager.spell_relation(relation))
        .collect::<Vec<_>>()
        .join(", "))
}

#[test]
fn each_format_gets_its_own_spelling() {
    for (text, deb, rpm) in [
        ("x > 1.3", "x (>> 1.3)", "x > 1.3"),
        (" x(<<1:2~rc1-3) ", "x (<< 1:2~rc1-3)", "x < 1:2~rc1-3"),
        ("x (>= 1.3), y,", "x (>= 1.3), y", "x >= 1.3, y"),
        ("a | b=2", "a | b (= 2)", "(a or b = 2)"),
    ] {
        assert_eq!(spelled(text, Format::Deb).unwrap(), deb);
        assert_eq!(spelled(text, Format::Rpm).unwrap(), rpm);
    }
    for text in [
        "libz.so.1()(64bit)",
        "/bin/sh",
        "perl(A::B) >= 2",
        "(a if (b or c))",
    ] {
        assert_eq!(spelled(text, Format::Rpm).unwrap(), text);
        assert!(spelled(text, Format::Deb).is_err(), "{text}");
    }
}

#[test]
fn refuses_what_no_format_reads() {
    for text in [
        "",
        "x 1.0",
        "x => 1",
        "x >=",
        "x (>= 1",
        "a |",
        "x = v1",
        "x\nEssential: yes",
        "(a) (b)",
    ] {
        assert!(
            spelled(text, Format::Deb).is_err() && spelled(text, Format::Rpm).is_err(),
            "{text:?}"
        );
    }
}

const RELATIONS: &str = r"[ab][a+.:_-]{0,2}( ?\(?[<>=]{1,2} ?[01][01a:~.+_-]{0,4}\)?)?( \| c)?";

fn ask_dpkg(field: &str) -> std::process::Output {
    let root = tempfile::tempdir().unwrap();
    let stanza = format!(
        "Package: p\nStatus: install ok installed\nVersion: 1\nArchitecture: all\nMaintainer: m\n\
         Description: d\nDepends: {field}\n"
    );
    std::fs::write(root.path().join("status"), stanza).unwrap();
    let mut query = Command::new("dpkg-query");
    query
        .arg("--admindir")
        .arg(root.path())
        .args(["-W", "p"])
        .output()
        .unwrap()
}

proptest! {
    #![proptest_config(xship_base::testing::seeded(200))]
    #[test]
    #[ignore = "needs dpkg"]
    fn dpkg_reads_back_whatever_is_accepted(text in RELATIONS) {
        if let Ok(field) = spelled(&text, Format::Deb) {
            let read = ask_dpkg(&field);
            prop_assert!(read.status.success() && read.stderr.is_empty(), "{field}: {read:?}");
            prop_assert_eq!(spelled(&field, Format::Deb).unwrap(), field);
        }
    }
}
