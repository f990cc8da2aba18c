//! A later run does only what is needed, and gives the bytes of a clean one.

use std::os::unix::fs::FileExt;

use camino::Utf8Path;
use proptest::prelude::*;

use super::{Released, noise, package};
use crate::support::{Folder, assert_has, assert_lacks, seeded};

#[test]
fn only_what_changed_is_written_again_and_the_reason_is_given() {
    let folder = package("bins = ['demo']\nhooks.postinstall = 'data/hook'");
    folder.write("data/hook", "true").xship("release").ok();
    let said = |args| folder.xship(args).exits(0).stderr;
    assert_lacks(&said("release -v"), &["Writing"]);
    folder
        .write("data/hook", "false")
        .write("dist/pkg-1.2.3-linux-amd64.tar.gz", "damaged");
    let second = said("release -v");
    assert_has(
        &second,
        &[
            "amd64.deb: its scripts changed",
            "tar.gz: the file is missing or was altered",
        ],
    );
    assert_lacks(&second, &["Compiling demo v"]);
}

/// Makes one of seven kinds of edit to the inputs or the output of a release.
fn edit(folder: &Folder, config: &str, kind: u8, value: u8) {
    match kind {
        // The size and the time stay the same, so only the content tells.
        0 => {
            folder.write("data/file", format!("conten{value}\n"));
            folder.run("touch -d @1 data/file").ok();
        }
        1 => _ = folder.write(&format!("data/{value}"), "new"),
        2 => drop(
            folder
                .run(&format!("chmod {}44 data/file", 6 + value % 2))
                .ok(),
        ),
        3 => _ = folder.write("hook", format!("echo {value}")),
        4 => _ = folder.config(&format!("{config}summary = 'Take {value}'")),
        5 => {
            let table = format!("[release]\ncompression = 'gzip:{}'", value + 1);
            folder.config(&config.replace("[release]", &table));
        }
        _ => _ = folder.write("dist/pkg_1.2.3-1_amd64.deb", "damaged"),
    }
}

proptest! {
    #![proptest_config(seeded(5))]
    #[test]
    fn an_incremental_run_gives_the_bytes_of_a_clean_one(
        edits in prop::collection::vec((0..7_u8, 0..3_u8), 1..6),
    ) {
        let keys = "hooks.postinstall = 'hook'\nfiles = [{ src = 'data/', dst = '/opt/pkg/' }]";
        let folder = package(keys);
        let config = folder.write("hook", "true").read("build/release.toml");
        folder.xship("release").ok();
        let mut manifest = serde_json::Value::Null;
        for (kind, value) in edits {
            edit(&folder, &config, kind, value);
            manifest = folder.xship("release --json").json();
        }
        Released { out: folder.join("dist"), manifest }.assert_same_bytes(&folder.release(""));
    }
}

#[test]
fn a_release_does_not_make_the_next_one_compile_again() {
    let folder = Folder::new();
    folder
        .write(
            "Cargo.toml",
            "[package]\nname = 'demo'\nversion = '1.0.0'\nedition = '2024'",
        )
        .write("src/main.rs", "fn main() {}")
        .write("build.rs", "fn main() {}")
        .write(".gitignore", "/target")
        .config("[release]\narches = ['amd64']\nlinker = 'system'");
    folder.run("cargo generate-lockfile").ok();
    folder.commit("first");
    folder.xship("release").ok();
    assert_eq!(folder.run("git status --porcelain").ok(), "");
    let times = || folder.run("ls -li --full-time dist").ok();
    let before = times();
    assert_lacks(
        &folder.xship("release -v").exits(0).stderr,
        &["Compiling demo v"],
    );
    assert_eq!(times(), before);
}

/// Changes a byte of a file in place, and puts its date back.
fn tamper(path: &Utf8Path) {
    let file = std::fs::File::options().write(true).open(path).unwrap();
    let date = file.metadata().unwrap().modified().unwrap();
    file.write_all_at(b"!", 900_000).unwrap();
    file.set_modified(date).unwrap();
}

#[test]
fn what_is_remembered_of_large_files_is_never_stale() {
    let folder = Folder::workspace();
    let main = "fn main() { std::hint::black_box(include_bytes!(\"../../../data\")); }";
    let settings = "[release]\narches = ['amd64']\nlinker = 'system'\ncompression = 'none'\n\
                    formats = ['deb']\n[package.demo]\n";
    let mut data = noise(2 << 20);
    folder.write("crates/demo/src/main.rs", main);
    for keys in ["debug-package = true", "", "debug-package = true"] {
        data.reverse();
        folder
            .write("data", &data)
            .config(&format!("{settings}{keys}"));
        let release = || {
            let (out, manifest) = (folder.join("dist"), folder.xship("release --json").json());
            Released { out, manifest }
        };
        let first = release();
        let stage = || {
            folder
                .run("ls -liR --full-time target/xship/release/stage")
                .ok()
        };
        let before = stage();
        assert_eq!(release().manifest, first.manifest);
        assert_eq!(stage(), before);
        assert_eq!(before.contains("demo.debug"), !keys.is_empty());

        let deb = first.find("demo", "deb", "amd64");
        let whole = std::fs::read(&deb).unwrap();
        assert!(whole.windows(4096).any(|it| it == &data[..4096]));
        tamper(&deb);
        assert_eq!(release().manifest, first.manifest);
        assert!(std::fs::read(&deb).unwrap() == whole);
    }
}

#[test]
fn a_lock_file_that_fitted_is_checked_again_after_any_edit() {
    let folder = package(super::ONE_FILE);
    folder.run("cargo generate-lockfile").ok();
    folder.commit("Start");
    for edit in [
        "s/1.2.3/1.2.4/ Cargo.toml",
        "s/1.2.3/1.2.4/ Cargo.lock",
        "/^name/s/demo/other/ crates/demo/Cargo.toml",
    ] {
        folder.xship("release").ok();
        folder.xship("plan").ok();
        folder.run(&format!("sed -i {edit}")).ok();
        assert_has(&folder.xship("plan").fails(), &["Cargo.lock does not fit"]);
        folder.run("git checkout -q .").ok();
    }
}

#[test]
fn a_debug_package_goes_when_its_programs_are_replaced() {
    let folder = Folder::workspace();
    let config = "[release]\narches = ['amd64']\nlinker = 'system'\n\
                  [package.demo-debug]\nbins = []\nfiles = [{ dir = '/opt/more' }]\n\
                  formats = ['tar']\n[package.demo]\n";
    folder.config(config).run("cargo generate-lockfile").ok();
    folder.commit("Start");
    let with_symbols = format!("{config}debug-package = true\nformats = ['deb', 'rpm']");
    folder.config(&with_symbols).xship("release").ok();
    assert!(folder.exists("dist/demo-dbgsym_1.2.3-1_amd64.deb"));

    let part = folder.config(config).xship("release -p demo").exits(0);
    assert_has(&part.stderr, &["dist still holds artifacts of a dirty run"]);
    let listed = folder.run("ls dist").ok();
    assert_lacks(&listed, &["dbgsym", "debuginfo"]);
    assert_has(&listed, &["demo-debug-1.2.3"]);
    let whole = folder.xship("release --json").json();
    assert_eq!(whole, folder.release("").manifest);
}
