//! Bumps, branches and picks leave a commit that builds with `--locked` and passes `verify`.

use std::fs;

use super::bump::library;
use super::fixture::{Repo, stopped};
use crate::support::{Folder, assert_has};

#[track_caller]
fn assert_locked(repo: &Repo, folder: &str) {
    let manifest = format!("--manifest-path {folder}/Cargo.toml");
    repo.run(&format!(
        "cargo metadata --format-version 1 --offline --locked {manifest}"
    ))
    .ok();
    assert_eq!(repo.git("status --porcelain"), "");
}

fn lock(work: &Folder) {
    work.run("cargo generate-lockfile --offline").ok();
}

fn outsider(work: &Folder, folder: &str, name: &str, rest: &str) {
    let head = format!("[package]\nname = '{name}'\nversion = '1.2.3'\nedition = '2024'\n");
    work.write(&format!("{folder}/Cargo.toml"), head + rest);
    work.write(&format!("{folder}/src/lib.rs"), "");
}

#[test]
fn patches_and_other_workspaces_follow_the_version() {
    let repo = Repo::with(|work| {
        let patch = "[patch.crates-io]\nbase = { path = 'crates/base' }\n";
        let root = work
            .read("Cargo.toml")
            .replace("resolver", "exclude = ['vendor']\nresolver");
        work.write("Cargo.toml", root + patch);
        library(work, "base", "version.workspace = true");
        let needs = "[dependencies]\nbase = '1.2'\nglue = { path = '../../vendor/glue' }\n";
        work.add_crate("demo", needs, "fn main() {}");
        let renamed = "[dependencies]\nb = { package = 'base', version = '=1.2.3' }\n";
        outsider(work, "vendor/glue", "glue", renamed);
        let by_path =
            "[workspace]\n[dependencies]\nbase = { path = '../crates/base', version = '1' }";
        outsider(work, "fuzz", "fuzz", by_path);
        outsider(work, "twin", "base", "[workspace]\n");
        work.write("template/Cargo.toml", "{{ not toml }}");
        lock(work);
        for folder in ["fuzz", "twin"] {
            work.run(&format!(
                "cargo generate-lockfile --offline --manifest-path {folder}/Cargo.toml"
            ))
            .ok();
        }
    });
    for command in ["bump major", "branch 2.1"] {
        repo.xship(command).ok();
        for folder in [".", "fuzz", "twin"] {
            assert_locked(&repo, folder);
        }
    }
    repo.on("release-2.1", || assert_locked(&repo, "fuzz"));
}

const STAMP: &str = "[codegen.version]\nrun = ['grep', '^version', 'Cargo.toml']\n\
    inputs = ['Cargo.toml']\nstdout = 'version.txt'\n";

#[test]
fn a_generated_file_that_holds_the_version_changes_in_the_same_commit() {
    let repo = Repo::with(|work| _ = work.config(STAMP).xship("codegen").ok());
    assert_has(&repo.xship("bump patch").ok(), &["version.txt"]);
    repo.squash(1, "One", "");
    repo.xship("branch 1.3 --from HEAD~1").ok();
    repo.xship("branch 1.4").ok();
    for version in [
        "1.2.4",
        "1.3.0-rc.0",
        "1.4.0-alpha.0",
        "1.4.0-rc.0",
        "1.5.0-alpha.0",
    ] {
        assert_has(
            &repo.git(&format!("show v{version}:version.txt")),
            &[version],
        );
    }
    assert_eq!(repo.git("status --porcelain"), "");
    repo.xship("verify").ok();
}

#[test]
fn a_commit_that_could_not_be_released_is_not_tagged() {
    let refuses = |prepare: &dyn Fn(&Repo), said: &str| {
        let repo = Repo::with(|work| {
            work.config(STAMP).xship("codegen").ok();
            lock(work);
        });
        prepare(&repo);
        let before = repo.state();
        assert_has(&repo.xship("bump patch").fails(), &[said]);
        assert_eq!(repo.state(), before, "{said}");
    };
    let configure =
        |repo: &Repo, more: &str| _ = repo.config(&format!("{STAMP}{more}")).commit("More");
    refuses(
        &|repo| _ = repo.add_crate("new", "", "").commit("Add"),
        "cargo update --workspace",
    );
    let fails_later = "[codegen.z]\nrun = ['grep', '1.2.3', 'Cargo.toml']\nstdout = 'z'\n";
    refuses(&|repo| configure(repo, fails_later), "generator `z` failed");
    let named =
        "[package.demo]\nfiles = [{ src = 'notes/{{ version }}', dst = '/usr/share/demo/' }]";
    refuses(&|repo| configure(repo, named), "notes/1.2.4");
    let hide_an_edit = |repo: &Repo| {
        repo.git("update-index --assume-unchanged Cargo.toml");
        repo.write("Cargo.toml", repo.read("Cargo.toml") + "# Private\n");
    };
    refuses(&hide_an_edit, "not committed");
}

#[test]
fn what_only_the_releasing_machine_has_does_not_stop_a_bump() {
    let repo = Repo::with(|work| {
        work.write(".gitignore", "/target\n/web/dist/\n").config(
            "[package.demo]\nsummary = 'Built on {{ env.XSHIP_TEST_BUILDER }}'\n\
             files = [{ src = 'web/dist', dst = '/usr/share/demo/' }]",
        );
    });
    repo.xship("bump patch").ok();
}

#[test]
fn a_picked_crate_is_locked_at_the_branchs_version() {
    let repo = Repo::with(lock);
    repo.xship("bump minor").ok();
    library(&repo, "added", "version.workspace = true");
    lock(&repo);
    repo.commit("Add a crate (#1)");
    repo.on(&repo.pick("1"), || assert_locked(&repo, "."));
}

#[test]
fn continue_refuses_a_lock_file_that_does_not_fit() {
    let repo = Repo::with(lock);
    repo.xship("bump minor").ok();
    library(&repo, "base", "version.workspace = true");
    repo.add_crate(
        "demo",
        "[dependencies]\nbase = { path = '../base' }\n",
        "fn main() {}",
    );
    lock(&repo);
    repo.write("shared.txt", "main\n")
        .commit("Use a library (#1)");
    repo.on("release-1.2", || {
        repo.change("shared.txt", "release\n", "Diverge")
    });
    let paused = stopped(repo.xship("cherry-pick --json 1.2 1"));
    let tree = paused["worktree"].as_str().unwrap();
    fs::write(format!("{tree}/shared.txt"), "both\n").unwrap();
    fs::write(
        format!("{tree}/Cargo.lock"),
        repo.git("show release-1.2:Cargo.lock"),
    )
    .unwrap();
    assert_has(
        &repo.xship("cherry-pick --continue").fails(),
        &["Cargo.lock does not fit", tree],
    );
    repo.run(&format!(
        "cargo update --workspace --offline --manifest-path {tree}/Cargo.toml"
    ))
    .ok();
    repo.xship("cherry-pick --continue").ok();
    repo.on(paused["branch"].as_str().unwrap(), || {
        assert_locked(&repo, ".")
    });
}
