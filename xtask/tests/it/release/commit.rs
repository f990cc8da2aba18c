//! What ships is what the commit holds, or the manifest says that it is not.

use super::package;
use super::root::Root;
use crate::support::{Folder, assert_has};

const TREE: &str = "files = [{ src = 'data', dst = '/opt/pkg' }]";

#[track_caller]
fn is_dirty(folder: &Folder) -> bool {
    folder.release("--format deb").manifest["dirty"] == true
}

fn committed(keys: &str) -> Folder {
    let folder = package(keys);
    folder.commit("Start");
    folder
}

#[test]
fn an_untracked_file_makes_a_release_dirty_only_if_it_goes_in() {
    let folder = committed(TREE);
    assert!(!is_dirty(folder.write("notes.md", "")));
    for path in [
        "data/new",
        "debs/pkg/postinst",
        "LICENSE",
        "build/pins.toml",
    ] {
        assert!(is_dirty(folder.write(path, "")), "{path}");
        folder.run(&format!("rm {path}")).ok();
    }
    assert!(!is_dirty(&folder));
}

#[test]
fn what_prepare_makes_is_part_of_the_commit() {
    let folder = package("");
    folder.config(&format!(
        "[release]\narches = ['amd64']\nprepare = [['touch', 'data/made']]\n[package.pkg]\n{TREE}"
    ));
    folder.commit("Start");
    assert!(!is_dirty(&folder));
}

#[test]
fn a_change_that_git_status_does_not_show_makes_a_release_dirty() {
    for hide in [
        "update-index --assume-unchanged data/file",
        "update-index --skip-worktree data/file",
        "config core.autocrlf input",
    ] {
        let folder = committed(TREE);
        folder.run(&format!("git {hide}")).ok();
        assert!(!is_dirty(&folder), "{hide}");
        folder.write("data/file", "content\r\n");
        let _ = folder.run("git add data");
        assert_eq!(folder.run("git status --porcelain -uno").ok(), "");
        assert!(is_dirty(&folder), "{hide}");
    }
}

#[test]
#[ignore = "needs dpkg"]
fn the_execute_bit_is_the_commits_where_the_file_system_loses_it() {
    let folder = committed(TREE);
    folder.run("git config core.fileMode false").ok();
    folder.run("chmod +x data/file").ok();
    let deb = folder.release("").pkg("deb");
    let listing = folder.run(&format!("dpkg-deb --contents {deb}")).ok();
    let line = listing
        .lines()
        .find(|line| line.ends_with("/file"))
        .unwrap();
    assert!(line.starts_with("-rw-r--r--"), "{line}");
}

#[test]
fn a_source_that_is_untracked_saved_or_committed_while_cargo_builds_makes_a_release_dirty() {
    let folder = package("bins = ['demo']");
    folder.write("crates/demo/src/main.rs", "mod more;\nfn main() {}\n");
    folder.run("cargo generate-lockfile --offline").ok();
    folder.commit("Start");
    assert!(is_dirty(folder.write("crates/demo/src/more.rs", "")));
    folder.commit("Add the module");
    assert!(!is_dirty(&folder));
    folder.write(".gitignore", "/dist\n/target\nmore.rs\n");
    folder
        .run("git rm -q --cached crates/demo/src/more.rs")
        .ok();
    folder.commit("Ignore the module");
    assert!(is_dirty(&folder));
    folder.write(".gitignore", "/dist\n/target\n");
    for meanwhile in [
        "echo // >>src/more.rs",
        "git commit --allow-empty -qm Later",
    ] {
        let run = format!("std::process::Command::new(\"sh\").args([\"-c\", {meanwhile:?}])");
        folder.write(
            "crates/demo/build.rs",
            format!("fn main() {{ {run}.status().unwrap(); }}"),
        );
        folder.commit("Act during the build");
        assert!(is_dirty(&folder), "{meanwhile}");
    }
}

#[test]
fn a_stand_in_for_a_file_is_refused() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
    let folder = committed(TREE);
    let said = folder.write("data/model", pointer).xship("release").fails();
    assert_has(&said, &["data/model is a Git LFS pointer", "git lfs pull"]);

    let (folder, module) = (committed(TREE), committed(TREE));
    let add = format!("submodule --quiet add {} data/module", module.path);
    folder
        .run(&format!("git -c protocol.file.allow=always {add}"))
        .ok();
    folder.commit("Add a submodule");
    assert!(!is_dirty(&folder));
    assert!(is_dirty(folder.write("data/module/new", "")));
    folder
        .run("git submodule --quiet deinit --force data/module")
        .ok();
    let said = folder.xship("release").fails();
    assert_has(&said, &["the submodule data/module is not checked out"]);

    let folder = committed(TREE);
    folder.write("data/more/file", "").commit("Add a folder");
    folder
        .run("git sparse-checkout set --no-cone /* !/data/more")
        .ok();
    assert_has(
        &folder.xship("release").fails(),
        &["leaves out data/more/file"],
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_link_to_a_file_that_is_not_installed_ships_as_that_file() {
    let folder = package(
        "files = [{ src = 'data', dst = '/opt/pkg' }, { src = 'conf', dst = '/etc/pkg.conf' }]",
    );
    folder.write("shared/text", "shared\n");
    let links = "ln -s ../shared/text data/far; ln -s file data/near; ln -s shared/text conf";
    folder
        .run(&format!("sh -c '{links}; ln -s /etc/passwd data/system'"))
        .ok();
    let released = folder.release("");
    for root in Root::both() {
        root.install(&released.pkg(root.format));
        let facts = root.sh("cd /opt/pkg; cat far /etc/pkg.conf; readlink near; readlink system");
        assert_eq!(facts, "shared\nshared\nfile\n/etc/passwd");
    }
    folder.run("ln -s ../shared data/folder").ok();
    assert_has(
        &folder.xship("release").fails(),
        &["data/folder is a link to the folder shared"],
    );
}
