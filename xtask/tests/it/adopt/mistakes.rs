//! What cannot be honoured is named, at its line in Cargo.toml.

use super::{MAIN, with_metadata};
use crate::support::assert_has;

const DEB: &str = "[package.metadata.deb]";
const RPM: &str = "[package.metadata.generate-rpm]\nassets = [{ source = 'target/release/demo', \
                   dest = '/usr/bin/' }]";

#[test]
fn each_mistake_is_an_error_at_its_own_line() {
    for (table, line, expected) in [
        (DEB, "depend = 'a'", "did you mean `depends`?"),
        (DEB, "depends = 3", "must be a string"),
        (DEB, "depends = 'a, b 1.0'", "needs an operator"),
        (DEB, "depends = 'a [amd46]'", "did you mean `amd64`?"),
        (
            DEB,
            "assets = [['Cargo.tmol', 'opt/']]",
            "did you mean `crates/demo/Cargo.toml`?",
        ),
        (DEB, "assets = [['none/*', 'opt/']]", "matches nothing"),
        (DEB, "assets = [['src', 'opt/']]", "is a folder"),
        (DEB, "assets = [['Cargo.toml']]", "[source, dest, mode]"),
        (
            DEB,
            "assets = [['Cargo.toml', 'opt/', 'rwx']]",
            "an octal mode",
        ),
        (
            DEB,
            "assets = [['Cargo.toml', 'usr/bin']]",
            "one of the system's folders",
        ),
        (DEB, "assets = [['Cargo.toml', '../out']]", "holds `..`"),
        (
            DEB,
            "assets = [['target/release/libdemo.a', 'usr/lib/']]",
            "and not libdemo.a",
        ),
        (DEB, "features = ['nope']", "unknown feature"),
        (
            DEB,
            "systemd-units = { enabled = true }",
            "did you mean `enable`?",
        ),
        (DEB, "name = 'a b'", "cannot be a package's name"),
        (DEB, "conf-files = ['/etc/absent']", "cannot be a conffile"),
        (
            DEB,
            "maintainer-scripts = 'absent'",
            "no scripts in `absent`",
        ),
        (
            DEB,
            "systemd-units.unit-scripts = 'src'",
            "no units for demo in `src`",
        ),
        (DEB, "merge-assets.append = []", "outside a variant"),
        (
            DEB,
            "assets = [{ source = 'Cargo.toml', dest = 'opt/', owner = 'x' }]",
            "unknown key `owner`",
        ),
        (
            DEB,
            "assets = [['Cargo.toml', 'opt/a'], ['src/main.rs', 'opt/a']]",
            "already comes from",
        ),
        (
            RPM,
            "post_instal_script = 'true'",
            "did you mean `post_install_script`?",
        ),
        (RPM, "version = '1.2'", "not a semver version"),
        (RPM, "requires = { a = '1.0' }", "an operator and a version"),
        (
            RPM,
            "post_install_script = 'pkg/absent.sh'",
            "there is no `crates/demo/pkg/absent.sh`",
        ),
    ] {
        let folder = with_metadata(&format!("{table}\n{line}\n"));
        let outcome = folder.xship("plan --json").exits(1);
        let errors: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
        let error = &errors["errors"][0];
        assert_has(&outcome.stderr, &[expected]);
        assert_eq!(error["file"], "crates/demo/Cargo.toml", "{line}");
        assert_eq!(
            error["line"],
            folder.read("crates/demo/Cargo.toml").lines().count(),
            "{line}"
        );
    }
}

#[test]
fn a_key_that_is_not_followed_exactly_draws_a_warning() {
    for (table, line, expected) in [
        (DEB, "separate-debug-symbols = true", "-dbgsym package"),
        (DEB, "compress-debug-symbols = true", "not once installed"),
        (DEB, "maintainer = 'Just A Name'", "placeholder"),
        (DEB, "maintainer-scripts = 'src'", "no scripts in `src`"),
        (RPM, "comment = 'ours'", "unknown key `comment`"),
        (
            RPM,
            "auto-req = '/my/finder'",
            "leaves automatic dependencies on",
        ),
        (RPM, "pre_install_script_flags = 1", "no effect without"),
    ] {
        let folder = with_metadata(&format!("{table}\n{line}\n"));
        assert_has(&folder.warnings(""), &[expected, "crates/demo/Cargo.toml:"]);
    }
}

#[test]
fn a_mistake_stops_only_the_packages_that_it_is_in() {
    let folder = with_metadata(&format!("{DEB}\nbogus = 1\n{RPM}\n"));
    folder.add_crate("other", "", MAIN);
    assert_has(&folder.xship("verify").fails(), &["unknown key `bogus`"]);
    assert_eq!(
        folder.planned_paths("--format rpm -p demo"),
        ["demo-1.2.3-1.x86_64.rpm"]
    );
    assert_eq!(
        folder.planned_paths("--format deb -p other"),
        ["other_1.2.3-1_amd64.deb"]
    );
    folder.xship("pins list").ok();
}

#[test]
fn a_variant_that_would_go_unused_is_refused() {
    let folder = with_metadata("[package.metadata.deb.variants.small]\n");
    assert_has(
        &folder.xship("plan --variant smal").fails(),
        &["did you mean `small`?"],
    );
    folder.config("[package.demo]\n");
    assert_has(
        &folder.xship("plan --variant small").fails(),
        &["defines the packages"],
    );
}

#[test]
fn two_crates_cannot_make_one_package() {
    let folder = with_metadata("[package.metadata.deb]\nname = 'same'\n");
    folder.add_crate("other", "[package.metadata.deb]\nname = 'same'\n", MAIN);
    assert_has(
        &folder.xship("plan").fails(),
        &["crates/demo/Cargo.toml makes a package named same too"],
    );
    folder
        .add_crate("other", "", MAIN)
        .add_crate("same", "", MAIN);
    assert_has(&folder.xship("plan").fails(), &["the crate same"]);
}
