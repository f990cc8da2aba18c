//! Several builds for one CPU.

use serde_json::json;

use super::{configure, demo, paths};
use crate::support::{assert_has, assert_lacks};

const TWO: &str = "formats = ['deb', 'tar']
[variant.more]
features = ['x']
rustflags = ['--cfg marked']
formats = ['deb', 'tar']";

#[test]
fn a_variant_has_its_own_features_flags_and_names_and_splitting_changes_no_byte() {
    let folder = demo(TWO);
    let manifest = folder.xship("release --json").json();
    let expected = [
        "demo-1.2.3-linux-amd64-more.tar.gz",
        "demo-1.2.3-linux-amd64.tar.gz",
        "demo_1.2.3-1.more_amd64.deb",
        "demo_1.2.3-1_amd64.deb",
    ];
    assert_eq!(paths(&manifest), expected);
    assert_eq!(manifest["artifacts"][0]["variant"], "more");
    assert!(manifest["artifacts"][1].get("variant").is_none());
    for (name, says) in [("amd64", "false false\n"), ("amd64-more", "true true\n")] {
        let top = format!("demo-1.2.3-linux-{name}");
        folder
            .run(&format!("tar -xf dist/{top}.tar.gz -C target"))
            .ok();
        assert_eq!(
            folder.run(&format!("env target/{top}/usr/bin/demo")).ok(),
            says
        );
    }
    let again = folder.xship("release -v").exits(0).stderr;
    assert_lacks(&again, &["Compiling demo v", "Writing"]);

    folder.xship("release --variant default --out a").ok();
    folder.xship("release --variant more -p demo --out b").ok();
    let refusal = folder.xship("merge a --out both").fails();
    assert_has(&refusal, &["the variant more is missing for amd64"]);
    folder.xship("merge a b --out both").ok();
    folder.run("diff -r dist both").ok();
}

#[test]
fn tests_run_with_each_variants_features_and_flags() {
    let folder = demo(TWO);
    let test = "fn main() {}\n#[test] fn plain() { assert!(!cfg!(all(marked, feature = \"x\"))); }";
    folder.write("crates/demo/src/main.rs", test);
    let said = folder.xship("test").exits(1).stdout;
    assert_has(&said, &["amd64: passed", "amd64-more: FAILED"]);
    assert_has(&folder.xship("doctor").ok(), &["amd64-more compiler"]);
}

#[test]
fn an_architecture_that_only_a_variant_has_stays_that_variants() {
    let folder = demo("[variant.musl]\ntarget = 'musl'\narches = ['amd64', 'riscv64']");
    let jobs = json!({ "include": [{ "arch": "amd64" }, { "arch": "riscv64" }] });
    assert_eq!(folder.xship("plan --matrix").json(), jobs);
    for flag in ["--arch riscv64", "--target riscv64gc-unknown-linux-musl"] {
        let plan = folder.xship(&format!("plan --json {flag}")).json();
        assert_eq!(paths(&plan), ["demo-1.2.3-linux-riscv64-musl.tar.gz"]);
    }
}

#[test]
fn relations_choose_among_the_rarer_architectures() {
    let folder = demo("[package.demo]\ndepends = ['aa [riscv64]', 'bb [i386 armv6]']");
    for (arch, needed) in [("riscv64", "aa"), ("i386", "bb"), ("armv6", "bb")] {
        let plan = folder
            .xship(&format!("plan --json --format deb --arch {arch}"))
            .json();
        assert_has(
            &plan["artifacts"][0]["relations"].to_string(),
            &[&format!("[\"{needed}\"]")],
        );
    }
}

#[test]
fn mistakes_in_variants_are_refused_at_their_place() {
    let folder = demo("");
    for (config, flags, message) in [
        (
            "[image.demo]\nvariant = 'mus'\n[variant.musl]",
            "",
            "did you mean `musl`",
        ),
        (
            "[variant.a]\ntarget = 'aarch64-unknown-linux-musl'",
            "",
            "unknown amd64 target",
        ),
        (
            "[variant.a]\ntarget = 'musl'\nglibc = '2.28'",
            "",
            "uses no glibc",
        ),
        ("[variant.a]\nformats = ['src']", "", "no source tarball"),
        ("[variant.a]\nformats = ['oci']", "", "no image is made"),
        ("[variant.a]", "--variant a --format deb", "not made as deb"),
        ("[variant.a]\nfeatures = ['y']", "", "unknown feature"),
        ("[variant.a]\npackages = ['dem']", "", "unknown package"),
        ("[variant.default]", "", "has no table"),
        ("[variant.'a/b']", "", "cannot be a variant's name"),
        ("formats = ['file']", "", "xship attach"),
        (
            "[variant.a]\n[package.demo]\ntar.name = 'demo-{{ arch }}'",
            "--variant a",
            "would both be demo-amd64.tar.gz",
        ),
        (
            "[package.demo]\ntar.name = '../demo'",
            "",
            "cannot be a tarball's name",
        ),
    ] {
        configure(&folder, config);
        let said = folder.xship(&format!("release {flags}")).fails();
        assert_has(&said, &[message, "build/release.toml:"]);
        assert_lacks(&said, &["Compiling"]);
    }
    configure(&folder, "[variant.musl]");
    assert_has(
        &folder.xship("plan --variant mus").fails(),
        &["unknown variant"],
    );
}

#[test]
#[ignore = "needs the C library for armhf"]
fn an_armv7_file_in_an_armv6_package_is_refused() {
    let folder = demo("[package.pkg]\nfiles = [{ src = 'helper', dst = '/usr/lib/pkg/' }]");
    folder
        .run("cp /usr/arm-linux-gnueabihf/lib/libanl.so.1 helper")
        .ok();
    folder.xship("release --format tar --arch armhf").ok();
    let said = folder.xship("release --format tar --arch armv6").fails();
    assert_has(&said, &["helper is built for ARMv7"]);
}
