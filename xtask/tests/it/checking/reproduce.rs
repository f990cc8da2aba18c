use serde_json::Value;

use super::*;
use crate::support::{Outcome, Run, assert_has};

fn reproduce(folder: &Folder, arguments: &str) -> Outcome {
    let cache = Folder::new();
    let mut command = folder.xship_command(&format!("reproduce {arguments}"));
    command.env("XSHIP_CACHE_DIR", &cache.path).outcome()
}

#[test]
fn an_earlier_commit_is_rebuilt_whatever_the_working_tree_holds() {
    let folder = workspace();
    configure(&folder, "1.0.0", &[PROGRAM, SETTINGS], "");
    folder.xship("release --snapshot --compression zstd").ok();
    folder.run("git tag v1.0.0").ok();
    configure(&folder, "2.0.0", &[CONTROL], "");
    folder.write("tool", "not committed");
    let result = reproduce(&folder, "dist --json").json();
    let artifacts = result["artifacts"].as_array().unwrap();
    assert!(
        artifacts.len() == 6 && artifacts.iter().all(|it| it["same"] == true),
        "{result}"
    );
    assert_eq!(folder.run("git status --porcelain").ok(), " M tool\n");
}

#[test]
fn the_first_member_that_differs_is_named_and_so_is_another_compiler() {
    let folder = Folder::workspace();
    folder.write(
        "crates/demo/src/main.rs",
        "fn main() { println!(\"{:?}\", option_env!(\"WHO\")); }\n",
    );
    folder.config(&format!(
        "[release]\narches = ['{0}']\nformats = ['deb']\n[arch.{0}]\nlinker = 'system'\n",
        std::env::consts::ARCH
    ));
    folder.run("cargo generate-lockfile").ok();
    folder.commit("first");
    folder.xship("release").ok();
    assert_has(&reproduce(&folder, "dist").ok(), &["same"]);
    folder
        .xship_command("release")
        .env("WHO", "someone")
        .outcome()
        .ok();
    let mut manifest: Value = serde_json::from_str(&folder.read("dist/manifest.json")).unwrap();
    for record in manifest["toolchains"].as_object_mut().unwrap().values_mut() {
        record["rust"] = "1.70.0".into();
    }
    manifest["xship"] = "0.0.1".into();
    folder.write("dist/manifest.json", manifest.to_string());
    let outcome = reproduce(&folder, "dist").exits(1);
    assert_has(
        &outcome.stdout,
        &["differs", "/usr/bin/demo: other content"],
    );
    assert_has(&outcome.stderr, &["compiler", "was 1.70.0", "xship 0.0.1"]);
}

#[test]
#[ignore = "needs gpg"]
fn a_signed_release_is_reproduced_without_its_key() {
    let (folder, keys) = (workspace(), Folder::new());
    let gpg = format!(
        "gpg --homedir {} --batch --pinentry-mode loopback --passphrase ''",
        keys.path
    );
    keys.run(&format!(
        "{gpg} --quick-generate-key team@example.org ed25519 sign never"
    ))
    .ok();
    keys.run(&format!("{gpg} --armor --output key --export-secret-keys"))
        .ok();
    keys.run(&format!("gpgconf --homedir {} --kill gpg-agent", keys.path))
        .ok();
    configure(
        &folder,
        "1.0.0",
        &[PROGRAM],
        "[sign]\nkey = '{{ env.KEY }}'",
    );
    folder
        .xship_command("rpms")
        .env("KEY", keys.join("key"))
        .outcome()
        .ok();
    assert!(folder.exists("dist/SHA256SUMS.asc"));
    assert_eq!(reproduce(&folder, "dist").ok().matches("same").count(), 2);
}

#[test]
fn variants_and_a_package_with_its_own_version_are_rebuilt_as_they_were() {
    let folder = workspace();
    let rest = format!(
        "[package.own]\ncrate = 'demo'\nbins = []\nversion = '0.7.5'\nfiles = [{CONTROL}]\n\
         [variant.el8]\nformats = ['rpm']\npackages = ['demo']"
    );
    configure(&folder, "1.0.0", &[PROGRAM], &rest);
    folder.xship("release --version 1.0.1").ok();
    let table = reproduce(&folder, "dist").ok();
    assert_has(
        &table,
        &["demo-1.0.1-1.el8.x86_64.rpm", "own_0.7.5-1_amd64.deb"],
    );
}

#[test]
fn a_release_that_no_commit_can_give_is_refused_before_any_build() {
    let folder = workspace();
    release(&folder, "1.0.0", &[PROGRAM], "");
    let elsewhere = workspace();
    elsewhere.commit("another");
    let error = reproduce(&elsewhere, folder.join("out/1.0.0").as_str()).fails();
    assert_has(&error, &["lacks the release's commit"]);
    folder.write("tool", "#!/bin/sh\n").xship("release").ok();
    assert_has(&reproduce(&folder, "dist").fails(), &["uncommitted"]);
    assert_has(&reproduce(&folder, "crates").fails(), &["no manifest.json"]);
}
