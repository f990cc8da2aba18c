//! The source tarball.

use super::demo;
use crate::support::{Folder, Run, assert_has};

const TARBALL: &str = "dist/demo-1.2.3-src.tar.gz";

#[test]
#[ignore = "needs a registry's crate"]
fn the_source_tarball_releases_the_same_program_with_no_git_and_no_registry() {
    let (folder, library, module) = (
        demo("formats = ['bin', 'src']"),
        Folder::new(),
        Folder::new(),
    );
    library
        .write("Cargo.toml", "[package]\nname = 'far'\nversion = '1.0.0'\n")
        .write("src/lib.rs", "pub fn place() -> &'static str { file!() }")
        .commit("first");
    module.write("text", "of the submodule").commit("first");
    let needs = format!(
        "[dependencies]\nshlex = '2'\nfar.git = 'file://{}'\n",
        library.path
    );
    let main = r#"fn main() {
        let words = shlex::split(include_str!("../../../module/text"));
        println!("{words:?} {} {}", far::place(), env!("XSHIP_COMMIT"));
    }"#;
    folder
        .add_crate("demo", &needs, main)
        .write(".cargo/config.toml", "[alias]\nown = 'build'\n")
        .write_executable("script", "#!/bin/sh\n");
    folder.run("git init -q -b main").ok();
    let add = "git -c protocol.file.allow=always submodule add";
    folder.run(&format!("{add} {} module", module.path)).ok();
    folder.run("cargo generate-lockfile").ok();
    folder.commit("first");
    folder.write("untracked", "").write("script", "changed");
    folder.xship("release").ok();
    folder.xship("release --format src --out target/again").ok();
    folder
        .run(&format!("cmp {TARBALL} target/again/demo-1.2.3-src.tar.gz"))
        .ok();

    let (unpacked, home) = (Folder::new(), Folder::new());
    unpacked
        .run(&format!(
            "tar --strip-components=1 -xf {}",
            folder.join(TARBALL)
        ))
        .ok();
    assert!(!unpacked.exists("untracked") && !unpacked.exists("module/.git"));
    assert_eq!(unpacked.read("script"), "#!/bin/sh\n");
    unpacked.run("test -x script").ok();
    assert_has(&unpacked.read(".cargo/config.toml"), &["own = 'build'"]);
    home.write_executable("bin/git", "#!/bin/sh\nexit 1\n");
    let path = format!("{}/bin:{}", home.path, std::env::var("PATH").unwrap());
    let mut release = unpacked.xship_command("release --offline");
    release
        .env("CARGO_HOME", &home.path)
        .env("PATH", path)
        .outcome()
        .ok();
    let program = "dist/bin/amd64/demo";
    unpacked
        .run(&format!("cmp {program} {}", folder.join(program)))
        .ok();
}

#[test]
fn a_source_tarball_needs_a_commit() {
    let folder = demo("formats = ['src']");
    assert_has(&folder.xship("release").fails(), &["there is no commit"]);
}
