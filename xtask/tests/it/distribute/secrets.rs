//! No program that xship starts is given the signing key.

use super::keys::Keyring;
use super::versioned;
use crate::support::{Run, assert_has, assert_lacks};

#[test]
#[ignore = "needs gpg"]
fn no_child_of_any_command_gets_a_variable_that_the_key_names() {
    let ring = Keyring::plain();
    let folder = versioned(
        "[sign]\nkey = '{{ env.GPG_KEY }}'\n\
         [codegen.x]\nrun = ['sh', '-c', 'env >>\"$SEEN.generator\"; echo made']\n\
         stdout = 'data/made'",
    );
    let prepare = "[release]\nprepare = [['sh', '-c', 'env >>\"$SEEN.prepare\"']]";
    folder.config(
        &folder
            .read("build/release.toml")
            .replace("[release]", prepare),
    );
    let outside = crate::support::Folder::new();
    ring.give_to(&outside);
    for program in ["cargo", "git"] {
        let real = which::which(program).unwrap();
        let script = format!("#!/bin/sh\nenv >>\"$SEEN.{program}\"\nexec {real:?} \"$@\"\n");
        outside.write_executable(program, script);
    }
    folder.commit("first");
    for args in ["codegen", "-C crates/demo verify", "notes", "release"] {
        folder
            .xship_command(args)
            .env("PATH", format!("{}:{}", outside.path, env!("PATH")))
            .env("SEEN", outside.join("seen"))
            .env("GPG_KEY", outside.read("key.asc"))
            .envs(["XSHIP_SIGNING_KEY", "XSHIP_SIGNING_PASSPHRASE"].map(|name| (name, "hush")))
            .outcome()
            .ok();
    }
    assert!(folder.exists("dist/SHA256SUMS.asc"));
    for child in ["cargo", "git", "generator", "prepare"] {
        let seen = outside.read(&format!("seen.{child}"));
        let names: Vec<_> = seen
            .lines()
            .filter_map(|line| Some(line.split_once('=')?.0))
            .collect();
        assert_has(&names.join(" "), &["SEEN"]);
        assert_lacks(&names.join(" "), &["GPG_KEY", "XSHIP_SIGNING"]);
    }
}

#[test]
#[ignore = "needs gpg"]
fn a_key_below_a_general_variable_leaves_that_variable_to_other_programs() {
    let folder = versioned("[sign]\nkey = '{{ env.RUNNER_TEMP }}/key.asc'");
    let prepare = "[release]\nprepare = [['printenv', 'RUNNER_TEMP']]";
    folder.config(
        &folder
            .read("build/release.toml")
            .replace("[release]", prepare),
    );
    Keyring::plain().give_to(&folder);
    folder
        .xship_command("release")
        .env("RUNNER_TEMP", &folder.path)
        .outcome()
        .ok();
    assert!(folder.exists("dist/SHA256SUMS.asc"));
}
