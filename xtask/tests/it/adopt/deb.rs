//! cargo-deb's control fields, documents, variants and build settings.

use serde_json::json;

use super::{MAIN, with_metadata};
use crate::support::{Folder, assert_has, assert_lacks};

#[test]
fn metadata_is_read_with_no_config_at_all() {
    let folder = Folder::workspace();
    folder.add_crate(
        "demo",
        "[package.metadata.deb]\nname = 'shown'\nrevision = '7'\n",
        MAIN,
    );
    folder.add_crate("plain", "", MAIN);
    assert_eq!(
        folder.planned_paths("--arch arm64 --format deb"),
        ["plain_1.2.3-1_arm64.deb", "shown_1.2.3-7_arm64.deb"]
    );
}

#[test]
#[ignore = "needs dpkg"]
fn control_fields_keep_their_meaning() {
    let folder = with_metadata(
        r#"[package.metadata.deb]
maintainer = "Keeper <keeper@example.org>"
section = "net"
priority = "important"
revision = "3"
depends = "$auto, one (>= 1.0) | two, here [amd64], elsewhere [!amd64], wild [linux-any]"
pre-depends = ["early", "earlier"]
recommends = "nice"
suggests = ""
enhances = "host"
conflicts = "foe"
breaks = "frail (<< 2)"
replaces = "older"
provides = "service"
extended-description = "First {{ part }}.\n.\nSecond part."
"#,
    );
    let deb = folder.one("deb", "");
    for (field, value) in [
        ("Version", "1.2.3-3"),
        ("Maintainer", "Keeper <keeper@example.org>"),
        ("Section", "net"),
        ("Priority", "important"),
        ("Pre-Depends", "early, earlier"),
        ("Recommends", "nice"),
        ("Suggests", ""),
        ("Enhances", "host"),
        ("Conflicts", "foe"),
        ("Breaks", "frail (<< 2)"),
        ("Replaces", "older"),
        ("Provides", "service"),
        (
            "Description",
            "Shows what a release looks like\n First {{ part }}.\n .\n Second part.",
        ),
    ] {
        assert_eq!(folder.deb_field(&deb, field), value, "{field}");
    }
    let depends = folder.deb_field(&deb, "Depends");
    assert!(
        depends.starts_with("one (>= 1.0) | two, here, wild, libc6 (>= "),
        "{depends}"
    );
}

#[test]
#[ignore = "needs dpkg"]
fn depends_without_auto_are_all_that_the_package_asks_for() {
    let folder = with_metadata("[package.metadata.deb]\ndepends = 'only'\n");
    assert_eq!(folder.deb_field(&folder.one("deb", ""), "Depends"), "only");
}

#[test]
#[ignore = "needs dpkg"]
fn an_empty_revision_is_the_same_version_to_dpkg() {
    let folder = with_metadata("[package.metadata.deb]\nrevision = ''\n");
    let version = folder.deb_field(&folder.one("deb", ""), "Version");
    folder
        .run(&format!("dpkg --compare-versions {version} eq 1.2.3"))
        .ok();
}

#[test]
#[ignore = "needs dpkg"]
fn documents_come_from_the_files_that_the_metadata_names() {
    let folder = with_metadata(
        r#"[package.metadata.deb]
copyright = "2020, Somebody"
license-file = ["TERMS", "2"]
changelog = "history"
extended-description-file = "about"
[package.metadata.deb.variants.own]
name = "demo"
license-file = "formal"
"#,
    );
    let formal = "Format: a form\n\nFiles: *\n";
    folder
        .touch(&["history", "about"])
        .write("crates/demo/TERMS", "skipped\nskipped\nThe terms.\n")
        .write("crates/demo/formal", formal);
    let deb = folder.one("deb", "");
    let copyright = folder.deb_text(&deb, "/usr/share/doc/demo/copyright");
    assert_has(&copyright, &["Copyright: 2020, Somebody", "The terms."]);
    assert_lacks(&copyright, &["skipped"]);
    assert_eq!(
        folder.deb_text(&deb, "/usr/share/doc/demo/changelog.Debian.gz"),
        "history\n"
    );
    assert!(folder.deb_field(&deb, "Description").ends_with("\n about"));
    assert_eq!(
        folder.deb_text(
            &folder.one("deb", "--variant own"),
            "/usr/share/doc/demo/copyright"
        ),
        formal
    );
}

#[test]
fn a_variant_overrides_keys_and_lends_its_name_to_a_package_that_has_none() {
    let tables = "features = ['a']\n[package.metadata.deb.variants.Big_One]\nfeatures = ['b']\n\
                  default-features = false\nprofile = 'dev'\n[features]\na = []\nb = []\n";
    let folder = with_metadata(&format!("[package.metadata.deb]\n{tables}"));
    let plan = folder
        .xship("plan --json --format deb --variant Big_One")
        .json();
    assert_eq!(plan["artifacts"][0]["package"], "demo-big-one");
    let build = &plan["builds"][0];
    assert_eq!(
        json!([
            build["features"],
            build["default_features"],
            build["profile"]
        ]),
        json!([["b"], false, "dev"])
    );
    let named = with_metadata(&format!("[package.metadata.deb]\nname = 'fixed'\n{tables}"));
    assert_eq!(
        named.planned_paths("--format deb --variant Big_One"),
        ["fixed_1.2.3-1_amd64.deb"]
    );
}

#[test]
fn symbols_stay_where_the_profile_asks_for_them_or_move_to_dbgsym() {
    let folder = with_metadata(
        "[package.metadata.deb]\n[package.metadata.deb.variants.split]\ndbgsym = true\n",
    );
    let symbols = |args: &str| {
        folder.xship(&format!("plan --json {args}")).json()["builds"][0]["symbols"].clone()
    };
    assert_eq!(symbols(""), "strip");
    folder.write(
        "Cargo.toml",
        folder.read("Cargo.toml") + "[profile.release]\ndebug = 1\n",
    );
    assert_eq!(symbols(""), "keep");
    assert_eq!(symbols("--variant split"), "split");
}

#[test]
fn a_crate_keeps_a_version_that_is_not_the_workspaces() {
    let folder = with_metadata("[package.metadata.deb]\n");
    let manifest = folder.read("crates/demo/Cargo.toml");
    folder.write(
        "crates/demo/Cargo.toml",
        manifest.replace("version.workspace = true", "version = '4.5.6'"),
    );
    assert_eq!(
        folder.planned_paths("--format deb"),
        ["demo_4.5.6-1_amd64.deb"]
    );
}

#[test]
fn the_other_format_is_made_only_if_nothing_would_be_missing_from_it() {
    let portable = with_metadata("[package.metadata.deb]\nsection = 'net'\n");
    assert_eq!(
        portable.planned_paths("--format rpm"),
        ["demo-1.2.3-1.x86_64.rpm"]
    );
    let bound = with_metadata("[package.metadata.deb]\ndepends = '$auto, passwd'\n");
    assert_eq!(
        bound.planned_paths(""),
        ["demo_1.2.3-1_amd64.deb", "demo-1.2.3-linux-amd64.tar.gz"]
    );
    assert_has(
        &bound.xship("plan --format rpm").fails(),
        &["no rpm is made", "xship init"],
    );
}
